/* For the test programs, in C and C++. It includes nothing, so that they lean on the SDK's
 * headers as old programs do. */
#define CHECK(condition)                                                    \
    do {                                                                    \
        if (!(condition)) {                                                 \
            printf("%s:%d: failed: %s\n", __FILE__, __LINE__, #condition);  \
            exit(1);                                                        \
        }                                                                   \
    } while (0)

#define PASSED() (puts("passed"), 0)
