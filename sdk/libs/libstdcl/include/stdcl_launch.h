/* Part of <stdcl.h>: the calls that take kernel arguments of any type.
 *
 *   clarg_set(cp, kernel, argnum, value)
 *   clforka(cp, devnum, kernel, ndr, flags, arguments...)
 *   clexec(cp, devnum, ndr, name, arguments...), and clexecb, which waits
 *
 * Each argument is evaluated once, and nothing here calls OpenCL itself. */
#ifndef _STDCL_LAUNCH_H
#define _STDCL_LAUNCH_H

/* Variadic macros are an extension before C99 and C++11. */
#ifdef __GNUC__
#pragma GCC system_header
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* What a value is. To the last two, which are vectors, the size of an element is added. */
#define __STDCL_KIND_BYTES 0
#define __STDCL_KIND_POINTER 1
#define __STDCL_KIND_HANDLE 2
#define __STDCL_KIND_SIGNED 3
#define __STDCL_KIND_UNSIGNED 4
#define __STDCL_KIND_REAL 5
#define __STDCL_KIND_INTEGERS 0x10
#define __STDCL_KIND_REALS 0x20

#define __STDCL_LANES(X, type, base) \
    X(type##2, base + sizeof(type)) X(type##4, base + sizeof(type)) \
    X(type##8, base + sizeof(type)) X(type##16, base + sizeof(type))
#define __STDCL_INTEGER_LANES(X, type, twin) \
    __STDCL_LANES(X, type, __STDCL_KIND_INTEGERS) __STDCL_LANES(X, twin, __STDCL_KIND_INTEGERS)
#define __STDCL_EACH_VECTOR(X)                                                                \
    __STDCL_INTEGER_LANES(X, cl_char, cl_uchar) __STDCL_INTEGER_LANES(X, cl_short, cl_ushort) \
    __STDCL_INTEGER_LANES(X, cl_int, cl_uint) __STDCL_INTEGER_LANES(X, cl_long, cl_ulong)     \
    __STDCL_LANES(X, cl_float, __STDCL_KIND_REALS) __STDCL_LANES(X, cl_double, __STDCL_KIND_REALS)

/* A flag of a launch whose event the program does not get. */
#define __STDCL_EVENT_UNSEEN 0x40

struct __stdcl_arg {
    const void* value;
    size_t size;
    int kind;
};

int __stdcl_arg_pass(CLCONTEXT* cp, cl_kernel kernel, unsigned int argnum, size_t size,
                     const void* value, int kind);
int __stdcl_arg_set(CLCONTEXT* cp, cl_kernel kernel, unsigned int argnum, size_t size,
                    const void* value);
cl_event __stdcl_fork_with(CLCONTEXT* cp, unsigned int devnum, cl_kernel kernel,
                           const clndrange_t* ndr, int flags, size_t count,
                           const struct __stdcl_arg* arguments);
cl_kernel __stdcl_bound_kernel(CLCONTEXT* cp, const char* symbol);

#ifdef __cplusplus
}
#endif

#if defined(__cplusplus)

extern "C++" {

namespace stdcl_detail {

template <class T, bool = __is_enum(T)> struct Kind { enum { value = __STDCL_KIND_BYTES }; };
template <class T> struct Kind<T, true> {
    enum { value = sizeof(T) < sizeof(int) ? __STDCL_KIND_UNSIGNED : __STDCL_KIND_SIGNED };
};
template <class T> struct Kind<T*, false> { enum { value = __STDCL_KIND_POINTER }; };

#define __STDCL_KIND(type, kind) template <> struct Kind<type, false> { enum { value = kind }; };
#define __STDCL_INTEGER(type) \
    __STDCL_KIND(signed type, __STDCL_KIND_SIGNED) __STDCL_KIND(unsigned type, __STDCL_KIND_UNSIGNED)
__STDCL_INTEGER(char)
__STDCL_INTEGER(short)
__STDCL_INTEGER(int)
__STDCL_INTEGER(long)
__STDCL_INTEGER(long long)
__STDCL_KIND(char, char(-1) > 0 ? __STDCL_KIND_UNSIGNED : __STDCL_KIND_SIGNED)
__STDCL_KIND(bool, __STDCL_KIND_UNSIGNED)
__STDCL_KIND(float, __STDCL_KIND_REAL)
__STDCL_KIND(double, __STDCL_KIND_REAL)
__STDCL_KIND(long double, __STDCL_KIND_REAL)
__STDCL_KIND(cl_mem, __STDCL_KIND_HANDLE)
__STDCL_KIND(cl_sampler, __STDCL_KIND_HANDLE)
#if __cplusplus >= 201103L
__STDCL_KIND(decltype(nullptr), __STDCL_KIND_POINTER)
#endif
__STDCL_EACH_VECTOR(__STDCL_KIND)
#undef __STDCL_INTEGER
#undef __STDCL_KIND

/* Gathers arguments through the comma operator, which needs no variadic templates. */
class Arguments {
public:
    Arguments() : count_(0), used_(0), overflowed_(false) {}

    template <class T> Arguments& operator,(T value) { return add(&value, sizeof(T), Kind<T>::value); }

    cl_event fork(CLCONTEXT* cp, unsigned int devnum, cl_kernel kernel, const clndrange_t* ndr,
                  int flags) const
    {
        if (overflowed_) {
            fputs("clforka: takes at most 128 arguments of 4096 bytes in all\n", stderr);
            return 0;
        }
        return __stdcl_fork_with(cp, devnum, kernel, ndr, flags, count_, list_);
    }

private:
    enum { MAX_COUNT = 128, MAX_WORDS = 512 };

    Arguments& add(const void* value, size_t size, int kind)
    {
        const size_t words = (size + sizeof(cl_ulong) - 1) / sizeof(cl_ulong);
        overflowed_ = overflowed_ || count_ == MAX_COUNT || words > MAX_WORDS - used_;
        if (!overflowed_) {
            const __stdcl_arg argument = {memcpy(values_ + used_, value, size), size, kind};
            list_[count_++] = argument;
            used_ += words;
        }
        return *this;
    }

    size_t count_, used_;
    bool overflowed_;
    __stdcl_arg list_[MAX_COUNT];
    cl_ulong values_[MAX_WORDS];
};

} /* namespace stdcl_detail */

template <class T>
inline int clarg_set(CLCONTEXT* cp, cl_kernel kernel, unsigned int argnum, T value)
{
    return __stdcl_arg_pass(cp, kernel, argnum, sizeof(T), &value, stdcl_detail::Kind<T>::value);
}

} /* extern "C++" */

#define clforka(cp, devnum, kernel, ndr, flags, ...) \
    ((::stdcl_detail::Arguments(), __VA_ARGS__).fork(cp, devnum, kernel, ndr, flags))

#elif defined(__GNUC__)

/* The type of a value once arrays have decayed, and the address of a copy of it. */
#define __STDCL_TYPE(...) __typeof__(((void)0, (__VA_ARGS__)))
#define __STDCL_COPY(...) ((const void*)(__STDCL_TYPE(__VA_ARGS__)[1]){(__VA_ARGS__)})

#if defined(__clang__) || __GNUC__ * 100 + __GNUC_MINOR__ >= 409
#define __STDCL_CASE(type, kind) type: kind,
#define __STDCL_OTHER_KIND(x) \
    _Generic((x), __STDCL_EACH_VECTOR(__STDCL_CASE) default: __STDCL_KIND_BYTES)
#else
#define __STDCL_OTHER_KIND(x) __STDCL_KIND_BYTES
#endif

/* The classes from 1 to 4 are the integers. */
#define __STDCL_IS_INTEGER(x) (__builtin_classify_type(x) - 1u < 4)
#define __STDCL_IS_LIKE(x, sample) (__builtin_classify_type(x) == __builtin_classify_type(sample))
#define __STDCL_IS_HANDLE(x)                                  \
    (__builtin_types_compatible_p(__STDCL_TYPE(x), cl_mem) || \
     __builtin_types_compatible_p(__STDCL_TYPE(x), cl_sampler))
#define __STDCL_IS_UNSIGNED(x) ((__STDCL_TYPE(__builtin_choose_expr(__STDCL_IS_INTEGER(x), x, 0)))-1 > 0)
#define __STDCL_KIND(x)                                                                               \
    (__STDCL_IS_INTEGER(x) ? (__STDCL_IS_UNSIGNED(x) ? __STDCL_KIND_UNSIGNED : __STDCL_KIND_SIGNED)   \
     : __STDCL_IS_LIKE(x, 0.0) ? __STDCL_KIND_REAL                                                    \
     : __STDCL_IS_HANDLE(x) ? __STDCL_KIND_HANDLE                                                     \
     : __STDCL_IS_LIKE(x, (void*)0) ? __STDCL_KIND_POINTER                                            \
     : (int)__STDCL_OTHER_KIND(x))
#define __STDCL_ARG(x) {__STDCL_COPY(x), sizeof(__STDCL_TYPE(x)), __STDCL_KIND(x)}

/* Here an array, such as a float[4] for a float4, is passed whole. */
#define __STDCL_IS_PLAIN(...) \
    __builtin_types_compatible_p(__typeof__(__VA_ARGS__), __STDCL_TYPE(__VA_ARGS__))
#define clarg_set(cp, kernel, argnum, ...)                                                         \
    (__extension__ __stdcl_arg_pass(                                                               \
        cp, kernel, argnum, sizeof(__VA_ARGS__),                                                   \
        __builtin_choose_expr(__STDCL_IS_PLAIN(__VA_ARGS__), __STDCL_COPY(__VA_ARGS__), (__VA_ARGS__)), \
        __STDCL_IS_PLAIN(__VA_ARGS__) ? __STDCL_KIND((__VA_ARGS__)) : __STDCL_KIND_BYTES))

#define clforka(cp, devnum, kernel, ndr, flags, ...) \
    __STDCL_FORK(cp, devnum, kernel, ndr, flags, __STDCL_COUNT(__VA_ARGS__), __VA_ARGS__)
#define __STDCL_FORK(cp, devnum, kernel, ndr, flags, n, ...)            \
    (__extension__ __stdcl_fork_with(cp, devnum, kernel, ndr, flags, n, \
                                     (struct __stdcl_arg[]){__STDCL_EACH(n)(__VA_ARGS__)}))
#define __STDCL_EACH(n) __STDCL_ARGS##n

#define __STDCL_COUNT(...) __STDCL_64TH(__VA_ARGS__, 63, 62, 61, 60, 59, 58, 57, 56, 55, 54, \
    53, 52, 51, 50, 49, 48, 47, 46, 45, 44, 43, 42, 41, 40, 39, 38, 37, 36, 35, 34, 33, 32, 31, \
    30, 29, 28, 27, 26, 25, 24, 23, 22, 21, 20, 19, 18, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, \
    6, 5, 4, 3, 2, 1, 0)
