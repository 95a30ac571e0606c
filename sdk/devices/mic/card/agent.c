/* Runs on the card for as long as the host keeps standard input open. src/protocol.rs describes
 * the messages. The main thread serves them in order, and never waits for a kernel. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef uint64_t u64;

enum { VERSION = 1, BLOCK_ALIGN = 128, STACK_BYTES = 1 << 20 };
enum { ALLOCATE = 1, FREE, WRITE, READ, COPY, FILL, LOAD, UNLOAD, LAUNCH, READ_STRING, PRINTED };
enum { DONE, FAILED, PRINT };

typedef struct { u64 kind, id, words[9], bytes; } Request;
typedef struct { u64 kind, id, value, bytes; } Message;
typedef struct { u64 address, row_pitch, slice_pitch; } Place;
typedef struct { u64 first[3], count; } GroupRow;
typedef struct {
    u64 work_dim, global_size[3], global_offset[3], local_size[3], group_count[3];
    u64 private_offset, item_slots;
    void* printf_sink;
} Launch;

typedef struct Job {
    int (*print)(struct Job*, const char*, const u64*, size_t);
    void (*entry)(void*, Launch*, GroupRow*, void*);
    u64 id, groups, next_group, piece, threads, seated, finished, scratch_bytes;
    int (*take_trap)(void); /* A binary may lack it. */
    int is_all_at_once, has_trapped;
    Launch launch;
    char *args, *scratch;
    struct Job* next;
} Job;

static FILE *input, *output;
static pthread_mutex_t output_lock = PTHREAD_MUTEX_INITIALIZER, print_lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t printed;

/* Jobs that still have seats. There is always an idle worker for each seat. */
static pthread_mutex_t pool_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_seats = PTHREAD_COND_INITIALIZER;
static Job* open_jobs;
static u64 spare_workers;

static void* at(u64 address) { return (void*)(uintptr_t)address; }
static u64 least(u64 x, u64 y) { return x < y ? x : y; }

static void send_message(u64 kind, u64 id, u64 value, const void* payload, u64 bytes)
{
    Message message = {kind, id, value, bytes};
    pthread_mutex_lock(&output_lock);
    fwrite(&message, sizeof message, 1, output);
    fwrite(bytes ? payload : "", 1, bytes, output);
    if (fflush(output))
        _exit(1);
    pthread_mutex_unlock(&output_lock);
}

static void succeed(u64 id, u64 value) { send_message(DONE, id, value, NULL, 0); }
static void fail(u64 id, const char* reason) { send_message(FAILED, id, 0, reason, strlen(reason)); }

static void* allocate(u64 bytes)
{
    void* block;
    return posix_memalign(&block, BLOCK_ALIGN, bytes ? bytes : 1) ? NULL : block;
}

/* Kernels may be polling a word, which must change in one piece. */
static void move(void* to, const void* from, u64 bytes)
{
    u64 word;
    if (bytes > 256 || ((uintptr_t)to | (uintptr_t)from | bytes) % 4) {
        memmove(to, from, bytes);
        return;
    }
    for (word = 0; word < bytes / 4; word++)
        ((volatile uint32_t*)to)[word] = ((const volatile uint32_t*)from)[word];
}

static char* row_of(const u64* words, u64 row, u64 rows)
{
    Place place = {words[0], words[1], words[2]};
    return at(place.address + row % rows * place.row_pitch + row / rows * place.slice_pitch);
}

/* Between `count` bytes and the part of a box that starts at its byte number `start`. */
static void transfer(const Request* request, char* bytes, u64 count)
{
    u64 width = request->words[3], rows = request->words[4], start = request->words[5], run;
    for (; count; count -= run, start += run, bytes += run) {
        char* place = row_of(request->words, start / width, rows) + start % width;
        run = least(count, width - start % width);
        move(request->kind == WRITE ? place : bytes, request->kind == WRITE ? bytes : place, run);
    }
}

static void copy_or_fill(const Request* request, const char* pattern)
{
    u64 width = request->words[3], rows = request->words[4], row, done;
    for (row = 0; row < rows * request->words[5]; row++) {
        char* to = row_of(request->words, row, rows);
        if (request->kind == COPY)
            move(to, row_of(request->words + 6, row, rows), width);
        else if (request->bytes == 1)
            memset(to, *pattern, width);
        else
            for (done = 0; done < width; done += request->bytes)
                memcpy(to + done, pattern, request->bytes);
    }
}

static void load(const Request* request, const char* image)
{
    const char* folder = getenv("TMPDIR");
    char path[4096];
    void* library = NULL;
    const char* reason = NULL;
    int file;

    /* The loader knows libraries by name, so the id keeps each one's apart. */
    snprintf(path, sizeof path, "%s/coprthr.%llu.XXXXXX", folder && *folder ? folder : "/tmp",
             (unsigned long long)request->id);
    if ((file = mkstemp(path)) < 0 || write(file, image, request->bytes) != (ssize_t)request->bytes)
        reason = "cannot write the kernels to the card's temporary folder";
    else if (!(library = dlopen(path, RTLD_NOW)))
        reason = dlerror();
    if (file >= 0)
        close(file), unlink(path);
    if (reason)
        fail(request->id, reason);
    else
        succeed(request->id, (uintptr_t)library);
}

/* The host formats, and may ask for strings before it says that it has printed. */
static int print(Job* job, const char* format, const u64* cells, size_t count)
{
    pthread_mutex_lock(&print_lock);
    send_message(PRINT, job->id, (uintptr_t)format, cells, 8 * count);
    while (sem_wait(&printed) && errno == EINTR)
        continue;
    pthread_mutex_unlock(&print_lock);
    return 0;
}

