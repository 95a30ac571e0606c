// Part of CLETE: sums, and the least and the greatest element.
//
// On a device each work-item folds some elements, and the host folds what the work-items leave.
#ifndef _CLETE_REDUCTIONS_H
#define _CLETE_REDUCTIONS_H

#include <CLETE/operators.h>

// <windows.h> has macros of these names.
#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

namespace clete {

template <class Op, class Source> struct Reduction {
    typedef CLETE_TYPEOF(+any<typename Source::type>()) type;
    enum { width = Source::width, rank = Source::rank };

    explicit Reduction(const Source& from) : source(from), elements(1), total(), has_total(false)
    {
        for (int axis = 0; axis < rank; axis++)
            elements *= extents[axis] = source.extent(axis);
        source.check(extents);
    }

    void add(const type& value) const
    {
        total = has_total ? Op::template apply<type>(Scalar<type>(total), Scalar<type>(value), 0, 0) : value;
        has_total = true;
    }

    static void on_host(const void* reduction)
    {
        const Reduction& self = *static_cast<const Reduction*>(reduction);
        std::size_t index[rank + 1];
        for (index[rank] = 0; index[rank] < self.elements; index[rank]++) {
            for (int lower = rank - 1; lower > 0; lower--)
                index[lower] = index[lower + 1] / self.extents[lower];
            for (int lane = 0; lane < width; lane++)
                self.add(self.source.at(index, lane));
        }
    }

    void on_device(CLCONTEXT* preferred, bool is_fullauto) const
    {
        Kernel kernel(extents, rank, width);
        std::vector<type, clmalloc_allocator<type> > totals(kernel.folding_items());
        kernel.element(&totals[0], rank);
        const std::string value = kernel.cast<type>(source.text(kernel));
        const std::string folded = Op::template text<type>(kernel, "total", "value");
        kernel.fold<type>(preferred, is_fullauto, value, folded, on_host, this);
        const bool ran_on_host = has_total;
        for (std::size_t at = 0; at < totals.size() && !ran_on_host; at++)
            add(totals[at]);
    }

    Source source;
    std::size_t extents[rank], elements;
    mutable type total;
    mutable bool has_total;
};

// It has a `type` only for an operand that CLETE takes.
template <class Op, class A, bool = Operand<A>::is_lazy> struct Reduce {};
template <class Op, class A> struct Reduce<Op, A, true> {
    typedef typename Operand<A>::type Node;
    typedef Reduction<Op, Node> Work;
    typedef typename Work::type type;
};

// The node's type names the file's mode, so files that choose differently share no instance.
template <class Op, class Node> inline typename Reduction<Op, Node>::type reduce(const Node& node)
{
    const Reduction<Op, Node> reduction(node);
    if (reduction.elements > 0)
        Evaluator<Node::Shape::mode>::run(reduction, Node::Shape::context);
    else if (!Same<Op, ops::Add>::value)
        throw std::length_error("CLETE: an empty container has no least or greatest element");
    return reduction.total;
}

namespace operators {

#define CLETE_REDUCTION(function, Op)                                                            \
    template <class A> static inline typename Reduce<ops::Op, A>::type function(const A& a)      \
    {                                                                                            \
        return reduce<ops::Op>(Operand<A>::node(a));                                             \
    }
CLETE_REDUCTION(sum, Add)
CLETE_REDUCTION(min, min_of)
CLETE_REDUCTION(max, max_of)
#undef CLETE_REDUCTION

template <class A, class B>
static inline typename Reduce<ops::Add, typename MakeBinary<ops::Multiply, A, B>::type>::type dot(const A& a, const B& b)
{
    return reduce<ops::Add>(MakeBinary<ops::Multiply, A, B>::make(a, b).root());
}

} // namespace operators

} // namespace clete

#pragma pop_macro("max")
#pragma pop_macro("min")

#endif
