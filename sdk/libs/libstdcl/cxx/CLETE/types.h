// Part of CLETE: element types, on the host and in a kernel.
//
// An OpenCL vector such as cl_float4 is treated as so many lanes of its scalar type. Expressions
// are evaluated a lane at a time, so one set of rules serves scalars and vectors, host and device.
#ifndef _CLETE_TYPES_H
#define _CLETE_TYPES_H

#include <stdcl_container.h>

#include <limits>

#ifdef __GNUC__
#define CLETE_TYPEOF __typeof__
#else
#define CLETE_TYPEOF decltype
#endif

#define CLETE_NAMESPACE(mode, context) CLETE_JOIN(mode, context)
#define CLETE_JOIN(mode, context) mode##_##context

namespace clete {

enum Mode { OnHost, SemiAuto, FullAuto };
enum Selector { OnStdgpu, OnStdcpu, OnStdacc };

template <class T> T any(); // only for CLETE_TYPEOF

template <bool Condition, class Then, class Else> struct If { typedef Then type; };
template <class Then, class Else> struct If<false, Then, Else> { typedef Else type; };

template <class A, class B> struct Same { enum { value = false }; };
template <class A> struct Same<A, A> { enum { value = true }; };

template <int A, int B> struct Max { enum { value = A > B ? A : B }; };

template <class T> struct Lanes {
    typedef T type;
    enum { width = 1 };
    static const T& at(const T& value, int) { return value; }
    static T& at(T& value, int) { return value; }
};

#define CLETE_VECTOR(scalar, n)                                                         \
    template <> struct Lanes<scalar##n> {                                               \
        typedef scalar type;                                                            \
        enum { width = n };                                                             \
        static const type& at(const scalar##n& value, int lane) { return value.s[lane]; } \
        static type& at(scalar##n& value, int lane) { return value.s[lane]; }           \
    };
#define CLETE_VECTORS(scalar) \
    CLETE_VECTOR(scalar, 2) CLETE_VECTOR(scalar, 4) CLETE_VECTOR(scalar, 8) CLETE_VECTOR(scalar, 16)
CLETE_VECTORS(cl_char)
CLETE_VECTORS(cl_uchar)
CLETE_VECTORS(cl_short)
CLETE_VECTORS(cl_ushort)
CLETE_VECTORS(cl_int)
CLETE_VECTORS(cl_uint)
CLETE_VECTORS(cl_long)
CLETE_VECTORS(cl_ulong)
CLETE_VECTORS(cl_float)
CLETE_VECTORS(cl_double)
#undef CLETE_VECTORS
#undef CLETE_VECTOR

// The type's name in OpenCL C, or NULL if it has none. A bool is stored as a byte.
template <class T> inline const char* device_name()
{
    typedef std::numeric_limits<T> Limits;
    static const char* const integers[2][4] = {{"uchar", "ushort", "uint", "ulong"},
                                               {"char", "short", "int", "long"}};
    if (Limits::is_integer && sizeof(T) <= 8)
        return integers[Limits::is_signed][(sizeof(T) > 1) + (sizeof(T) > 2) + (sizeof(T) > 4)];
    return Same<T, float>::value ? "float" : Same<T, double>::value ? "double" : 0;
}

// What C's maths functions compute in.
template <class T> struct Real : If<std::numeric_limits<T>::is_integer, double, T> {};

// What two operands are converted to.
template <class A, class B> struct Common { typedef CLETE_TYPEOF(any<A>() + any<B>()) type; };
template <class A> struct Common<A, A> { typedef A type; };

} // namespace clete

#endif
