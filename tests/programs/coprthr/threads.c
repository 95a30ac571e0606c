/* Every call of coprthr_thread.h. The second argument is how many threads must run at once. */
#include "support.h"
#include <signal.h>

/* A block of words. Two hold the mutex's address and two the condition's, as 64-bit integers. */
#define WORDS enum { MUTEX = 0, CONDITION = 2, STARTED = 4, COUNT, GO, SLOTS, ALL = SLOTS + 256 }
WORDS;
#define EXPANDED_SOURCE(...) SOURCE(__VA_ARGS__)

static char source[] = EXPANDED_SOURCE(
    WORDS;
    static void* object(int* words, int at) { return (void*)(size_t)*(ulong*)(words + at); }

    __kernel void number(void* argument) { ((int*)argument)[SLOTS + coprthr_get_thread_index()] += get_local_id(0) + 1; }
    void* unmarked(int* words) { words[COUNT] = words[GO] + 1; return 0; }
    void no_arguments(void) {}
    void two_arguments(int* words, int more) {}

    /* Each waits for the one after it, so no order of taking turns will do. */
    void relay(int* words) {
        int me = get_global_id(0);
        if (me + 1 < get_global_size(0)) while (!words[SLOTS + me + 1]);
        words[SLOTS + me] = words[SLOTS + me + 1] + 1;
    }
    void relay_in_a_group(int* words) {
        __local int board[256];
        int me = get_local_id(0), size = get_local_size(0) - 1;
        if (me == size) return;
        board[me] = 0;
        for (int round = 1; round <= 3; round++) {
            barrier(CLK_LOCAL_MEM_FENCE);
            if (me + 1 < size) while (board[me + 1] != round);
            board[me] = round;
            barrier(CLK_LOCAL_MEM_FENCE);
            words[SLOTS + me] += board[0];
        }
    }
    void count(int* words) {
        words[STARTED] = 1;
        for (int round = 0; round < 20; round++) {
            coprthr_mutex_lock(object(words, MUTEX));
            words[COUNT] += words[GO];
            coprthr_mutex_unlock(object(words, MUTEX));
        }
    }
    /* The host makes COUNT odd, and this makes it even. */
    void answer(int* words) {
        coprthr_mutex_lock(object(words, MUTEX));
        for (int round = 0; round < 5; round++) {
            while (words[COUNT] % 2 == 0) coprthr_wait(object(words, CONDITION), object(words, MUTEX));
            words[COUNT]++;
            coprthr_signal(object(words, CONDITION));
        }
        coprthr_mutex_unlock(object(words, MUTEX));
    });

static int dd, many;
static coprthr_program_t program;
static coprthr_attr_t attr;
static coprthr_mutex_t mutex;
static coprthr_cond_t condition;

static coprthr_mem_t fresh_words(void)
{
    coprthr_mem_t words = zeros(dd, ALL * sizeof(int));
    uint64_t addresses[2];
    addresses[0] = (uintptr_t)coprthr_memptr((coprthr_mem_t)mutex, 0);
    addresses[1] = (uintptr_t)coprthr_memptr((coprthr_mem_t)condition, 0);
    CHECK(coprthr_dwrite(dd, words, 0, addresses, sizeof addresses, COPRTHR_E_WAIT));
    return words;
}

static coprthr_td_t start(unsigned count, const char* name, coprthr_mem_t words)
{
    coprthr_t thread;
    CHECK(coprthr_ncreate(count, &thread, &attr, coprthr_getsym(program, name), &words) == 0);
    return thread;
}

