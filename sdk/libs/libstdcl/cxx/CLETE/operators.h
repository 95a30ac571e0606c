// Part of CLETE: the operators and functions that build expressions.
#ifndef _CLETE_OPERATORS_H
#define _CLETE_OPERATORS_H

#include <CLETE/expression.h>

template <class T, class A> class clvector;
template <class T, std::size_t D> class clmulti_array;

// <windows.h> has macros of these names.
#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

namespace clete {

// ---- What may be an operand ----

template <class T> struct Void { typedef void type; };

// Operand<T>::type is the node for a T: an array, an expression's root, or else a scalar.
template <class T, class = void> struct Operand {
    enum { is_lazy = false, is_enum = __is_enum(T) };
    enum { is_number = is_enum || Lanes<T>::width > 1 };
    typedef Scalar<typename If<is_enum, int, T>::type> type;
    static type node(const T& value) { return type(value); }
};

template <class T> struct Operand<T, typename Void<typename T::clete_leaf>::type> {
    enum { is_lazy = true, is_number = false };
    typedef typename T::clete_leaf type;
    static type node(const T& container) { return type(container); }
};

template <class E> struct Operand<Expression<E>, void> {
    enum { is_lazy = true, is_number = false };
    typedef E type;
    static const E& node(const Expression<E>& expression) { return expression.root(); }
};

// Whether a T may stand beside the node `Other`. Streams, strings and other containers may not,
// so their own operators are left alone.
template <class T, class Other, bool = Operand<T>::is_lazy || Operand<T>::is_number> struct Suits {
    enum { value = true };
};
template <class T, class Other> struct Suits<T, Other, false> {
    enum { value = std::numeric_limits<T>::is_specialized || Same<T, typename Other::type>::value };
};
template <class T, std::size_t N, class Other> struct Suits<T[N], Other, false> {
    enum { value = false };
};

template <class A, class B, bool = Operand<A>::is_lazy, bool = Operand<B>::is_lazy> struct Pair {
    enum { value = int(Operand<A>::is_lazy) && int(Operand<B>::is_lazy) };
};
template <class A, class B> struct Pair<A, B, true, false> : Suits<B, typename Operand<A>::type> {};
template <class A, class B> struct Pair<A, B, false, true> : Suits<A, typename Operand<B>::type> {};

// These have a `type` only for operands that CLETE takes.

template <class Op, class A, bool = Operand<A>::is_lazy> struct MakeUnary {};
template <class Op, class A> struct MakeUnary<Op, A, true> {
    typedef Unary<Op, typename Operand<A>::type> Node;
    typedef Expression<Node> type;
    static type make(const A& a) { return type(Node(Operand<A>::node(a))); }
};

template <class Op, class A, class B, bool = Pair<A, B>::value> struct MakeBinary {};
template <class Op, class A, class B> struct MakeBinary<Op, A, B, true> {
    typedef Binary<Op, typename Operand<A>::type, typename Operand<B>::type> Node;
    typedef Expression<Node> type;
    static type make(const A& a, const B& b)
    {
        return type(Node(Operand<A>::node(a), Operand<B>::node(b)));
    }
};

template <class C, class A, class B, bool = Operand<C>::is_lazy> struct MakeWhere {};
template <class C, class A, class B> struct MakeWhere<C, A, B, true> {
    typedef Where<typename Operand<C>::type, typename Operand<A>::type, typename Operand<B>::type> Node;
    typedef Expression<Node> type;
};

template <class Target, class B, bool = Pair<Target, B>::value && !Operand<B>::is_lazy> struct Fillable {};
template <class Target, class B> struct Fillable<Target, B, true> { typedef Target& type; };

template <class Target, class Leaf, class B, bool = Pair<Target, B>::value> struct Assignable {};
template <class Target, class Leaf, class B> struct Assignable<Target, Leaf, B, true> {
    typedef Target& type;
};

// ---- The operations ----

namespace ops {

#define CLETE_PREFIX(Name, symbol, operand)                                                      \
    struct Name {                                                                                \
        template <class A> struct Result { typedef CLETE_TYPEOF(symbol any<A>()) type; };        \
        template <class R, class A> static R apply(const A& a) { return symbol a; }              \
        template <class R> static std::string text(Kernel& kernel, const std::string& a)         \
        {                                                                                        \
            return (void)kernel, "(" #symbol + operand + ")";                                    \
        }                                                                                        \
    };

// The right side is evaluated by the operator itself, so && and || skip it as they do in C.
#define CLETE_INFIX(Name, symbol, left, right)                                                   \
    struct Name {                                                                                \
        template <class A, class B> struct Result {                                              \
            typedef CLETE_TYPEOF((any<A>() symbol any<B>())) type;                               \
        };                                                                                       \
        template <class R, class A, class B>                                                     \
        static R apply(const A& a, const B& b, const std::size_t* index, int lane)               \
        {                                                                                        \
            return a.at(index, lane) symbol b.at(index, lane);                                   \
        }                                                                                        \
        template <class R>                                                                       \
        static std::string text(Kernel& kernel, const std::string& a, const std::string& b)      \
        {                                                                                        \
            return (void)kernel, "(" + left + " " #symbol " " + right + ")";                     \
        }                                                                                        \
    };

#define CLETE_MATHS1(name)                                                                       \
    struct name##_of {                                                                           \
        template <class A> struct Result : Real<A> {};                                           \
        template <class R, class A> static R apply(const A& a)                                   \
        {                                                                                        \
            using std::name;                                                                     \
            return name(R(a));                                                                   \
        }                                                                                        \
        template <class R> static std::string text(Kernel& kernel, const std::string& a)         \
        {                                                                                        \
            return #name "(" + kernel.cast<R>(a) + ")";                                          \
        }                                                                                        \
    };

// `Both` is the type that the function computes in, and `Second` that of its second parameter.
#define CLETE_MATHS2(name, Both, Second)                                                         \
    struct name##_of {                                                                           \
        template <class A, class B> struct Result : Real<typename Common<A, Both>::type> {};     \
        template <class R, class A, class B>                                                     \
        static R apply(const A& a, const B& b, const std::size_t* index, int lane)               \
        {                                                                                        \
            using std::name;                                                                     \
            return name(R(a.at(index, lane)), Second(b.at(index, lane)));                        \
        }                                                                                        \
        template <class R>                                                                       \
        static std::string text(Kernel& kernel, const std::string& a, const std::string& b)      \
        {                                                                                        \
            return #name "(" + kernel.cast<R>(a) + ", " + kernel.cast<Second>(b) + ")";          \
        }                                                                                        \
    };

