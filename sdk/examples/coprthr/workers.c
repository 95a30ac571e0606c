/* Threads that stay on the device and take jobs from the host, through a mutex and two conditions.
 * The argument names the device: cpu (the default), e32 or mic. */
#include <coprthr.h>
#include <stdio.h>

#define WORKERS 8
#define JOBS 40

/* Both sides read this. Addresses are 64-bit integers, since a device's pointers may be narrower. */
#define DESK                                          \
    typedef struct {                                  \
        uint64_t mutex, has_job, has_room;            \
        int job; /* 0 for none, -1 for going home */  \
        int primes;                                   \
    } desk_t
DESK;

#define QUOTED(...) #__VA_ARGS__
#define TEXT(...) QUOTED(__VA_ARGS__)

static const char source[] = "#include <coprthr.h>\n#include <stdint.h>\n" TEXT(
    DESK;

    static int is_prime(int n) {
        for (int divisor = 2; divisor * divisor <= n; divisor++)
            if (n % divisor == 0) return 0;
        return n > 1;
    }

    void worker(desk_t* desk) {
        void *mutex = (void*)(size_t)desk->mutex, *has_job = (void*)(size_t)desk->has_job;
        coprthr_mutex_lock(mutex);
        while (desk->job >= 0) {
            int job = desk->job;
            if (job == 0) {
                coprthr_wait(has_job, mutex);
                continue;
            }
            desk->job = 0;
            coprthr_signal((void*)(size_t)desk->has_room);
            coprthr_mutex_unlock(mutex);
            int found = is_prime(job);
            coprthr_mutex_lock(mutex);
            desk->primes += found;
        }
        coprthr_signal(has_job);
        coprthr_mutex_unlock(mutex);
    });

static uint64_t address(void* object) { return (uintptr_t)coprthr_memptr((coprthr_mem_t)object, 0); }

int main(int argc, char** argv)
{
    int dd = coprthr_dopen(argc > 1 ? argv[1] : COPRTHR_DEVICE_CPU, COPRTHR_O_THREAD);
    if (dd < 0)
        return 1;
    coprthr_program_t program = coprthr_dcompile(dd, source, sizeof source, "", NULL);
    if (!program)
        return 1;

    coprthr_mutex_attr_t mutex_attr;
    coprthr_mutex_t mutex;
    coprthr_mutex_attr_init(&mutex_attr);
    coprthr_mutex_attr_setdevice(&mutex_attr, dd);
    coprthr_mutex_init(&mutex, &mutex_attr);
    coprthr_mutex_attr_destroy(&mutex_attr);

    coprthr_cond_attr_t cond_attr;
    coprthr_cond_t has_job, has_room;
    coprthr_cond_attr_init(&cond_attr);
    coprthr_cond_attr_setdevice(&cond_attr, dd);
    coprthr_cond_init(&has_job, &cond_attr);
    coprthr_cond_init(&has_room, &cond_attr);
    coprthr_cond_attr_destroy(&cond_attr);

    desk_t desk = {address(mutex), address(has_job), address(has_room), 0, 0};
    coprthr_mem_t shared = coprthr_dmalloc(dd, sizeof desk, 0);
    coprthr_dwrite(dd, shared, 0, &desk, sizeof desk, COPRTHR_E_WAIT);

    coprthr_attr_t attr;
    coprthr_t workers;
    coprthr_attr_init(&attr);
    coprthr_attr_setdevice(&attr, dd);
    if (coprthr_ncreate(WORKERS, &workers, &attr, coprthr_getsym(program, "worker"), &shared) != 0)
        return 1;
    coprthr_attr_destroy(&attr);

    coprthr_mutex_lock(&mutex);
    for (int number = 1; number <= JOBS + 1; number++) {
        while (coprthr_dread(dd, shared, 0, &desk, sizeof desk, COPRTHR_E_NOW) && desk.job != 0)
            coprthr_wait(&has_room, &mutex);
        desk.job = number <= JOBS ? number : -1;
        coprthr_dwrite(dd, shared, 0, &desk, sizeof desk, COPRTHR_E_NOW);
        coprthr_signal(&has_job);
    }
    coprthr_mutex_unlock(&mutex);
    coprthr_join(workers, NULL);
    coprthr_dread(dd, shared, 0, &desk, sizeof desk, COPRTHR_E_WAIT);

    coprthr_cond_destroy(&has_room);
    coprthr_cond_destroy(&has_job);
    coprthr_mutex_destroy(&mutex);
    coprthr_dfree(dd, shared);
    coprthr_dclose(dd);
    printf("%d workers found %d primes up to %d, which is %s.\n", WORKERS, desk.primes, JOBS,
           desk.primes == 12 ? "right" : "wrong");
    return desk.primes != 12;
}
