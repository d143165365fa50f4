/* What every wrapper does around the real call, and what happens when the process starts, forks and ends. */
#include "watch.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A shorter call, or pause between calls, has hardly waited for storage. It is not worth the system call that counts
 * storage reads. */
enum { LONG_NANOSECONDS = 100000 };

static __thread struct {
    bool in_watcher; /* a call that arrives meanwhile, from a signal handler, is only passed on */
    bool has_called;
    word last_end, storage_bytes;
} thread = {.last_end = -LONG_NANOSECONDS};

static void after_fork_in_child(void)
{
    restart_log();
    fork_generation++;
    unlock();
    thread.last_end = -LONG_NANOSECONDS;
}

static bool started;

static void start_once(void)
{
    read_settings();
    if (!settings.given)
        return;
    pthread_atfork(lock, unlock, after_fork_in_child);
    create_marker("started");
    note_loaded_libraries();
}

/* Every wrapper calls this too, since another library's constructor may use HDF5 before this one has run. */
__attribute__((constructor)) static void start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int saved_errno = errno;
    pthread_once(&once, start_once);
    __atomic_store_n(&started, true, __ATOMIC_RELEASE);
    errno = saved_errno;
}

__attribute__((destructor)) static void stop(void)
{
    if (settings.given)
        note_loaded_libraries();
}

/* AddressSanitizer refuses to start behind another preloaded library, in case that replaces malloc. This one does not. */
EXPORTED const char *__asan_default_options(void) { return "verify_asan_link_order=0"; }

/* Begins a wrapped call that was made from address. Returns the real function, or NULL if the program's library has
 * none. */
void *enter_wrapper(struct call *call, int slot, const char *name, void *address)
{
    *call = (struct call){.saved_errno = errno, .swap = -1};
    if (!__atomic_load_n(&started, __ATOMIC_ACQUIRE))
        start();
    call->from = find_caller(address);
    struct library *h5 = call->h5 = call->from.library;
    if (!h5)
        return NULL;
    void *real = __atomic_load_n(&h5->wrapped[slot], __ATOMIC_RELAXED);
    if (!real) {
        real = dlsym(h5->handle, name);
        __atomic_store_n(&h5->wrapped[slot], real, __ATOMIC_RELAXED);
    }
    call->watched = real && settings.given && h5->supported && !thread.in_watcher;
    thread.in_watcher |= call->watched;
    errno = call->saved_errno;
    return real;
}

/* Returns the bytes that this thread has read from storage since the last call of this function. */
static word new_storage_bytes(void)
{
    struct rusage usage;
    word before = thread.storage_bytes;
    if (getrusage(RUSAGE_THREAD, &usage) == 0)
        thread.storage_bytes = (word)usage.ru_inblock * 512;
    return thread.storage_bytes - before;
}

/* Directly precedes the real call. That may never return, if an error handler jumps out of it, so neither the lock nor
 * in_watcher stays set. */
void start_clock(struct call *call)
{
    if (!call->watched)
        return;
    call->began = now();
    if (call->began - thread.last_end > LONG_NANOSECONDS) {
        new_storage_bytes();
        lock();
        header()->threaded |= !thread.has_called && syscall(SYS_gettid) != getpid();
        unlock();
        thread.has_called = true;
        call->began = now();
    }
    __atomic_store_n(&header()->pending_since, call->began, __ATOMIC_RELAXED); /* the header exists by now */
    thread.in_watcher = false;
    errno = call->saved_errno;
}

/* Has the allocator sort the blocks that were just freed. glibc puts that off until the next large allocation, so after
 * a transfer of thousands of chunks it would count as the program's own time, although it depends on the layout. */
static void sort_freed_memory(void)
{
    enum { LARGE_BYTES = 4096 };
    void *volatile block = malloc(LARGE_BYTES);
    free(block);
}

/* Directly follows the real call. The call is counted in the header by count_once, at the latest in leave_wrapper. */
bool stop_clock(struct call *call, int kind, bool succeeded)
{
    if (!call->watched)
        return false;
    call->saved_errno = errno;
    thread.in_watcher = true;
    call->ended = now();
    if (duration(call) > LONG_NANOSECONDS) {
        if (kind == CALL_READ || kind == CALL_WRITE) {
            sort_freed_memory();
            call->ended = now();
        }
        call->storage_bytes = new_storage_bytes();
    }
    thread.last_end = call->ended;
    call->kind = succeeded ? kind : CALL_FAILED;
    call->uncounted = true;
    return succeeded;
}

/* Counts a call in the header, unless that has been done. It needs the lock, which a transfer takes anyway. */
void count_once(struct call *call)
{
    if (call->uncounted)
        count_call(call->kind, call->began, call->ended);
    call->uncounted = false;
}

/* Ends a wrapped call, and leaves errno and the error stack as the real call left them. */
void leave_wrapper(struct call *call)
{
    if (!call->watched)
        return;
    if (call->uncounted) {
        lock();
        count_once(call);
        unlock();
    }
    if (call->own_list > 0) {
        word errors = call->h5->H5Eget_current_stack();
        call->h5->H5Pclose(call->own_list);
        call->h5->H5Eset_current_stack(errors);
    }
    thread.in_watcher = false;
    errno = call->saved_errno;
}

/* Directly precedes a callback into the program, whose time is not the library's. The time so far is counted, and the
 * call itself only when it ends. */
void pause_call(struct call *call, int kind)
{
    stop_clock(call, kind, true);
    lock();
    count_once(call);
    header()->calls[kind].calls--;
    unlock();
    leave_wrapper(call);
}

/* Directly follows that callback. */
void resume_call(struct call *call)
{
    call->saved_errno = errno;
    thread.in_watcher = true;
    start_clock(call);
}