#define CLETE_EACH_MATHS1(X)                                                                     \
    X(acos) X(asin) X(atan) X(ceil) X(cos) X(cosh) X(exp) X(fabs) X(floor) X(log) X(log10) X(sin) \
    X(sinh) X(sqrt) X(tan) X(tanh)
#define CLETE_EACH_ARITHMETIC(X)                                                                 \
    X(Add, +, +=) X(Subtract, -, -=) X(Multiply, *, *=) X(Divide, /, /=) X(Remainder, %, %=)     \
    X(BitAnd, &, &=) X(BitOr, |, |=) X(BitXor, ^, ^=) X(ShiftLeft, <<, <<=) X(ShiftRight, >>, >>=)
#define CLETE_EACH_COMPARISON(X)                                                                 \
    X(Less, <, _) X(AtMost, <=, _) X(Greater, >, _) X(AtLeast, >=, _) X(Equal, ==, _) X(Unequal, !=, _)

#define CLETE_PLAIN_INFIX(Name, symbol, compound) CLETE_INFIX(Name, symbol, a, b)
CLETE_EACH_ARITHMETIC(CLETE_PLAIN_INFIX)
CLETE_EACH_COMPARISON(CLETE_PLAIN_INFIX)
// OpenCL C 1.x has no logical operators for floating-point values.
CLETE_INFIX(And, &&, kernel.cast<bool>(a), kernel.cast<bool>(b))
CLETE_INFIX(Or, ||, kernel.cast<bool>(a), kernel.cast<bool>(b))
CLETE_PREFIX(Not, !, kernel.cast<bool>(a))
CLETE_PREFIX(Plus, +, a)
CLETE_PREFIX(Minus, -, a)
CLETE_PREFIX(Complement, ~, a)
CLETE_EACH_MATHS1(CLETE_MATHS1)
CLETE_MATHS2(pow, B, R)
CLETE_MATHS2(fmod, B, R)
CLETE_MATHS2(atan2, B, R)
CLETE_MATHS2(ldexp, A, int)

// As std::min and std::max, these give the first operand unless the second is beyond it.
#define CLETE_EXTREME(name, symbol)                                                              \
    struct name##_of {                                                                           \
        template <class A, class B> struct Result : Common<A, B> {};                             \
        template <class R, class A, class B>                                                     \
        static R apply(const A& a, const B& b, const std::size_t* index, int lane)               \
        {                                                                                        \
            const R first = R(a.at(index, lane)), second = R(b.at(index, lane));                 \
            return second symbol first ? second : first;                                         \
        }                                                                                        \
        template <class R>                                                                       \
        static std::string text(Kernel& kernel, const std::string& a, const std::string& b)      \
        {                                                                                        \
            return kernel.choice<R>(#name "_of", "b " #symbol " a ? b : a") + "(" + a + ", " + b + ")"; \
        }                                                                                        \
    };
CLETE_EXTREME(min, <)
CLETE_EXTREME(max, >)

struct abs_of {
    template <class A> struct Result { typedef CLETE_TYPEOF(+any<A>()) type; };
    template <class R, class A> static R apply(const A& a) { return R(a) > R() ? R(a) : R() - R(a); }
    template <class R> static std::string text(Kernel& kernel, const std::string& a)
    {
        return kernel.cast<R>((std::numeric_limits<R>::is_integer ? "abs(" : "fabs(") + kernel.cast<R>(a) + ")");
    }
};

