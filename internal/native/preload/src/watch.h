/* The library that `h5gauge trace` preloads into a program. It needs no HDF5 header, and links to no libhdf5.
 *
 * These rules keep the program as it would be alone:
 * - Nothing calls libhdf5 or the loader with the lock held, since their callbacks may come back here.
 * - libhdf5 is called only as queries.h allows.
 * - Nothing is printed, no descriptor stays open, no library is kept loaded, and errno is the real call's.
 * - All memory stays reachable, since a leak checker would change the exit status. */
#define _GNU_SOURCE
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

#include "format.h"
#include "queries.h"

#define EXPORTED __attribute__((visibility("default")))

/* Every argument and result of a wrapped call fits one. So does an identifier, from HDF5 1.10 on. */
typedef int64_t word;
typedef uint64_t hsize;

/* An identifier has its kind in its top byte (H5Ipkg.h), and these kinds are the same from 1.10 to 2.x. */
enum { ID_FILE = 1, ID_GROUP = 2, ID_DATASET = 5 };
static inline int kind_of(word id) { return (int)(id >> 56); }

static inline word least(word a, word b) { return a < b ? a : b; }
static inline word most(word a, word b) { return a > b ? a : b; }
static inline word nanoseconds(struct timespec time) { return time.tv_sec * INT64_C(1000000000) + time.tv_nsec; }

/* library.c */

enum { MAX_WRAPPED = 128 };

struct cache {
    word bytes, slots;
};

/* What names.c knows of a library's groups. */
struct group_paths {
    bool doubtful;           /* some group may have no path */
    word trusted_below;      /* if so, identifiers below this one have a path, */
    unsigned char *trusted;  /* and so have those whose serial number has its bit set here */
    size_t trusted_bytes;
    uint64_t components[64]; /* a Bloom filter of the parts of all paths by which groups were opened */
};

/* One of the copies of libhdf5 in the process. It is never freed. */
struct library {
#define DECLARE(result, name, parameters) result (*name) parameters;
    QUERIES(DECLARE)
#undef DECLARE
    int (*get_info)(word, void *, unsigned); /* H5Oget_info2 or H5Oget_info3 */
    int (*mpi_initialized)(int *);
    void *handle;
    void *wrapped[MAX_WRAPPED];
    bool supported, parallel, unloaded;
    word epoch; /* H5close begins another, in which identifiers are given out again */
    struct group_paths groups;
    struct cache default_cache; /* that it reports for a dataset without chunks; no slots until it is known */
    struct library *next;
};

/* The program's code that made a call. */
struct caller {
    uintptr_t low, high;
    struct library *library; /* NULL if the process has none */
    const char *netcdf;      /* its version, if the caller is netCDF */
};

struct caller find_caller(void *address);
void *global_symbol(const char *name);
void note_loaded_libraries(void);
bool under_mpi(struct library *h5); /* true if a call on a file might be collective */

struct silence {
    void *handler, *data; /* the handler is NULL if there is none to put back */
};
struct silence silence_errors(struct library *h5);
void restore_errors(struct library *h5, struct silence before);
void restore_handler(struct library *h5, struct silence before); /* that is enough if the last call succeeded */

/* settings.c */

/* One side of a swap, as it was before the program started. */
struct swap_side {
    char *path;
    word inode;
    word last_change; /* the ctime of the file, or the latest among the folder's files */
};

extern struct settings {
    bool given;
    word origin; /* of all times, in nanoseconds since 1970 */
    word cache_bytes, cache_slots; /* -1 to leave them */
    word total_log_bytes;
    char *folder;
    char command[64];
    int swap_count;
    struct swap {
        struct swap_side old, new;
    } swaps[MAX_SWAPS];
} settings;

void read_settings(void);

/* space.c */

void leave_mark(const char *name);

/* One of the two files of a log, and its last segment. */
struct log_file {
    char *path;
    char *segment;
    word start, end; /* of the segment in the file */
};

/* These need the lock, and return 0, an errno or ERROR_TOTAL_REACHED. */
int create_log(struct log_file *counts, struct log_file *events);
int add_segment(struct log_file *file, word least_bytes, word total_bytes);

/* log.c. All but the first three need the lock. */

void lock(void);
void unlock(void);
word now(void);
void restart_log(void);
struct header *header(void);
void *new_entry(int kind, size_t bytes, const char *text); /* NULL if there is no room */
void count_call(int kind, word began, word ended);
bool begin_event(int kind, struct stream *stream, word began, word ended); /* false if there is no room */
void put_number(hsize number);
void end_event(struct stream *stream);

/* call.c */

