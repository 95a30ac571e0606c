/* What plain C has of the C library without an #include, on every device and with no headers
   installed. A line that ends with a name in a comment is read only by a program that uses the name,
   and has no other declaration of it. */

#define NULL ((void *)0)
#define EOF (-1)
#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1
#define SEEK_SET 0
#define SEEK_CUR 1
#define SEEK_END 2
#define offsetof(type, member) __builtin_offsetof(type, member)
#define INT8_MAX __INT8_MAX__
#define INT16_MAX __INT16_MAX__
#define INT32_MAX __INT32_MAX__
#define INT64_MAX __INT64_MAX__
#define INTPTR_MAX __INTPTR_MAX__
#define INT8_MIN (-INT8_MAX - 1)
#define INT16_MIN (-INT16_MAX - 1)
#define INT32_MIN (-INT32_MAX - 1)
#define INT64_MIN (-INT64_MAX - 1)
#define INTPTR_MIN (-INTPTR_MAX - 1)
#define UINT8_MAX __UINT8_MAX__
#define UINT16_MAX __UINT16_MAX__
#define UINT32_MAX __UINT32_MAX__
#define UINT64_MAX __UINT64_MAX__
#define UINTPTR_MAX __UINTPTR_MAX__
#define SIZE_MAX __SIZE_MAX__
#define INT8_C(x) x
#define INT16_C(x) x
#define INT32_C(x) x
#define INT64_C(x) x##L
#define UINT8_C(x) x
#define UINT16_C(x) x
#define UINT32_C(x) x##U
#define UINT64_C(x) x##UL

/* A kernel's long has 64 bits, whatever the library's has. */
#ifdef __coprthr_windows__
#define RAND_MAX 0x7fff
typedef int __coprthr_long;
#else
#define RAND_MAX 0x7fffffff
typedef __INTPTR_TYPE__ __coprthr_long;
#endif
#ifdef __FreeBSD__
#define __coprthr_stream(name) __asm__("__" name "p")
#else
#define __coprthr_stream(name)
#endif

typedef signed char int8_t; // int8_t
typedef short int16_t; // int16_t
typedef int int32_t; // int32_t
typedef long int64_t; // int64_t
typedef unsigned char uint8_t; // uint8_t
typedef unsigned short uint16_t; // uint16_t
typedef unsigned uint32_t; // uint32_t
typedef unsigned long uint64_t; // uint64_t
typedef signed char int_least8_t; // int_least8_t
typedef short int_least16_t; // int_least16_t
typedef int int_least32_t; // int_least32_t
typedef long int_least64_t; // int_least64_t
typedef unsigned char uint_least8_t; // uint_least8_t
typedef unsigned short uint_least16_t; // uint_least16_t
typedef unsigned uint_least32_t; // uint_least32_t
typedef unsigned long uint_least64_t; // uint_least64_t
typedef signed char int_fast8_t; // int_fast8_t
typedef __INTPTR_TYPE__ int_fast16_t; // int_fast16_t
typedef __INTPTR_TYPE__ int_fast32_t; // int_fast32_t
typedef long int_fast64_t; // int_fast64_t
typedef unsigned char uint_fast8_t; // uint_fast8_t
typedef __UINTPTR_TYPE__ uint_fast16_t; // uint_fast16_t
typedef __UINTPTR_TYPE__ uint_fast32_t; // uint_fast32_t
typedef unsigned long uint_fast64_t; // uint_fast64_t
typedef long intmax_t; // intmax_t
typedef unsigned long uintmax_t; // uintmax_t
typedef __INTPTR_TYPE__ ssize_t; // ssize_t

static inline long labs(long x) { return x < 0 ? -x : x; } // labs
static inline long long llabs(long long x) { return x < 0 ? -x : x; } // llabs
int atoi(const char *); // atoi
__coprthr_long atol(const char *); // atol
long long atoll(const char *); // atoll
double atof(const char *); // atof
long strtol(const char *, char **, int) __asm__("strtoll"); // strtol
long long strtoll(const char *, char **, int); // strtoll
unsigned long strtoul(const char *, char **, int) __asm__("strtoull"); // strtoul
unsigned long long strtoull(const char *, char **, int); // strtoull
float strtof(const char *, char **); // strtof
double strtod(const char *, char **); // strtod
void *malloc(size_t); // malloc
void *calloc(size_t, size_t); // calloc
void *realloc(void *, size_t); // realloc
void *aligned_alloc(size_t, size_t); // aligned_alloc
int posix_memalign(void **, size_t, size_t); // posix_memalign
void free(void *); // free
_Noreturn void abort(void); // abort
_Noreturn void exit(int); // exit
char *getenv(const char *); // getenv
int rand(void); // rand
int rand_r(unsigned *); // rand_r
void srand(unsigned); // srand
__coprthr_long random(void); // random
void srandom(unsigned); // srandom
double drand48(void); // drand48
double erand48(unsigned short *); // erand48
__coprthr_long lrand48(void); // lrand48
__coprthr_long nrand48(unsigned short *); // nrand48
void srand48(__coprthr_long); // srand48
void qsort(void *, size_t, size_t, int (*)(const void *, const void *)); // qsort
void *bsearch(const void *, const void *, size_t, size_t, int (*)(const void *, const void *)); // bsearch

static inline int puts(const char *text) { return printf("%s\n", text); } // puts
static inline int putchar(int letter) { printf("%c", letter); return letter; } // putchar
int sprintf(char *, const char *, ...); // sprintf
int snprintf(char *, size_t, const char *, ...); // snprintf
int sscanf(const char *, const char *, ...); // sscanf
typedef struct __coprthr_file FILE; // FILE
extern void *stdin __coprthr_stream("stdin"); // stdin
extern void *stdout __coprthr_stream("stdout"); // stdout
extern void *stderr __coprthr_stream("stderr"); // stderr
void *fopen(const char *, const char *); // fopen
int fclose(void *); // fclose
int fflush(void *); // fflush
int feof(void *); // feof
int fseek(void *, __coprthr_long, int); // fseek
__coprthr_long ftell(void *); // ftell
int fprintf(void *, const char *, ...); // fprintf
int fscanf(void *, const char *, ...); // fscanf
int fputs(const char *, void *); // fputs
int fputc(int, void *); // fputc
int fgetc(void *); // fgetc
char *fgets(char *, int, void *); // fgets
size_t fread(void *, size_t, size_t, void *); // fread
size_t fwrite(const void *, size_t, size_t, void *); // fwrite
void perror(const char *); // perror

static inline void *memcpy(void *to, const void *from, size_t n) { return __builtin_memcpy(to, from, n); } // memcpy
static inline void *memmove(void *to, const void *from, size_t n) { return __builtin_memmove(to, from, n); } // memmove
static inline void *memset(void *to, int byte, size_t n) { return __builtin_memset(to, byte, n); } // memset
int memcmp(const void *, const void *, size_t); // memcmp
size_t strlen(const char *); // strlen
int strcmp(const char *, const char *); // strcmp
int strncmp(const char *, const char *, size_t); // strncmp
char *strcpy(char *, const char *); // strcpy
char *strncpy(char *, const char *, size_t); // strncpy

long lrint(double); // lrint
long lrintf(float); // lrintf
long lround(double); // lround
long lroundf(float); // lroundf
double nearbyint(double); // nearbyint
float nearbyintf(float); // nearbyintf
double scalbn(double, int); // scalbn
float scalbnf(float, int); // scalbnf
float ldexpf(float, int); // ldexpf
float frexpf(float, int *); // frexpf
float modff(float, float *); // modff
int ilogbf(float); // ilogbf
