// What the atomic functions of OpenCL C 2.0 and later share.

#include "library.h"

// All memory is coherent, so the scope means nothing. Every order but relaxed is made sequential.
#define ORDERED(order, builtin, ...)                                                                         \
  (order == memory_order_relaxed ? builtin(__VA_ARGS__, __ATOMIC_RELAXED) : builtin(__VA_ARGS__, __ATOMIC_SEQ_CST))

#define WITHOUT_PARENTHESES(...) __VA_ARGS__
#define THREE_FORMS(R, name, parameters, arguments, ...)                                                     \
  BUILTIN R name##_explicit(WITHOUT_PARENTHESES parameters, memory_order order) { return __VA_ARGS__; }      \
  BUILTIN R name##_explicit(WITHOUT_PARENTHESES parameters, memory_order order, memory_scope scope) {        \
    return name##_explicit(WITHOUT_PARENTHESES arguments, order);                                            \
  }                                                                                                          \
  BUILTIN R name parameters { return name##_explicit(WITHOUT_PARENTHESES arguments, memory_order_seq_cst); }

#define PLAIN(SPACE, I) (volatile SPACE I *)p

// I is the integer that holds a T's bits.
#define LOAD_AND_STORE(SPACE, T, I)                                                                          \
  THREE_FORMS(T, atomic_load, (volatile SPACE atomic_##T *p), (p), as_##T((I)ORDERED(order, __atomic_load_n, PLAIN(SPACE, I)))) \
  THREE_FORMS(void, atomic_store, (volatile SPACE atomic_##T *p, T value), (p, value),                       \
              ORDERED(order, __atomic_store_n, PLAIN(SPACE, I), as_##I(value)))                              \
  THREE_FORMS(T, atomic_exchange, (volatile SPACE atomic_##T *p, T value), (p, value),                       \
              as_##T((I)ORDERED(order, __atomic_exchange_n, PLAIN(SPACE, I), as_##I(value))))

#define FETCH(SPACE, T, OPERAND, operation)                                                                  \
  THREE_FORMS(T, atomic_fetch_##operation, (volatile SPACE atomic_##T *p, OPERAND value), (p, value),        \
              ORDERED(order, __atomic_fetch_##operation, PLAIN(SPACE, T), value))