static void run_groups(Job* job, u64 first, u64 end, void* scratch)
{
    const u64* counts = job->launch.group_count;
    while (first < end) {
        GroupRow row = {{first % counts[0], first / counts[0] % counts[1], first / counts[0] / counts[1]},
                        least(end - first, counts[0] - first % counts[0])};
        job->entry(job->args, &job->launch, &row, scratch);
        first += row.count;
    }
}

static void free_job(Job* job)
{
    if (job)
        free(job->args), free(job->scratch), free(job);
}

static void* work(void* unused)
{
    for (;;) {
        Job* job;
        u64 seat, first;
        int is_last;
        char* scratch;

        pthread_mutex_lock(&pool_lock);
        while (!open_jobs)
            pthread_cond_wait(&has_seats, &pool_lock);
        job = open_jobs;
        seat = job->seated++;
        if (job->seated == job->threads)
            open_jobs = job->next;
        pthread_mutex_unlock(&pool_lock);

        scratch = job->scratch + seat * job->scratch_bytes;
        if (job->is_all_at_once)
            run_groups(job, seat, seat + 1, scratch);
        else
            while ((first = __sync_fetch_and_add(&job->next_group, job->piece)) < job->groups)
                run_groups(job, first, least(first + job->piece, job->groups), scratch);

        pthread_mutex_lock(&pool_lock);
        job->has_trapped |= job->take_trap && job->take_trap();
        spare_workers++;
        is_last = ++job->finished == job->threads;
        pthread_mutex_unlock(&pool_lock);
        if (is_last) {
            fflush(stdout);
            if (job->has_trapped)
                fail(job->id, "the kernel called __builtin_trap()");
            else
                succeed(job->id, 0);
            free_job(job);
        }
    }
    return unused;
}

/* No seat is offered unless all can be taken, since the threads may wait for each other. */
static int offer(Job* job)
{
    pthread_attr_t attributes;
    pthread_t worker;
    int has_room;

    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_mutex_lock(&pool_lock);
    while (spare_workers < job->threads && !pthread_create(&worker, &attributes, work, NULL))
        spare_workers++;
    if ((has_room = spare_workers >= job->threads)) {
        spare_workers -= job->threads;
        job->next = open_jobs;
        open_jobs = job;
        pthread_cond_broadcast(&has_seats);
    }
    pthread_mutex_unlock(&pool_lock);
    pthread_attr_destroy(&attributes);
    return has_room;
}

static void launch(const Request* request, const char* payload)
{
    Job* job = calloc(1, sizeof *job);
    const char* reason = "the card has no memory for the work-groups; use smaller ones";
    char name[40];

    if (job) {
        snprintf(name, sizeof name, "coprthr_kernel_%llu", (unsigned long long)request->words[1]);
        *(void**)&job->entry = dlsym(at(request->words[0]), name);
        *(void**)&job->take_trap = dlsym(at(request->words[0]), "coprthr_take_trap");
        memcpy(&job->launch, payload, sizeof job->launch);
        job->launch.printf_sink = job;
        job->print = print;
        job->id = request->id;
        job->scratch_bytes = request->words[2];
        job->is_all_at_once = request->words[3] != 0;
        job->groups = job->launch.group_count[0] * job->launch.group_count[1] * job->launch.group_count[2];
        job->threads = job->is_all_at_once ? job->groups : least(job->groups, sysconf(_SC_NPROCESSORS_ONLN));
        job->piece = job->groups / job->threads / 8 + 1;
        job->args = allocate(request->bytes - sizeof job->launch);
        job->scratch = allocate(job->threads * job->scratch_bytes);
    }
    if (job && job->args && job->scratch) {
        memcpy(job->args, payload + sizeof job->launch, request->bytes - sizeof job->launch);
        if (job->entry && offer(job))
            return;
        reason = job->entry ? "the card cannot start that many threads" : "the binary lacks the kernel";
    }
    fail(request->id, reason);
    free_job(job);
}

static void serve(const Request* request, char* payload)
{
    void* block = at(request->words[0]);
    switch (request->kind) {
    case ALLOCATE: succeed(request->id, (uintptr_t)allocate(request->words[0])); break;
    case FREE: free(block); break;
    case UNLOAD: dlclose(block); break;
    case PRINTED: sem_post(&printed); break;
    case LOAD: load(request, payload); break;
    case LAUNCH: launch(request, payload); break;
    case READ_STRING: send_message(DONE, request->id, 0, block, strlen(block)); break;
    case WRITE: transfer(request, payload, request->bytes), succeed(request->id, 0); break;
    case COPY:
    case FILL: copy_or_fill(request, payload), succeed(request->id, 0); break;
    case READ:
        if ((block = malloc(request->words[6]))) {
            transfer(request, block, request->words[6]);
            send_message(DONE, request->id, 0, block, request->words[6]);
        } else {
            fail(request->id, "the card is out of memory");
        }
        free(block);
        break;
    default: fail(request->id, "the agent does not know that request");
    }
}

int main(int argc, char** argv)
{
    Request request;
    char* payload;

    /* Nothing stays on the card, however this ends. */
    if (argc == 2)
        unlink(argv[0]), rmdir(argv[1]);
    /* Kernels in plain C may use the standard streams themselves. */
    input = fdopen(dup(0), "r");
    output = fdopen(dup(1), "w");
    if (!input || !output || dup2(open("/dev/null", O_RDONLY), 0) < 0 || dup2(2, 1) < 0)
        return 1;
    sem_init(&printed, 0, 0);
    fputs("\ncoprthr agent\n", output);
    succeed(0, VERSION);
    while (fread(&request, sizeof request, 1, input) && (payload = malloc(request.bytes + 1))
           && fread(payload, 1, request.bytes, input) == request.bytes) {
        serve(&request, payload);
        free(payload);
    }
    _exit(0);
}
