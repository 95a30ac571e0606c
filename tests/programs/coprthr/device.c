/* Every device call, on the CPU. With an argument, it only tries the lock that its parent holds. */
#include "support.h"
#include <coprthr_dev.h>

/* Pointers in a buffer, a system header, and a mutex that is a pthread mutex. */
static char source[] = "#include <pthread.h>\n" SOURCE(
    typedef struct { pthread_mutex_t* mutex; int* total; } job_t;
    void add(job_t* job, int step) {
        pthread_mutex_lock(job->mutex);
        *job->total += step;
        coprthr_mutex_unlock(job->mutex);
    });

static coprthr_dev_t dev;

static void memory_and_kernels(void)
{
    struct { void *mutex, *total; } job;
    int words[4] = {1, 2, 3, 4}, step = 5;
    coprthr_mem_t block = coprthr_devmemalloc(dev, NULL, 4, sizeof(int), COPRTHR_DEVMEM_TYPE_BUFFER);
    coprthr_mem_t shared = coprthr_devmemalloc(dev, NULL, 1, sizeof job, COPRTHR_DEVMEM_TYPE_BUFFER);
    coprthr_mem_t mutex = coprthr_devmemalloc(dev, NULL, 1, 0, COPRTHR_DEVMEM_TYPE_MUTEX);
    coprthr_program_t program = coprthr_devcompile(dev, source, sizeof source, NULL, NULL);
    void* args[] = {&shared, &step};

    FAILS(coprthr_devmemalloc(dev, NULL, 1, 4, 0), NULL, ENOTSUP);
    FAILS(coprthr_devmemalloc(dev, NULL, 1, 4, COPRTHR_DEVMEM_TYPE_FIFO), NULL, ENOTSUP);
    FAILS(coprthr_devmemalloc(dev, NULL, (size_t)-1 / 2 + 2, 2, COPRTHR_DEVMEM_TYPE_BUFFER), NULL, ENOMEM);
    CHECK(coprthr_memsize(block) == 16 && coprthr_memsize(mutex) == sizeof(pthread_mutex_t));
    CHECK(coprthr_devwrite(dev, block, 4, words, 12, 0) == 12);
    CHECK(coprthr_devcopy(dev, block, 12, block, 0, 4, 0) == 4);
    FAILS(coprthr_devwrite(dev, block, 8, words, 12, 0), 0, EINVAL);

    job.mutex = coprthr_memptr(mutex, 0), job.total = (int*)coprthr_memptr(block, 0) + 1;
    CHECK(coprthr_devwrite(dev, shared, 0, &job, sizeof job, 0) == sizeof job);
    CHECK(program && coprthr_devlink(dev, program, 0) == program);
    CHECK(coprthr_devexec(dev, 30, (coprthr_kernel_t)coprthr_getsym(program, "add"), 2, args) == 0);
    /* More than can run at once, which is fine for threads that only take turns at a mutex. */
    CHECK(coprthr_devexec(dev, 9970, NULL, (coprthr_kernel_t)coprthr_getsym(program, "add"), 2, args) == 0);
    CHECK(coprthr_devexec(dev, -1, (coprthr_kernel_t)coprthr_getsym(program, "add"), 2, args) == EINVAL);
    CHECK(coprthr_devread(dev, block, 0, words, 8, 0) == 8 && words[0] == 3 && words[1] == 50001);
    coprthr_devmemfree(dev, block), coprthr_devmemfree(dev, shared), coprthr_devmemfree(dev, mutex);
    FAILS(coprthr_memsize(block), 0, EINVAL);
    FAILS(coprthr_memptr((coprthr_mem_t)program, 0), NULL, EINVAL);
}

static volatile int has_waited;

