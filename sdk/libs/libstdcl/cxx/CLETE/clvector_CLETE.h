// Part of <clvector.h>: its shape, and the mode that the program chose for it.
#ifndef _CLVECTOR_CLETE_H
#define _CLVECTOR_CLETE_H

#include <CLETE/reductions.h>

#if defined(__CLVECTOR_FULLAUTO)
#define CLETE_VECTOR_MODE FullAuto
#elif defined(__CLVECTOR_SEMIAUTO)
#define CLETE_VECTOR_MODE SemiAuto
#else
#define CLETE_VECTOR_MODE OnHost
#endif

#if defined(__CLVECTOR_FULLAUTO_STDACC)
#define CLETE_VECTOR_CONTEXT OnStdacc
#elif defined(__CLVECTOR_FULLAUTO_STDCPU)
#define CLETE_VECTOR_CONTEXT OnStdcpu
#else
#define CLETE_VECTOR_CONTEXT OnStdgpu
#endif

namespace clete {

// The namespace is named after the choices, so files that choose differently share no code.
namespace CLETE_NAMESPACE(CLETE_VECTOR_MODE, CLETE_VECTOR_CONTEXT) {

struct VectorShape {
    enum { rank = 1, mode = CLETE_VECTOR_MODE, context = CLETE_VECTOR_CONTEXT };

    template <class C> static std::size_t extent(const C& vector, int) { return vector.size(); }
};

} // namespace

using CLETE_NAMESPACE(CLETE_VECTOR_MODE, CLETE_VECTOR_CONTEXT)::VectorShape;

} // namespace clete

#endif

#include <clvector.h>
