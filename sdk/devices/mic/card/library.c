
/* What the C back end leaves to the device. It follows each program's own code. */
int sched_yield(void);
long clock(void);
long double cbrtl(long double);

u32 __coprthr_cas32(void *at, u32 old, u32 replacement) { return __sync_val_compare_and_swap((u32 *)at, old, replacement); }
u64 __coprthr_cas64(void *at, u64 old, u64 replacement) { return __sync_val_compare_and_swap((u64 *)at, old, replacement); }

/* The card has no fence instruction, and any locked one serves. */
void __coprthr_fence(void) { volatile u32 word = 0; __sync_fetch_and_add(&word, 0); }
void __coprthr_pause(void) { sched_yield(); }

/* The agent asks each thread that has run groups. */
static __thread int has_trapped;
void __coprthr_trap(void) { has_trapped = 1; }
int coprthr_take_trap(void) { int was = has_trapped; has_trapped = 0; return was; }

u64 __coprthr_cycles(void) { return (u64)clock(); }

/* The agent's sinks start with the function that prints. */
int __coprthr_printf(void *sink, const char *format, const u64 *cells, uintptr_t count) {
  return (*(int (**)(void *, const char *, const u64 *, uintptr_t))sink)(sink, format, cells, count);
}

/* glibc's is less accurate than OpenCL asks. */
double cbrt(double x) { return (double)cbrtl(x); }
