// Part of <clmulti_array.h>: its shape, and the mode that the program chose for it.
#ifndef _CLMULTI_ARRAY_CLETE_H
#define _CLMULTI_ARRAY_CLETE_H

#include <CLETE/reductions.h>

#if defined(__CLMULTI_ARRAY_FULLAUTO)
#define CLETE_MULTI_ARRAY_MODE FullAuto
#elif defined(__CLMULTI_ARRAY_SEMIAUTO)
#define CLETE_MULTI_ARRAY_MODE SemiAuto
#else
#define CLETE_MULTI_ARRAY_MODE OnHost
#endif

#if defined(__CLVECTOR_FULLAUTO_STDACC)
#define CLETE_MULTI_ARRAY_CONTEXT OnStdacc
#elif defined(__CLVECTOR_FULLAUTO_STDCPU)
#define CLETE_MULTI_ARRAY_CONTEXT OnStdcpu
#else
#define CLETE_MULTI_ARRAY_CONTEXT OnStdgpu
#endif

namespace clete {

// The namespace is named after the choices, so files that choose differently share no code.
namespace CLETE_NAMESPACE(CLETE_MULTI_ARRAY_MODE, CLETE_MULTI_ARRAY_CONTEXT) {

template <std::size_t D> struct MultiArrayShape {
    enum { rank = D, mode = CLETE_MULTI_ARRAY_MODE, context = CLETE_MULTI_ARRAY_CONTEXT };

    template <class C> static std::size_t extent(const C& array, int axis)
    {
        return array.shape()[axis];
    }
};

} // namespace

using CLETE_NAMESPACE(CLETE_MULTI_ARRAY_MODE, CLETE_MULTI_ARRAY_CONTEXT)::MultiArrayShape;

} // namespace clete

#endif

#include <clmulti_array.h>
