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

template <class E> class Expression;

namespace clete {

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
