// A standard allocator whose storage is a detached clmalloc block.
#ifndef _CLMALLOC_ALLOCATOR_H
#define _CLMALLOC_ALLOCATOR_H

#include <stdcl.h>

#include <cstddef>
#include <new>
#include <utility>

template <class T> class clmalloc_allocator;

template <> class clmalloc_allocator<void> {
public:
    typedef void value_type;
    typedef void* pointer;
    typedef const void* const_pointer;
    template <class U> struct rebind { typedef clmalloc_allocator<U> other; };

    clmalloc_allocator() {}
    template <class U> clmalloc_allocator(const clmalloc_allocator<U>&) {}
};

template <class T> class clmalloc_allocator {
public:
    typedef T value_type;
    typedef T* pointer;
    typedef const T* const_pointer;
    typedef T& reference;
    typedef const T& const_reference;
    typedef std::size_t size_type;
    typedef std::ptrdiff_t difference_type;
    template <class U> struct rebind { typedef clmalloc_allocator<U> other; };

#if __cplusplus >= 201103L
    clmalloc_allocator() noexcept {}

    template <class U, class... Arguments> void construct(U* at, Arguments&&... arguments)
    {
        ::new (static_cast<void*>(at)) U(std::forward<Arguments>(arguments)...);
    }
#else
    clmalloc_allocator() {}
#endif
    template <class U> clmalloc_allocator(const clmalloc_allocator<U>&) {}

    pointer address(reference value) const { return &value; }
    const_pointer address(const_reference value) const { return &value; }
    size_type max_size() const { return size_type(-1) / 2 / sizeof(T); }

    pointer allocate(size_type count, const void* /* hint */ = 0)
    {
        void* block = count > max_size() ? 0 : clmalloc(0, count * sizeof(T), CL_MEM_DETACHED);
        if (!block)
            throw std::bad_alloc();
        return static_cast<pointer>(block);
    }

    void deallocate(pointer block, size_type) { clfree(block); }
    void construct(pointer at, const T& value) { ::new (static_cast<void*>(at)) T(value); }
    template <class U> void destroy(U* at) { at->~U(); }
};

template <class T, class U>
inline bool operator==(const clmalloc_allocator<T>&, const clmalloc_allocator<U>&) { return true; }
template <class T, class U>
inline bool operator!=(const clmalloc_allocator<T>&, const clmalloc_allocator<U>&) { return false; }

#endif