// Converts to T, or with void leaves the type as it is.
template <class T> struct Cast {
    template <class A> struct Result : If<Same<T, void>::value, A, T> {};
    template <class R, class A> static R apply(const A& a) { return R(a); }
    template <class R> static std::string text(Kernel& kernel, const std::string& a)
    {
        return kernel.cast<R>(a);
    }
};

} // namespace ops

// ---- What programs write ----

namespace operators {

#define CLETE_UNARY(function, Op)                                                                \
    template <class A> inline typename MakeUnary<ops::Op, A>::type function(const A& a)          \
    {                                                                                            \
        return MakeUnary<ops::Op, A>::make(a);                                                   \
    }
#define CLETE_BINARY(function, Op)                                                               \
    template <class A, class B>                                                                  \
    inline typename MakeBinary<ops::Op, A, B>::type function(const A& a, const B& b)             \
    {                                                                                            \
        return MakeBinary<ops::Op, A, B>::make(a, b);                                            \
    }

// Assignments are static, since files that choose different modes must not share an instance.
#define CLETE_COMPOUND(Op, symbol, compound)                                                     \
    template <class A, class B>                                                                  \
    static inline typename Assignable<A, typename A::clete_leaf, B>::type                        \
    operator compound(A& target, const B& b)                                                     \
    {                                                                                            \
        evaluate(Operand<A>::node(target), MakeBinary<ops::Op, A, B>::make(target, b).root());   \
        return target;                                                                           \
    }

#define CLETE_OPERATOR(Op, symbol, compound) CLETE_BINARY(operator symbol, Op)
#define CLETE_FUNCTION(name) CLETE_UNARY(name, name##_of)
CLETE_EACH_ARITHMETIC(CLETE_OPERATOR)
CLETE_EACH_ARITHMETIC(CLETE_COMPOUND)
CLETE_EACH_COMPARISON(CLETE_OPERATOR)
CLETE_BINARY(operator&&, And)
CLETE_BINARY(operator||, Or)
CLETE_UNARY(operator!, Not)
CLETE_UNARY(operator+, Plus)
CLETE_UNARY(operator-, Minus)
CLETE_UNARY(operator~, Complement)
CLETE_EACH_MATHS1(CLETE_FUNCTION)
CLETE_BINARY(pow, pow_of)
CLETE_BINARY(fmod, fmod_of)
CLETE_BINARY(atan2, atan2_of)
CLETE_BINARY(ldexp, ldexp_of)
CLETE_UNARY(abs, abs_of)
CLETE_BINARY(min, min_of)
CLETE_BINARY(max, max_of)

// For two operands of one type, std::min and std::max would be the better match.
#define CLETE_ALIKE(function, ...)                                                               \
    inline typename MakeBinary<ops::function##_of, __VA_ARGS__, __VA_ARGS__>::type               \
    function(const __VA_ARGS__& a, const __VA_ARGS__& b)                                         \
    {                                                                                            \
        return MakeBinary<ops::function##_of, __VA_ARGS__, __VA_ARGS__>::make(a, b);             \
    }
template <class E> CLETE_ALIKE(min, Expression<E>)
template <class E> CLETE_ALIKE(max, Expression<E>)
template <class T, class A> CLETE_ALIKE(min, clvector<T, A>)
template <class T, class A> CLETE_ALIKE(max, clvector<T, A>)
template <class T, std::size_t D> CLETE_ALIKE(min, clmulti_array<T, D>)
template <class T, std::size_t D> CLETE_ALIKE(max, clmulti_array<T, D>)

CLETE_UNARY(PETE_identity, Cast<void>)

template <class T, class A>
inline typename MakeUnary<ops::Cast<typename Lanes<T>::type>, A>::type peteCast(const T&, const A& a)
{
    return MakeUnary<ops::Cast<typename Lanes<T>::type>, A>::make(a);
}

template <class C, class A, class B>
inline typename MakeWhere<C, A, B>::type where(const C& condition, const A& a, const B& b)
{
    typedef MakeWhere<C, A, B> Make;
    return typename Make::type(
        typename Make::Node(Operand<C>::node(condition), Operand<A>::node(a), Operand<B>::node(b)));
}

template <class A, class B>
static inline typename Assignable<A, typename A::clete_leaf, B>::type assign(A& target, const B& b)
{
    evaluate(Operand<A>::node(target), Operand<B>::node(b));
    return target;
}

} // namespace operators

} // namespace clete

#pragma pop_macro("max")
#pragma pop_macro("min")

// The functions can also be called as ::sqrt(x).
#define CLETE_EXPORT(name) using clete::operators::name;
CLETE_EACH_MATHS1(CLETE_EXPORT)
CLETE_EXPORT(pow)
CLETE_EXPORT(fmod)
CLETE_EXPORT(atan2)
CLETE_EXPORT(ldexp)

#endif
