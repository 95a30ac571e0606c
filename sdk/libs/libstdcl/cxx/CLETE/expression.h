// Part of CLETE: the nodes of an expression, and its evaluation.
//
// Every node has
//   type, width, rank  the type of one lane, the lanes in an element, and the highest rank in it;
//   at(index, lane)    its value on the host, where index[r] is the element of a rank-r array;
//   text(kernel)       the same in OpenCL C;
//   Shape, extent(axis) those of its first array of that rank;
//   check(extents)     which throws unless its arrays fit a target of those extents.
#ifndef _CLETE_EXPRESSION_H
#define _CLETE_EXPRESSION_H

#include <CLETE/kernel.h>

// An unevaluated expression. It refers to its containers, and holds copies of its scalars.
template <class E> class Expression : public clete::operators::Visible {
public:
    explicit Expression(const E& root) : root_(root) {}
    const E& root() const { return root_; }

private:
    E root_;
};

namespace clete {

template <class Pointer> struct Pointee;
template <class T> struct Pointee<const T*> { typedef T type; };

template <class Container, class ShapeOf> struct Array {
    typedef ShapeOf Shape;
    typedef typename Pointee<CLETE_TYPEOF(any<const Container&>().data())>::type Element;
    typedef typename Lanes<Element>::type type;
    enum { width = Lanes<Element>::width, rank = Shape::rank };

    explicit Array(const Container& array) : container(&array) {}

    type at(const std::size_t* index, int lane) const
    {
        return Lanes<Element>::at(container->data()[index[rank]], lane);
    }

    std::string text(Kernel& kernel) const { return kernel.element(container->data(), rank); }

    std::size_t extent(int axis) const { return Shape::extent(*container, axis); }

    void check(const std::size_t* extents) const
    {
        for (int axis = 0; axis < rank; axis++)
            check_extent(axis, Shape::extent(*container, axis), extents[axis]);
    }

    const Container* container;
};

template <class T> struct Scalar {
    typedef void Shape;
    typedef typename Lanes<T>::type type;
    enum { width = Lanes<T>::width, rank = 0 };

    explicit Scalar(const T& scalar) : value(scalar) {}
    type at(const std::size_t*, int lane) const { return Lanes<T>::at(value, lane); }
    std::string text(Kernel& kernel) const { return kernel.scalar(value); }
    std::size_t extent(int) const { return 0; }
    void check(const std::size_t*) const {}

    T value;
};

// A compile error that names one of these says what is wrong with an expression.
template <bool> struct vector_types_must_have_one_width;
template <> struct vector_types_must_have_one_width<true> { enum { ok }; };
template <bool> struct an_operand_must_not_outrank_the_target;
template <> struct an_operand_must_not_outrank_the_target<true> { enum { ok }; };
template <bool> struct a_new_container_must_have_the_rank_of_its_expression;
template <> struct a_new_container_must_have_the_rank_of_its_expression<true> { enum { ok }; };

template <int Rank, class Node> inline std::vector<std::size_t> extents_of(const Node& node)
{
    (void)a_new_container_must_have_the_rank_of_its_expression<int(Node::rank) == Rank>::ok;
    std::vector<std::size_t> extents;
    for (int axis = 0; axis < Rank; axis++)
        extents.push_back(node.extent(axis));
    return extents;
}

template <int A, int B> struct Width {
    enum { ok = vector_types_must_have_one_width<A == B || A == 1 || B == 1>::ok };
    enum { value = Max<A, B>::value };
};

template <class Op, class A> struct Unary {
    typedef typename Op::template Result<typename A::type>::type type;
    enum { width = A::width, rank = A::rank };
    typedef typename A::Shape Shape;

    explicit Unary(const A& operand) : a(operand) {}
    type at(const std::size_t* index, int lane) const
    {
        return Op::template apply<type>(a.at(index, lane));
    }
    std::string text(Kernel& kernel) const { return Op::template text<type>(kernel, a.text(kernel)); }
    std::size_t extent(int axis) const { return a.extent(axis); }
    void check(const std::size_t* extents) const { a.check(extents); }

    A a;
};

template <class Op, class A, class B> struct Binary {
    typedef typename Op::template Result<typename A::type, typename B::type>::type type;
    enum { width = Width<A::width, B::width>::value, rank = Max<A::rank, B::rank>::value };
    typedef typename If<int(A::rank) == int(rank), A, B>::type::Shape Shape;

    Binary(const A& left, const B& right) : a(left), b(right) {}
    type at(const std::size_t* index, int lane) const
    {
        return Op::template apply<type>(a, b, index, lane);
    }
    std::string text(Kernel& kernel) const
    {
        const std::string left = a.text(kernel);
        return Op::template text<type>(kernel, left, b.text(kernel));
    }
    std::size_t extent(int axis) const { return int(A::rank) == int(rank) ? a.extent(axis) : b.extent(axis); }
    void check(const std::size_t* extents) const { a.check(extents), b.check(extents); }

    A a;
    B b;
};

template <class C, class A, class B> struct Where {
    typedef typename Common<typename A::type, typename B::type>::type type;
    enum { width = Width<C::width, Width<A::width, B::width>::value>::value };
    enum { rank = Max<C::rank, Max<A::rank, B::rank>::value>::value };
    typedef typename If<int(A::rank) == int(rank), A, B>::type Higher;
    typedef typename If<int(C::rank) == int(rank), C, Higher>::type::Shape Shape;

    Where(const C& condition, const A& yes, const B& no) : c(condition), a(yes), b(no) {}
    type at(const std::size_t* index, int lane) const
    {
        return c.at(index, lane) ? type(a.at(index, lane)) : type(b.at(index, lane));
    }
    std::string text(Kernel& kernel) const
    {
        const std::string condition = kernel.cast<bool>(c.text(kernel)), yes = a.text(kernel);
        return "(" + condition + " ? " + yes + " : " + b.text(kernel) + ")";
    }
    std::size_t extent(int axis) const
    {
        return int(C::rank) == int(rank) ? c.extent(axis) : int(A::rank) == int(rank) ? a.extent(axis) : b.extent(axis);
    }
    void check(const std::size_t* extents) const
    {
        c.check(extents), a.check(extents), b.check(extents);
    }

    C c;
    A a;
    B b;
};

template <class Target, class Source> struct Assignment {
    typedef typename Target::Element Element;
    typedef typename Target::type type;
    enum { width = Target::width, rank = Target::rank };
    enum { widths = vector_types_must_have_one_width<int(Source::width) == 1 || int(Source::width) == int(width)>::ok };
    enum { ranks = an_operand_must_not_outrank_the_target<int(Source::rank) <= int(rank)>::ok };

    Assignment(const Target& to, const Source& from) : target(to), source(from), elements(1)
    {
        for (int axis = 0; axis < rank; axis++)
            elements *= extents[axis] = Target::Shape::extent(*target.container, axis);
        source.check(extents);
    }

    static void on_host(const void* assignment)
    {
        const Assignment self = *static_cast<const Assignment*>(assignment);
        Element* data = const_cast<Element*>(self.target.container->data());
        const std::size_t row = self.extents[rank - 1];
        std::size_t index[rank + 1];
        for (std::size_t first = 0; first < self.elements; first += row) {
            index[rank] = first;
            for (int lower = rank - 1; lower > 0; lower--)
                index[lower] = index[lower + 1] / self.extents[lower];
            for (; index[rank] < first + row; index[rank]++)
                for (int lane = 0; lane < width; lane++)
                    Lanes<Element>::at(data[index[rank]], lane) = type(self.source.at(index, lane));
        }
    }

    void on_device(CLCONTEXT* preferred, bool is_fullauto) const
    {
        Kernel kernel(extents, rank, width);
        const std::string left = target.text(kernel);
        const std::string right = kernel.cast<type>(source.text(kernel));
        kernel.run(preferred, is_fullauto, left + " = " + right, on_host, this);
    }

    Target target;
    Source source;
    std::size_t extents[rank], elements;
};

// Only the chosen way is compiled, so a host loop needs no kernel code.
template <int How> struct Evaluator {
    template <class A> static void run(const A& assignment, int selector)
    {
        CLCONTEXT* chosen = selector == OnStdacc ? stdacc : selector == OnStdcpu ? stdcpu : stdgpu;
        assignment.on_device(chosen ? chosen : stdcpu, How == FullAuto);
    }
};

template <> struct Evaluator<OnHost> {
    template <class A> static void run(const A& assignment, int) { A::on_host(&assignment); }
};

template <class Target, class Source> inline void evaluate(const Target& target, const Source& source)
{
    const Assignment<Target, Source> assignment(target, source);
    if (assignment.elements > 0)
        Evaluator<Target::Shape::mode>::run(assignment, Target::Shape::context);
}

} // namespace clete

#endif
