// clvector<T>: a std::vector whose storage can be attached to a device. See clvector(3).
#ifndef _CLVECTOR_H
#define _CLVECTOR_H

#include <stdcl_container.h>

#include <vector>

#if STDCL_HAVE_CLETE
#include <CLETE/clvector_CLETE.h>
#endif

#if defined(__CLVECTOR_SEMIAUTO) && !defined(__CLVECTOR_FULLAUTO)
#define CLETE_VECTOR_IS_SEMIAUTO 1
#else
#define CLETE_VECTOR_IS_SEMIAUTO 0
#endif

namespace clete {

template <class V> inline typename V::value_type* elements_of(const V& vector)
{
    return vector.capacity() ? const_cast<typename V::value_type*>(vector.data()) : 0;
}

// It holds bits, and never goes to a device.
inline bool* elements_of(const std::vector<bool, clmalloc_allocator<bool> >&) { return 0; }

} // namespace clete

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
    clvector(clvector&&) = default;
    clvector& operator=(clvector&&) = default;
#endif

    CLETE_PER_FILE clvector(const clvector& other) : Base(other), clete::Storage<clvector>(other)
    {
        finish_copy(other, CLETE_VECTOR_IS_SEMIAUTO);
    }

    CLETE_PER_FILE clvector& operator=(const clvector& other)
    {
        Base::operator=(other);
        finish_copy(other, CLETE_VECTOR_IS_SEMIAUTO);
        return *this;
    }

#if CLETE_VECTOR_IS_SEMIAUTO
    // These move elements on the host, so they first fetch a result that is on the device.
    void reserve(std::size_t count) { (count > this->capacity() ? fetched() : *this).Base::reserve(count); }
    void resize(std::size_t count, const T& value) { resizing(count).Base::resize(count, value); }
    void resize(std::size_t count) { resizing(count).Base::resize(count); }
    void push_back(const T& value) { fetched().Base::push_back(value); }
    void assign(std::size_t count, const T& value) { replaced().Base::assign(count, value); }
    template <class Iterator> void assign(Iterator first, Iterator last) { replaced().Base::assign(first, last); }
#if __cplusplus >= 201103L
    void assign(std::initializer_list<T> values) { replaced().Base::assign(values); }
#define CLETE_FETCHING(name)                                                                    \
    template <class... Rest, class B = Base>                                                    \
    auto name(Rest&&... rest) -> decltype(std::declval<B&>().name(std::forward<Rest>(rest)...)) \
    {                                                                                           \
        return fetched().Base::name(std::forward<Rest>(rest)...);                               \
    }
    CLETE_FETCHING(emplace)
    CLETE_FETCHING(emplace_back)
    CLETE_FETCHING(erase)
    CLETE_FETCHING(insert)
    CLETE_FETCHING(shrink_to_fit)
#undef CLETE_FETCHING
    // A template cannot take a value in braces.
    typedef typename Base::const_iterator Position;
    void push_back(T&& value) { fetched().Base::push_back(std::move(value)); }
    typename Base::iterator insert(Position at, const T& value) { return fetched().Base::insert(at, value); }
    typename Base::iterator insert(Position at, std::size_t count, const T& value)
    {
        return fetched().Base::insert(at, count, value);
    }
    typename Base::iterator insert(Position at, std::initializer_list<T> values)
    {
        return fetched().Base::insert(at, values);
    }
#else
    typedef typename Base::iterator Position;
    Position erase(Position at) { return fetched().Base::erase(at); }
    Position erase(Position first, Position last) { return fetched().Base::erase(first, last); }
    Position insert(Position at, const T& value) { return fetched().Base::insert(at, value); }
    template <class First, class Second> void insert(Position at, First first, Second second)
    {
        fetched().Base::insert(at, first, second);
    }
#endif
#endif

    void* get_ptr() const { return this->capacity() ? const_cast<T*>(this->data()) : 0; }

#if STDCL_HAVE_CLETE
    typedef clete::Array<Base, clete::VectorShape> clete_leaf;

    template <class E>
    CLETE_PER_FILE clvector(const Expression<E>& expression) : Base(clete::extents_of<1>(expression.root())[0])
    {
        clete::evaluate(clete_leaf(*this), expression.root());
    }

    template <class S> CLETE_PER_FILE typename clete::Fillable<clvector, S>::type operator=(const S& scalar)
    {
        clete::evaluate(clete_leaf(*this), clete::Operand<S>::node(scalar));
        return *this;
    }

    template <class E> CLETE_PER_FILE clvector& operator=(const Expression<E>& expression)
    {
        clete::evaluate(clete_leaf(*this), expression.root());
        return *this;
    }
#endif

private:
    void finish_copy(const Base& other, bool is_semiauto)
    {
        if (const T* from = clete::elements_of(other))
            clete::copy_on_device(clete::elements_of(base()), from, this->size(), is_semiauto);
    }

    const Base& base() const { return *this; }

    clvector& fetched()
    {
        clete::fetch(clete::elements_of(base()), this->size());
        return *this;
    }

    // The host's elements are about to replace any result on the device.
    clvector& replaced()
    {
        clete::fetch(clete::elements_of(base()), 0);
        return *this;
    }

    clvector& resizing(std::size_t count) { return count > this->size() ? fetched() : *this; }
};

#endif