static void set_up(void)
{
    coprthr_mutex_attr_t mutex_attr;
    coprthr_cond_attr_t cond_attr;
    coprthr_t thread;

    CHECK(coprthr_attr_init(NULL) == EFAULT && coprthr_attr_init(&attr) == 0);
    CHECK(coprthr_create(&thread, &attr, coprthr_getsym(program, "no_arguments"), NULL) == EINVAL);
    CHECK(coprthr_attr_setdevice(&attr, 99) == EINVAL && coprthr_attr_setdevice(&attr, dd) == 0);
    CHECK(coprthr_attr_setdetachstate(&attr, COPRTHR_CREATE_JOINABLE) == 0);
    CHECK(coprthr_attr_setdetachstate(&attr, 99) == EINVAL && coprthr_attr_setinit(&attr, 99) == EINVAL);

    CHECK(coprthr_mutex_attr_init(&mutex_attr) == 0 && coprthr_mutex_init(&mutex, &mutex_attr) == EINVAL);
    CHECK(coprthr_mutex_attr_setdevice(&mutex_attr, dd) == 0 && coprthr_mutex_init(&mutex, &mutex_attr) == 0);
    CHECK(coprthr_mutex_attr_destroy(&mutex_attr) == 0 && coprthr_mutex_attr_destroy(&mutex_attr) == EINVAL);
    CHECK(coprthr_cond_attr_init(&cond_attr) == 0 && coprthr_cond_attr_setdevice(&cond_attr, dd) == 0);
    CHECK(coprthr_cond_init(&condition, &cond_attr) == 0 && coprthr_cond_attr_destroy(&cond_attr) == 0);
}

static void create_and_join(void)
{
    coprthr_mem_t words = fresh_words();
    coprthr_t thread;
    int go = 41, i;
    void* value = &go;

    /* A thread starts after what the stream holds. */
    coprthr_dwrite(dd, words, 4 * GO, &go, 4, COPRTHR_E_NOWAIT);
    CHECK(coprthr_create(&thread, &attr, coprthr_getsym(program, "unmarked"), &words) == 0);
    CHECK(coprthr_join(thread, &value) == 0 && value == NULL && peek(dd, words, COUNT) == 42);
    CHECK(coprthr_join(thread, NULL) == EINVAL && coprthr_kill(thread, 0) == ESRCH);
    CHECK(coprthr_create(&thread, &attr, coprthr_getsym(program, "no_arguments"), NULL) == 0);
    CHECK(coprthr_join(thread, NULL) == 0);
    CHECK(coprthr_create(&thread, &attr, coprthr_getsym(program, "two_arguments"), &words) == EINVAL);
    CHECK(coprthr_create(NULL, &attr, coprthr_getsym(program, "number"), &words) == EFAULT);
    CHECK(coprthr_ncreate(0, &thread, &attr, coprthr_getsym(program, "number"), &words) == EINVAL);
    CHECK(coprthr_ncreate(1u << 20, &thread, &attr, coprthr_getsym(program, "relay"), &words) == EAGAIN);

    CHECK(coprthr_join(start(21, "number", words), NULL) == 0);
    for (i = 0; i < 22; i++)
        CHECK(peek(dd, words, SLOTS + i) == (i < 21 ? i + 1 : 0));
}

static void threads_run_at_the_same_time(void)
{
    coprthr_mem_t words = fresh_words();
    int i;

    CHECK(coprthr_join(start(many, "relay", words), NULL) == 0 && peek(dd, words, SLOTS) == many);
    words = fresh_words();
    CHECK(coprthr_join(start(many, "relay_in_a_group", words), NULL) == 0);
    for (i = 0; i < many; i++)
        CHECK(peek(dd, words, SLOTS + i) == (i < many - 1 ? 6 : 0));
}