struct call {
    struct caller from;
    struct library *h5;
    bool watched;
    word began, ended;
    word storage_bytes; /* that the thread got from storage meanwhile */
    word own_list;      /* a property list in the place of the program's */
    int swap;           /* which one matched, or -1 */
    int saved_errno;
};

void *enter(struct call *call, int slot, const char *name, void *address);
void start_clock(struct call *call);
bool stop_clock(struct call *call, int kind, bool succeeded); /* true if there is something to record */
void leave(struct call *call);
static inline word duration(const struct call *call) { return call->ended - call->began; }

/* swap.c */

extern bool opened_for_writing; /* any file, by this process */

word swapped_name(struct call *call, word name, unsigned flags);
const char *requested_name(const char *name); /* the program's own, if this one came from swapped_name */
word requested_file_name(word (*get_name)(word, char *, size_t), word id, char *buffer, size_t size);

/* cache.c */

word file_list_with_cache(struct call *call, word list);
word dataset_list_with_cache(struct call *call, word list);

/* names.c. A path is NULL for an object that was reached in another way. */

bool has_path(struct library *h5, word location, const char *path);
void group_opened(struct library *h5, word id, word location, const char *path);
void path_used(struct library *h5, const char *path);
void link_deleted(struct library *h5, const char *path);
void library_closed(struct library *h5);

/* describe.c */

enum { MAX_NAME = 4096, MAX_DESCRIPTION = 2 * MAX_NAME };

/* What a program's type in memory makes of a dataset's. */
struct memory_type {
    word id;
    word element_bytes; /* that count as transferred */
    bool converts;
    struct type type;
    char field[128]; /* the one that is taken, if any */
};

struct description {
    int rank;
    hsize shape[MAX_RANK];
    struct type type;
    int members; /* of a compound type */
    bool chunked, is_virtual, grows;
    struct cache cache;
    char text[MAX_DESCRIPTION]; /* that of a stream, up to its name */
};

struct cache true_cache(struct library *h5, word dataset);
bool describe_dataset(const struct call *call, word dataset, struct description *about);
struct memory_type describe_memory(struct library *h5, struct type stored, int stored_members, word type);

/* index.c. These need the lock. */

typedef int comparison(const void *, const void *);
void *look_up(void **tree, const void *key, comparison *compare);
void *insert(void **tree, const void *value, size_t size, comparison *compare); /* its copy, or NULL */

/* Entries of this process's log are indexed under an owner and a text. */
void *find_entry(const void *owner, const char *text);
void index_entry(const void *owner, const char *text, void *entry); /* NULL removes it */

extern word generation; /* the forks between the first process and this one */

/* files.c */

/* An object's file, and the number that the library gave to that opening of it. */
struct place {
    struct file *file; /* NULL if it cannot be known or logged */
    word opening;
    hsize address;
};

struct place locate(struct library *h5, word id);
struct file *file_of(struct library *h5, word id);
struct file *file_named(const char *name);
struct file *register_file(struct library *h5, word id);

/* objects.c */

/* A dataset of a file, through all the times that it is opened. It is never freed. */
struct dataset {
    struct library *h5;
    struct file *file;
    hsize address;

    word opening;     /* of its file, as the library numbers them */
    int identifiers;  /* that are open */
    int reopened;     /* the event to log before the next transfer, or 0 */
    bool described, cache_known, created;
    bool chunked, is_virtual, grows;
    bool fixed; /* its extent cannot change, and is its stream's shape */
    int members;
    char *name; /* NULL unless it has had a path during this opening */
    struct cache cache;
    struct stream *stream; /* NULL until it is described */
    struct tally early_opens;
    struct memory_type memory;
};

void file_opened(struct call *call, word id, word list, bool writable, bool created);
void object_opened(struct call *call, word id, word location, const char *path, bool created);
void object_linked(struct call *call, word id, word location, const char *path);
void object_closed(struct call *call, word id);
void flushed(struct call *call, word id, bool whole_file);
struct dataset *used_dataset(struct call *call, word id); /* NULL unless it has a stream */

/* streams.c */

void describe(struct call *call, word id, struct dataset *d);
void name_dataset(struct library *h5, word id, struct dataset *d);
void inherit_description(struct dataset *d, const struct dataset *parents); /* needs the lock */

/* transfer.c */

extern bool offsets_used;

struct dataset *announce(struct call *call, word id);
void transferred(struct call *call, struct dataset *d, int kind, word id, word type, word memory, word space);
void chunk_transferred(struct call *call, struct dataset *d, int kind, word id, word origin, word bytes);
void extended(struct call *call, struct dataset *d, word shape);
void log_flushes(struct dataset *d, word time); /* needs the lock */
