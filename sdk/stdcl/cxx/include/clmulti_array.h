// clmulti_array<T, D>: a boost::multi_array whose storage can be attached to a device.
// See clvector(3).
#ifndef _CLMULTI_ARRAY_H
#define _CLMULTI_ARRAY_H

#include <stdcl_container.h>

// Older versions of Boost derive from std::unary_function, which Clang reports in every program.
#ifdef __clang__
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wdeprecated-declarations"
#endif
#include <boost/multi_array.hpp>
#ifdef __clang__
#pragma clang diagnostic pop
#endif

#if STDCL_HAVE_CLETE
#include <CLETE/clmulti_array_CLETE.h>
#endif

template <class T, std::size_t D>
class clmulti_array : public boost::multi_array<T, D, clmalloc_allocator<T> >,
                      public clete::Storage<clmulti_array<T, D> > {
    typedef boost::multi_array<T, D, clmalloc_allocator<T> > Base;

public:
    clmulti_array() {}
    // From boost::extents[..][..], or a list of extents.
    template <class Extents> explicit clmulti_array(const Extents& extents) : Base(extents) {}

    void* get_ptr() const { return const_cast<T*>(this->data()); }

#if STDCL_HAVE_CLETE
    typedef clete::Array<Base, clete::MultiArrayShape<D> > clete_leaf;

    template <class E> CLETE_PER_FILE clmulti_array& operator=(const Expression<E>& expression)
    {
        clete::evaluate(clete_leaf(*this), expression.root());
        return *this;
    }
#endif
};

#endif