static void the_host_shares_a_mutex(void)
{
    coprthr_mem_t words = fresh_words();
    coprthr_t first, second;
    int round;

    CHECK(coprthr_mutex_unlock(&mutex) == EPERM && coprthr_mutex_lock(&mutex) == 0);
    CHECK(coprthr_mutex_destroy(&mutex) == EBUSY);
    poke(dd, words, GO, 1000);
    first = start(many - 1, "count", words), second = start(1, "count", words);
    await(dd, words, STARTED, 1);
    usleep(20000);
    CHECK(peek(dd, words, COUNT) == 0 && coprthr_kill(first, 0) == 0);
    CHECK(coprthr_kill(first, SIGKILL) == ENOTSUP && coprthr_kill(first, SIGINT) == EINVAL);
    poke(dd, words, GO, 1);
    for (round = 0; round < 20; round++) {
        poke(dd, words, COUNT, peek(dd, words, COUNT) + 1);
        CHECK(coprthr_mutex_unlock(&mutex) == 0);
        usleep(200);
        CHECK(coprthr_mutex_lock(&mutex) == 0);
    }
    CHECK(coprthr_mutex_unlock(&mutex) == 0);
    CHECK(coprthr_join(second, NULL) == 0 && coprthr_join(first, NULL) == 0);
    CHECK(peek(dd, words, COUNT) == 20 * (many + 1));
}

static void the_host_shares_a_condition(void)
{
    coprthr_mem_t words = fresh_words();
    coprthr_t thread = start(1, "answer", words);
    int round;

    CHECK(coprthr_mutex_lock((coprthr_mutex_t*)&condition) == EINVAL && coprthr_mutex_lock(&mutex) == 0);
    for (round = 0; round < 5; round++) {
        poke(dd, words, COUNT, 2 * round + 1);
        CHECK(coprthr_signal(&condition) == 0);
        while (peek(dd, words, COUNT) % 2)
            CHECK(coprthr_wait(&condition, &mutex) == 0);
    }
    CHECK(coprthr_mutex_unlock(&mutex) == 0 && coprthr_join(thread, NULL) == 0);
    CHECK(peek(dd, words, COUNT) == 10 && coprthr_wait(&condition, &mutex) == EPERM);
}

static void suspended_and_detached_threads(void)
{
    coprthr_mem_t words = fresh_words();
    coprthr_t thread;

    CHECK(coprthr_attr_setinit(&attr, COPRTHR_A_CREATE_SUSPEND) == 0);
    thread = start(1, "unmarked", words);
    CHECK(coprthr_kill(thread, SIGKILL) == 0 && coprthr_join(thread, NULL) == 0);
    thread = start(1, "unmarked", words);
    usleep(20000);
    CHECK(peek(dd, words, COUNT) == 0);
    FAILS(coprthr_drealloc(dd, words, 1 << 16, 0), NULL, EBUSY);
    CHECK(coprthr_kill(thread, SIGCONT) == 0 && coprthr_join(thread, NULL) == 0);
    CHECK(coprthr_drealloc(dd, words, 1 << 16, 0) == words);
    CHECK(peek(dd, words, COUNT) == 1);

    CHECK(coprthr_attr_setdetachstate(&attr, COPRTHR_A_CREATE_DETACHED) == 0);
    thread = start(1, "number", words);
    CHECK(coprthr_attr_setinitstate(&attr, COPRTHR_A_CREATE_EXECUTE) == 0 && coprthr_attr_destroy(&attr) == 0);
    CHECK(coprthr_join(thread, NULL) == EINVAL && coprthr_kill(thread, SIGCONT) == 0);
    while (coprthr_kill(thread, 0) != ESRCH)
        usleep(1000);
    CHECK(peek(dd, words, SLOTS) == 1);
}

int main(int argc, char** argv)
{
    CHECK(argc == 3 && (many = atoi(argv[2])) > 1 && many < 256);
    CHECK((dd = coprthr_dopen(device_named(argv[1]), COPRTHR_O_THREAD)) == 0);
    CHECK((program = coprthr_dcompile(dd, source, sizeof source, NULL, NULL)));
    set_up();
    create_and_join();
    threads_run_at_the_same_time();
    the_host_shares_a_mutex();
    the_host_shares_a_condition();
    suspended_and_detached_threads();
    CHECK(coprthr_cond_destroy(&condition) == 0 && coprthr_signal(&condition) == EINVAL);
    CHECK(coprthr_mutex_destroy(&mutex) == 0 && coprthr_dclose(dd) == 0);
    return PASSED();
}
