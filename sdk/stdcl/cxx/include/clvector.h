// clvector<T>: a std::vector whose storage can be attached to a device. See clvector(3).
#ifndef _CLVECTOR_H
#define _CLVECTOR_H

#include <stdcl_container.h>

#include <vector>

#if STDCL_HAVE_CLETE
#include <CLETE/clvector_CLETE.h>
#endif

// The second parameter is accepted for std::vector's sake, and ignored.
template <class T, class A = clmalloc_allocator<T> >
class clvector : public std::vector<T, clmalloc_allocator<T> >,
                 public clete::Storage<clvector<T, A> > {
    typedef std::vector<T, clmalloc_allocator<T> > Base;

public:
    clvector() {}
    explicit clvector(std::size_t count, const T& value = T()) : Base(count, value) {}
    template <class Iterator> clvector(Iterator first, Iterator last) : Base(first, last) {}
#if __cplusplus >= 201103L
    clvector(std::initializer_list<T> values) : Base(values) {}
#endif

    void* get_ptr() const { return this->capacity() ? const_cast<T*>(this->data()) : 0; }

#if STDCL_HAVE_CLETE
    typedef clete::Array<Base, clete::VectorShape> clete_leaf;

    template <class E> CLETE_PER_FILE clvector& operator=(const Expression<E>& expression)
    {
        clete::evaluate(clete_leaf(*this), expression.root());
        return *this;
    }
#endif
};

#endif
