/* Makes the files in the log's folder, and keeps them within their total. */
#include "watch.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LARGEST_SEGMENT = 64 << 10 };

static struct usage *usage; /* a forked child shares it */

/* Creates an empty file in the log's folder. Its name tells h5gauge something about a process that logged no call. */
void create_marker(const char *name)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", settings.folder, name);
    int descriptor = settings.folder[0] ? open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600) : -1;
    if (descriptor >= 0)
        close(descriptor);
}

/* Maps a part of a file into the pointer at result, and returns 0 or an errno. The space is allocated first, since a
 * full disk or `ulimit -f` would otherwise kill the program. The file is open to all who can reach its folder, so that
 * a process can go on as another user. */
static int map_file(const char *path, word offset, word bytes, void *result)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && (rlim_t)(offset + bytes) > limit.rlim_cur)
        return EFBIG;
    int descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
    if (descriptor < 0)
        return errno;
    if (offset == 0)
        fchmod(descriptor, 0666);
    int error = posix_fallocate(descriptor, offset, bytes);
    if (error == 0) {
        void *mapped = mmap(NULL, (size_t)bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, offset);
        if (mapped == MAP_FAILED)
            error = errno;
        else
            memcpy(result, &mapped, sizeof mapped);
    }
    close(descriptor);
    return error;
}

/* Maps at least min_bytes more of a file, unless the host's logs would then exceed total_bytes. The first segment is
 * one page, and each further one doubles the file, up to LARGEST_SEGMENT. */
int add_segment(struct log_file *file, word min_bytes, word total_bytes)
{
    word page = getpagesize();
    word bytes = (max_word(min_bytes, min_word(file->end, LARGEST_SEGMENT)) + page - 1) / page * page;
    int error = ERROR_TOTAL_REACHED;
    if (__atomic_add_fetch(&usage->bytes, bytes, __ATOMIC_RELAXED) <= total_bytes)
        error = map_file(file->path, file->end, bytes, &file->segment);
    if (error != 0) {
        __atomic_sub_fetch(&usage->bytes, bytes, __ATOMIC_RELAXED);
        return error;
    }
    file->start = file->end;
    file->end += bytes;
    return 0;
}

/* Maps the counters that this host's processes share. Hosts cannot share a mapping, so each has its own file. */
static int map_usage(void)
{
    char host[64] = "", path[PATH_MAX];
    gethostname(host, sizeof host - 1);
    snprintf(path, sizeof path, "%s/%s.usage", settings.folder, host);
    return usage ? 0 : map_file(path, 0, sizeof *usage, &usage);
}

static int create_files(struct log_file *counts, struct log_file *events)
{
    static const char suffix[] = ".counts";
    static char counts_path[PATH_MAX], events_path[PATH_MAX];
    snprintf(counts_path, PATH_MAX, "%s/XXXXXX%s", settings.folder, suffix);
    int descriptor = mkostemps(counts_path, sizeof suffix - 1, O_CLOEXEC);
    if (descriptor < 0)
        return errno;
    close(descriptor);
    strcpy(events_path, counts_path);
    strcpy(strrchr(events_path, '.'), ".events");
    counts->path = counts_path;
    events->path = events_path;
    int error = add_segment(counts, sizeof(struct header), settings.total_log_bytes);
    if (error != 0)
        unlink(counts_path);
    return error;
}

/* Creates this process's two files. A failure is noted for h5gauge to report, if there is a way to tell it. */
int create_log(struct log_file *counts, struct log_file *events)
{
    if (!settings.folder[0]) /* h5gauge could make none, and says so */
        return ENOENT;
    int error = map_usage();
    if (error != 0) {
        create_marker("unlogged");
        return error;
    }
    error = create_files(counts, events);
    if (error != 0) {
        __atomic_add_fetch(&usage->unlogged, 1, __ATOMIC_RELAXED);
        usage->error = error;
    }
    return error;
}