static void* stranger(void* waits)
{
    FAILS(coprthr_devlock(dev, COPRTHR_DEVLOCK_NOWAIT), EAGAIN, EAGAIN);
    FAILS(coprthr_devunlock(dev, 0), EACCES, EACCES);
    FAILS(coprthr_dopen(COPRTHR_DEVICE_CPU, COPRTHR_O_EXCLUSIVE | COPRTHR_O_NONBLOCK), -1, EAGAIN);
    if (waits) {
        has_waited = 1;
        CHECK(coprthr_devlock(dev, 0) == 0 && has_waited == 2 && coprthr_devunlock(dev, 0) == 0);
    }
    return NULL;
}

static void locks(void)
{
    pthread_t other;
    int dd;

    FAILS(coprthr_devunlock(dev, 0), EPERM, EPERM);
    FAILS(coprthr_devlock(NULL, 0), EINVAL, EINVAL);
    CHECK(coprthr_devlock(dev, 64) == EINVAL && coprthr_devlock(dev, COPRTHR_DEVLOCK_NOWAIT) == 0);
    CHECK(coprthr_devlock(dev, 0) == EDEADLK && system("./device stranger") == 0);
    pthread_create(&other, NULL, stranger, &dev);
    while (!has_waited)
        usleep(1000);
    usleep(20000);
    has_waited = 2;
    CHECK(coprthr_devunlock(dev, 0) == 0 && pthread_join(other, NULL) == 0);

    dd = coprthr_dopen("cpu", COPRTHR_O_EXCLUSIVE);
    CHECK(dd == 0 && system("./device stranger") == 0);
    CHECK(coprthr_dclose(dd) == 0 && coprthr_devunlock(dev, 0) == EPERM);
}

static int survives(int unlock_flags, int lock_flags)
{
    coprthr_mem_t block;
    int is_alive;

    CHECK(coprthr_devlock(dev, 0) == 0);
    block = coprthr_devmemalloc(dev, NULL, 1, 8, COPRTHR_DEVMEM_TYPE_BUFFER);
    CHECK(coprthr_devunlock(dev, unlock_flags) == 0 && coprthr_devlock(dev, lock_flags) == 0);
    is_alive = coprthr_memsize(block) == 8;
    CHECK(coprthr_devunlock(dev, 0) == 0 && coprthr_memsize(block) == 0);
    return is_alive;
}

int main(int argc, char** argv)
{
    const int offered = COPRTHR_DEVSUP_F_RUNTIME | COPRTHR_DEVSUP_F_COMPILER | COPRTHR_DEVSUP_F_STREAM
                      | COPRTHR_DEVSUP_F_THREAD | COPRTHR_DEVSUP_F_MEM_BUFFER
                      | COPRTHR_DEVSUP_F_MEM_MUTEX | COPRTHR_DEVSUP_F_MEM_OFFSET;
    (void)argv;
    CHECK((dev = coprthr_getdev(COPRTHR_DEVICE_CPU, 0)));
    if (argc > 1)
        return stranger(NULL) != NULL;
#ifdef __x86_64__
    CHECK(coprthr_getdev(COPRTHR_ARCH_ID_X86_64, 0) == dev && coprthr_getdev(COPRTHR_DEVICE_X86_64, 0) == dev);
    FAILS(coprthr_getdev(COPRTHR_DEVICE_ARM32, 0), NULL, ENODEV);
#endif
    FAILS(coprthr_getdev(200, 0), NULL, ENODEV);
    CHECK(coprthr_devctl(dev, COPRTHR_CTL_TESTSUP) == offered && coprthr_devctl(dev, COPRTHR_DEVCTL_TESTSUP, 0) == offered);
    FAILS(coprthr_devctl(dev, 0), -1, EINVAL);
    memory_and_kernels();
    locks();
    CHECK(survives(COPRTHR_DEVUNLOCK_PERSIST, COPRTHR_DEVLOCK_NOINIT));
    CHECK(!survives(COPRTHR_DEVUNLOCK_PERSIST, 0) && !survives(0, COPRTHR_DEVLOCK_NOINIT));
    return PASSED();
}