#define __STDCL_64TH(_1, _2, _3, _4, _5, _6, _7, _8, _9, _10, _11, _12, _13, _14, _15, _16, \
    _17, _18, _19, _20, _21, _22, _23, _24, _25, _26, _27, _28, _29, _30, _31, _32, _33, _34, \
    _35, _36, _37, _38, _39, _40, _41, _42, _43, _44, _45, _46, _47, _48, _49, _50, _51, _52, \
    _53, _54, _55, _56, _57, _58, _59, _60, _61, _62, _63, n, ...) n
#define __STDCL_ARGS1(x) __STDCL_ARG(x)
#define __STDCL_ARGS2(x, ...) __STDCL_ARG(x), __STDCL_ARGS1(__VA_ARGS__)
#define __STDCL_ARGS3(x, ...) __STDCL_ARG(x), __STDCL_ARGS2(__VA_ARGS__)
#define __STDCL_ARGS4(x, ...) __STDCL_ARG(x), __STDCL_ARGS3(__VA_ARGS__)
#define __STDCL_ARGS5(x, ...) __STDCL_ARG(x), __STDCL_ARGS4(__VA_ARGS__)
#define __STDCL_ARGS6(x, ...) __STDCL_ARG(x), __STDCL_ARGS5(__VA_ARGS__)
#define __STDCL_ARGS7(x, ...) __STDCL_ARG(x), __STDCL_ARGS6(__VA_ARGS__)
#define __STDCL_ARGS8(x, ...) __STDCL_ARG(x), __STDCL_ARGS7(__VA_ARGS__)
#define __STDCL_ARGS9(x, ...) __STDCL_ARG(x), __STDCL_ARGS8(__VA_ARGS__)
#define __STDCL_ARGS10(x, ...) __STDCL_ARG(x), __STDCL_ARGS9(__VA_ARGS__)
#define __STDCL_ARGS11(x, ...) __STDCL_ARG(x), __STDCL_ARGS10(__VA_ARGS__)
#define __STDCL_ARGS12(x, ...) __STDCL_ARG(x), __STDCL_ARGS11(__VA_ARGS__)
#define __STDCL_ARGS13(x, ...) __STDCL_ARG(x), __STDCL_ARGS12(__VA_ARGS__)
#define __STDCL_ARGS14(x, ...) __STDCL_ARG(x), __STDCL_ARGS13(__VA_ARGS__)
#define __STDCL_ARGS15(x, ...) __STDCL_ARG(x), __STDCL_ARGS14(__VA_ARGS__)
#define __STDCL_ARGS16(x, ...) __STDCL_ARG(x), __STDCL_ARGS15(__VA_ARGS__)
#define __STDCL_ARGS17(x, ...) __STDCL_ARG(x), __STDCL_ARGS16(__VA_ARGS__)
#define __STDCL_ARGS18(x, ...) __STDCL_ARG(x), __STDCL_ARGS17(__VA_ARGS__)
#define __STDCL_ARGS19(x, ...) __STDCL_ARG(x), __STDCL_ARGS18(__VA_ARGS__)
#define __STDCL_ARGS20(x, ...) __STDCL_ARG(x), __STDCL_ARGS19(__VA_ARGS__)
#define __STDCL_ARGS21(x, ...) __STDCL_ARG(x), __STDCL_ARGS20(__VA_ARGS__)
#define __STDCL_ARGS22(x, ...) __STDCL_ARG(x), __STDCL_ARGS21(__VA_ARGS__)
#define __STDCL_ARGS23(x, ...) __STDCL_ARG(x), __STDCL_ARGS22(__VA_ARGS__)
#define __STDCL_ARGS24(x, ...) __STDCL_ARG(x), __STDCL_ARGS23(__VA_ARGS__)
#define __STDCL_ARGS25(x, ...) __STDCL_ARG(x), __STDCL_ARGS24(__VA_ARGS__)
#define __STDCL_ARGS26(x, ...) __STDCL_ARG(x), __STDCL_ARGS25(__VA_ARGS__)
#define __STDCL_ARGS27(x, ...) __STDCL_ARG(x), __STDCL_ARGS26(__VA_ARGS__)
#define __STDCL_ARGS28(x, ...) __STDCL_ARG(x), __STDCL_ARGS27(__VA_ARGS__)
#define __STDCL_ARGS29(x, ...) __STDCL_ARG(x), __STDCL_ARGS28(__VA_ARGS__)
#define __STDCL_ARGS30(x, ...) __STDCL_ARG(x), __STDCL_ARGS29(__VA_ARGS__)
#define __STDCL_ARGS31(x, ...) __STDCL_ARG(x), __STDCL_ARGS30(__VA_ARGS__)
#define __STDCL_ARGS32(x, ...) __STDCL_ARG(x), __STDCL_ARGS31(__VA_ARGS__)
#define __STDCL_ARGS33(x, ...) __STDCL_ARG(x), __STDCL_ARGS32(__VA_ARGS__)
#define __STDCL_ARGS34(x, ...) __STDCL_ARG(x), __STDCL_ARGS33(__VA_ARGS__)
#define __STDCL_ARGS35(x, ...) __STDCL_ARG(x), __STDCL_ARGS34(__VA_ARGS__)
#define __STDCL_ARGS36(x, ...) __STDCL_ARG(x), __STDCL_ARGS35(__VA_ARGS__)
#define __STDCL_ARGS37(x, ...) __STDCL_ARG(x), __STDCL_ARGS36(__VA_ARGS__)
#define __STDCL_ARGS38(x, ...) __STDCL_ARG(x), __STDCL_ARGS37(__VA_ARGS__)
#define __STDCL_ARGS39(x, ...) __STDCL_ARG(x), __STDCL_ARGS38(__VA_ARGS__)
#define __STDCL_ARGS40(x, ...) __STDCL_ARG(x), __STDCL_ARGS39(__VA_ARGS__)
#define __STDCL_ARGS41(x, ...) __STDCL_ARG(x), __STDCL_ARGS40(__VA_ARGS__)
#define __STDCL_ARGS42(x, ...) __STDCL_ARG(x), __STDCL_ARGS41(__VA_ARGS__)
#define __STDCL_ARGS43(x, ...) __STDCL_ARG(x), __STDCL_ARGS42(__VA_ARGS__)
#define __STDCL_ARGS44(x, ...) __STDCL_ARG(x), __STDCL_ARGS43(__VA_ARGS__)
#define __STDCL_ARGS45(x, ...) __STDCL_ARG(x), __STDCL_ARGS44(__VA_ARGS__)
#define __STDCL_ARGS46(x, ...) __STDCL_ARG(x), __STDCL_ARGS45(__VA_ARGS__)
#define __STDCL_ARGS47(x, ...) __STDCL_ARG(x), __STDCL_ARGS46(__VA_ARGS__)
#define __STDCL_ARGS48(x, ...) __STDCL_ARG(x), __STDCL_ARGS47(__VA_ARGS__)
#define __STDCL_ARGS49(x, ...) __STDCL_ARG(x), __STDCL_ARGS48(__VA_ARGS__)
#define __STDCL_ARGS50(x, ...) __STDCL_ARG(x), __STDCL_ARGS49(__VA_ARGS__)
#define __STDCL_ARGS51(x, ...) __STDCL_ARG(x), __STDCL_ARGS50(__VA_ARGS__)
#define __STDCL_ARGS52(x, ...) __STDCL_ARG(x), __STDCL_ARGS51(__VA_ARGS__)
#define __STDCL_ARGS53(x, ...) __STDCL_ARG(x), __STDCL_ARGS52(__VA_ARGS__)
#define __STDCL_ARGS54(x, ...) __STDCL_ARG(x), __STDCL_ARGS53(__VA_ARGS__)
#define __STDCL_ARGS55(x, ...) __STDCL_ARG(x), __STDCL_ARGS54(__VA_ARGS__)
#define __STDCL_ARGS56(x, ...) __STDCL_ARG(x), __STDCL_ARGS55(__VA_ARGS__)
#define __STDCL_ARGS57(x, ...) __STDCL_ARG(x), __STDCL_ARGS56(__VA_ARGS__)
#define __STDCL_ARGS58(x, ...) __STDCL_ARG(x), __STDCL_ARGS57(__VA_ARGS__)
#define __STDCL_ARGS59(x, ...) __STDCL_ARG(x), __STDCL_ARGS58(__VA_ARGS__)
#define __STDCL_ARGS60(x, ...) __STDCL_ARG(x), __STDCL_ARGS59(__VA_ARGS__)
#define __STDCL_ARGS61(x, ...) __STDCL_ARG(x), __STDCL_ARGS60(__VA_ARGS__)
#define __STDCL_ARGS62(x, ...) __STDCL_ARG(x), __STDCL_ARGS61(__VA_ARGS__)
#define __STDCL_ARGS63(x, ...) __STDCL_ARG(x), __STDCL_ARGS62(__VA_ARGS__)

