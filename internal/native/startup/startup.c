#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* These cover what Go's runtime reserves for its heap's index, first arena and threads, in KiB and with a margin. */
enum { MIN_ADDRESS_SPACE = 1500000, MIN_DATA = 160000 };

/* Exits with status if the limit on a resource is below min_kib. Otherwise returns 1 if there is a limit at all. */
static int check_limit(int resource, const char *flag, unsigned long min_kib, int status)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) < 0 || limit.rlim_cur == RLIM_INFINITY)
        return 0;
    if (limit.rlim_cur / 1024 < min_kib) {
        fprintf(stderr, "h5gauge: `ulimit %s` is %lu, and the least that works is %lu; raise it\n", flag,
                (unsigned long)(limit.rlim_cur / 1024), min_kib);
        _exit(status);
    }
    return 1;
}

/* Refuses limits under which Go's runtime would crash. trace passes on its program's exit status, and so uses 125 for
 * its own failure. Only glibc passes the arguments to a constructor. */
__attribute__((constructor)) static void check_memory_limits(int argc, char **argv)
{
    int status = 2;
#ifdef __GLIBC__
    if (argc > 1 && strcmp(argv[1], "trace") == 0)
        status = 125;
#endif
    check_limit(RLIMIT_DATA, "-d", MIN_DATA, status);
    if (check_limit(RLIMIT_AS, "-v", MIN_ADDRESS_SPACE, status)) {
#ifdef M_ARENA_MAX
        mallopt(M_ARENA_MAX, 1); /* or each thread would reserve 64 MiB */
#endif
    }
}

/* Bit n - 1 is signal n. */
unsigned long long h5g_ignored_signals;

sigset_t h5g_initial_mask;

/* Bit n is descriptor n. */
unsigned h5g_closed_streams;

__attribute__((constructor)) static void note_initial_state(void)
{
    for (int n = 1; n <= 64; n++) {
        struct sigaction action;
        if (sigaction(n, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
            h5g_ignored_signals |= 1ULL << (n - 1);
    }
    sigprocmask(SIG_BLOCK, NULL, &h5g_initial_mask);
    for (int n = STDIN_FILENO; n <= STDERR_FILENO; n++) {
        if (fcntl(n, F_GETFD) < 0)
            h5g_closed_streams |= 1U << n;
    }
}
