/* What every wrapped call does around the real one, and the life of the process. */
#include "watch.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A call or a pause that is shorter has hardly waited for storage, and is not worth a system call. */
enum { LONG_TIME = 100000 };

static __thread struct {
    bool in_watcher; /* a call that comes meanwhile, from a signal handler, is only passed on */
    bool introduced;
    word last_end, storage_bytes;
} thread = {.last_end = -LONG_TIME};

static void after_fork_in_child(void)
{
    restart_log();
    generation++;
    unlock();
    thread.last_end = -LONG_TIME;
}

static void start_once(void)
{
    read_settings();
    if (!settings.given)
        return;
    pthread_atfork(lock, unlock, after_fork_in_child);
    leave_mark("started");
    note_loaded_libraries();
}

/* Another library's constructor may make a call before this one has run. */
__attribute__((constructor)) static void start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int saved_errno = errno;
    pthread_once(&once, start_once);
    errno = saved_errno;
}

__attribute__((destructor)) static void stop(void)
{
    if (settings.given)
        note_loaded_libraries();
}

/* AddressSanitizer refuses to start behind another preloaded library, in case that replaces malloc. This one does not. */
EXPORTED const char *__asan_default_options(void) { return "verify_asan_link_order=0"; }

/* Returns the real function, or NULL if the program's library has none. */
void *enter(struct call *call, int slot, const char *name, void *address)
{
    *call = (struct call){.saved_errno = errno, .swap = -1};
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

static word new_storage_bytes(void)
{
    struct rusage usage;
    word before = thread.storage_bytes;
    if (getrusage(RUSAGE_THREAD, &usage) == 0)
        thread.storage_bytes = (word)usage.ru_inblock * 512;
    return thread.storage_bytes - before;
}

/* The real call may never return here, if an error handler jumps out of it. So nothing stays set. */
void start_clock(struct call *call)
{
    if (!call->watched)
        return;
    call->began = now();
    if (call->began - thread.last_end > LONG_TIME) {
        new_storage_bytes();
        lock();
        header()->threaded |= !thread.introduced && syscall(SYS_gettid) != getpid();
        unlock();
        thread.introduced = true;
        call->began = now();
    }
    __atomic_store_n(&header()->pending_since, call->began, __ATOMIC_RELAXED); /* it exists by now */
    thread.in_watcher = false;
    errno = call->saved_errno;
}

bool stop_clock(struct call *call, int kind, bool succeeded)
{
    if (!call->watched)
        return false;
    call->saved_errno = errno;
    thread.in_watcher = true;
    thread.last_end = call->ended = now();
    if (duration(call) > LONG_TIME)
        call->storage_bytes = new_storage_bytes();
    lock();
    count_call(succeeded ? kind : CALL_FAILED, call->began, call->ended);
    unlock();
    return succeeded;
}

void leave(struct call *call)
{
    if (!call->watched)
        return;
    if (call->own_list > 0) {
        word errors = call->h5->H5Eget_current_stack();
        call->h5->H5Pclose(call->own_list);
        call->h5->H5Eset_current_stack(errors);
    }
    thread.in_watcher = false;
    errno = call->saved_errno;
}
