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

#if defined(__CLMULTI_ARRAY_SEMIAUTO) && !defined(__CLMULTI_ARRAY_FULLAUTO)
#define CLETE_MULTI_ARRAY_IS_SEMIAUTO 1
#else
#define CLETE_MULTI_ARRAY_IS_SEMIAUTO 0
#endif

template <class T, std::size_t D>
class clmulti_array : public boost::multi_array<T, D, clmalloc_allocator<T> >,
                      public clete::Storage<clmulti_array<T, D> > {
    typedef boost::multi_array<T, D, clmalloc_allocator<T> > Base;

public:
    clmulti_array() {}
    // From boost::extents[..][..], or a list of extents.
    template <class Extents> explicit clmulti_array(const Extents& extents) : Base(extents) {}

    CLETE_PER_FILE clmulti_array(const clmulti_array& other)
        : Base(static_cast<const Base&>(other)), clete::Storage<clmulti_array>(other)
    {
        clete::copy_on_device(this->data(), other.data(), this->num_elements(), CLETE_MULTI_ARRAY_IS_SEMIAUTO);
    }

    CLETE_PER_FILE clmulti_array& operator=(const clmulti_array& other)
    {
        // Boost would end the process, or with NDEBUG write past the end.
        for (std::size_t axis = 0; axis < D; axis++)
            clete::check_extent(int(axis), other.shape()[axis], this->shape()[axis]);
        Base::operator=(static_cast<const Base&>(other));
        clete::copy_on_device(this->data(), other.data(), this->num_elements(), CLETE_MULTI_ARRAY_IS_SEMIAUTO);
        return *this;
    }

#if CLETE_MULTI_ARRAY_IS_SEMIAUTO
    // It moves the elements on the host, so it first fetches a result that is on the device.
    template <class Extents> clmulti_array& resize(const Extents& extents)
    {
        clete::fetch(this->data(), this->num_elements());
        Base::resize(extents);
        return *this;
    }
#endif

    void* get_ptr() const { return const_cast<T*>(this->data()); }

#if STDCL_HAVE_CLETE
    typedef clete::Array<Base, clete::MultiArrayShape<D> > clete_leaf;

    template <class E>
    CLETE_PER_FILE clmulti_array(const Expression<E>& expression) : Base(clete::extents_of<int(D)>(expression.root()))
    {
        clete::evaluate(clete_leaf(*this), expression.root());
    }

    template <class S> CLETE_PER_FILE typename clete::Fillable<clmulti_array, S>::type operator=(const S& scalar)
    {
        clete::evaluate(clete_leaf(*this), clete::Operand<S>::node(scalar));
        return *this;
    }

    template <class E> CLETE_PER_FILE clmulti_array& operator=(const Expression<E>& expression)
    {
        clete::evaluate(clete_leaf(*this), expression.root());
        return *this;
    }
#endif
};

#endif