#else

/* Without typeof, the value must be an lvalue and there is no clforka. */
#define clarg_set(cp, kernel, argnum, value) \
    __stdcl_arg_set(cp, kernel, argnum, sizeof(value), &(value))

#endif

/* Referring to the symbol that `clcc -k` makes turns a misspelt kernel into a link error. The
 * assembler name keeps it out of C++'s namespaces. */
#ifdef _MSC_VER
#define __STDCL_EXEC(symbol, name, cp, devnum, ndr, flags, ...)                               \
    do {                                                                                      \
        CLCONTEXT* const __stdcl_cp = (cp);                                                   \
        __pragma(comment(linker, "/include:" #symbol))                                        \
        clforka(__stdcl_cp, devnum, __stdcl_bound_kernel(__stdcl_cp, name), ndr, flags,       \
                __VA_ARGS__);                                                                 \
    } while (0)
#else
#define __STDCL_EXEC(symbol, name, cp, devnum, ndr, flags, ...)                               \
    do {                                                                                      \
        extern const char symbol[] __asm__(#symbol);                                          \
        CLCONTEXT* const __stdcl_cp = (cp);                                                   \
        (void)clforka(__stdcl_cp, devnum, __stdcl_bound_kernel(__stdcl_cp, symbol), ndr, flags, \
                      __VA_ARGS__);                                                           \
    } while (0)
#endif

#define clexec(cp, devnum, ndr, name, ...) \
    __STDCL_EXEC(_CLkv8##name, #name, cp, devnum, ndr, CL_EVENT_NOWAIT | __STDCL_EVENT_UNSEEN, \
                 __VA_ARGS__)
#define clexecb(cp, devnum, ndr, name, ...) \
    __STDCL_EXEC(_CLkv8##name, #name, cp, devnum, ndr, CL_EVENT_WAIT, __VA_ARGS__)

#endif
