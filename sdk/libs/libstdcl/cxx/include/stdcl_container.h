// Part of <clvector.h> and <clmulti_array.h>: what the two containers share.
#ifndef _STDCL_CONTAINER_H
#define _STDCL_CONTAINER_H

#include <clmalloc_allocator.h>
#include <stdcl.h>

// Programs written for COPRTHR 1.6 rely on getting all of this from the container headers.
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <list>
#include <sstream>
#include <stdexcept>
#include <string>

#ifndef STDCL_NO_GLOBAL_NAMES
using namespace std;

typedef cl_int2 int2;
typedef cl_int4 int4;
typedef cl_float2 float2;
typedef cl_float4 float4;
#endif

// An SDK configured with --disable-clete has the containers without their expressions.
#ifdef __has_include
#if !__has_include(<CLETE/operators.h>)
#define STDCL_HAVE_CLETE 0
#endif
#endif
#ifndef STDCL_HAVE_CLETE
#define STDCL_HAVE_CLETE 1
#endif

#define __stdclpp__
#define clete_expr auto

// For a member whose body depends on the file's mode, so that the linker does not pick one body.
#ifdef __GNUC__
#define CLETE_PER_FILE __attribute__((always_inline))
#else
#define CLETE_PER_FILE __forceinline
#endif

extern "C" int __stdcl_container_copy(void* to, const void* from, size_t bytes, int is_semiauto);
extern "C" int __stdcl_container_fetch(void* storage, size_t bytes);

template <class E> class Expression;

namespace clete {

// Throws what libstdcl has to say, if one of its calls failed.
inline void check_status(int status)
{
    if (status != 0) {
        const char* reason = clerror();
        throw std::runtime_error(reason ? reason : "CLETE failed");
    }
}

inline void check_extent(int axis, std::size_t operand, std::size_t target)
{
    if (operand != target) {
        std::ostringstream reason;
        reason << "CLETE: size mismatch: on axis " << axis << " an operand has " << operand
               << " elements and the target has " << target;
        throw std::length_error(reason.str());
    }
}

// Completes a copy whose host part is done: the newest elements may be on a device.
template <class T> inline void copy_on_device(T* to, const T* from, std::size_t count, bool is_semiauto)
{
    if (count > 0 && to != from)
        check_status(__stdcl_container_copy(to, from, count * sizeof(T), is_semiauto));
}

// Brings the newest elements to the host, which is about to move them.
template <class T> inline void fetch(T* data, std::size_t count)
{
    if (data)
        check_status(__stdcl_container_fetch(data, count * sizeof(T)));
}

namespace operators {
// Deriving from this makes argument-dependent lookup find CLETE's operators.
struct Visible {};
} // namespace operators

// The members that move a container's storage. Without storage they do nothing.
template <class Container> class Storage : public operators::Visible {
public:
    void clmattach(CLCONTEXT* cp)
    {
        if (block())
            ::clmattach(cp, block());
    }

    void clmdetach()
    {
        if (block())
            ::clmdetach(block());
    }

    void clmsync(CLCONTEXT* cp, unsigned int devnum, int flags = 0)
    {
        if (block())
            ::clmsync(cp, devnum, block(), flags);
    }

    void clarg_set_global(CLCONTEXT* cp, cl_kernel kernel, unsigned int argnum) const
    {
        if (block())
            ::clarg_set_global(cp, kernel, argnum, block());
    }

private:
    void* block() const { return static_cast<const Container*>(this)->get_ptr(); }
};

} // namespace clete

#endif
