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

/* Every argument and result of a wrapped call fits in a word. So does an identifier, from HDF5 1.10 on. */
typedef int64_t word;
typedef uint64_t hsize;

/* An identifier has its kind in its top byte (H5Ipkg.h), and these kinds are the same from 1.10 to 2.x. */
enum { ID_FILE = 1, ID_GROUP = 2, ID_DATASET = 5 };
static inline int kind_of(word id) { return (int)(id >> 56); }

static inline word min_word(word a, word b) { return a < b ? a : b; }
static inline word max_word(word a, word b) { return a > b ? a : b; }
static inline word nanoseconds(struct timespec time) { return time.tv_sec * INT64_C(1000000000) + time.tv_nsec; }

/* library.c */

enum { MAX_WRAPPED = 192 };

struct cache {
    word bytes, slots;
};

/* What names.c knows of a library's groups. */
struct group_paths {
    bool some_unnamed;         /* some open group may have no path */
    word named_below;          /* if so, the identifiers below this one have a path, */
    unsigned char *named_bits; /* and so have those whose serial number has its bit set here */
    size_t named_bytes;
    uint64_t components[64]; /* a Bloom filter of the components of all paths by which groups were opened */
};

/* One of the copies of libhdf5 in the process. It is never freed. */
struct library {
#define DECLARE(result, name, parameters) result (*name) parameters;
    QUERIES(DECLARE)
#undef DECLARE
    int (*get_info)(word, void *, unsigned); /* H5Oget_info2 or H5Oget_info3 */
    int (*mpi_initialized)(int *);
    void *handle;
    void *wrapped[MAX_WRAPPED]; /* the real function behind each wrapper, once it is looked up */
    bool supported, parallel, unloaded;
    word epoch; /* counts the calls of H5close, after each of which identifiers are given out again */
    struct group_paths groups;
    struct cache default_cache; /* what it reports for a dataset without chunks; 0 slots until that is known */
    struct library *next;
};

/* The loaded object (the program or a shared library) that made a call, with its range of addresses. */
struct caller {
    uintptr_t low, high;
    struct library *library; /* NULL if the process has none */
    const char *netcdf;      /* netCDF's version, if the caller is netCDF */
    int hints;               /* the FROM_ and LOADED_ bits of format.h */
};

struct caller find_caller(void *address);
void *global_symbol(const char *name);
void note_loaded_libraries(void);
bool under_mpi(struct library *h5); /* true if a call on a file might be collective */

/* The program's automatic error handler, saved while the watcher makes queries that may fail. */
struct error_handler {
    void *handler, *data; /* the handler is NULL if there is none to put back */
};
struct error_handler silence_errors(struct library *h5);
void restore_errors(struct library *h5, struct error_handler before); /* also clears the error stack */
void restore_handler(struct library *h5, struct error_handler before); /* is enough if the last query succeeded */

/* hints.c */

int hints_for(const char *caller_path); /* asks the loader, so it is for a caller's first call only */
extern char script_path[sizeof((struct header *)0)->script];

/* settings.c */

/* One side of a swap, as it was before the program started. */
struct swap_side {
    char *path;
    word inode;
    word last_change; /* the ctime of the file, or the latest among the folder's files */
};

extern struct settings {
    bool given;                    /* false if the process was not started by h5gauge */
    word origin;                   /* the instant from which all times count, in nanoseconds since 1970 */
    word cache_bytes, cache_slots; /* -1 to keep the program's */
    word total_log_bytes;
    char *folder;
    char command[64];
    int swap_count;
    struct swap {
        struct swap_side old, new;
    } swaps[MAX_SWAPS];
} settings;

void read_settings(void);

/* logfiles.c */

void create_marker(const char *name);

/* One of the two files of a log, and its last segment. */
struct log_file {
    char *path;
    char *segment;
    word start, end; /* the offsets of the segment in the file */
};

/* These need the lock, and return 0, an errno or ERROR_TOTAL_REACHED. */
int create_log(struct log_file *counts, struct log_file *events);
int add_segment(struct log_file *file, word min_bytes, word total_bytes);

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

/* The state of one wrapped call, on the wrapper's stack. */
struct call {
    struct caller from;
    struct library *h5;
    bool watched;   /* false if the call is only passed on */
    bool uncounted; /* it has ended, and is not yet in the header's totals */
    int kind;
    word began, ended;
    word storage_bytes; /* what the thread read from storage during the call */
    word own_list;      /* a property list that replaces the program's, closed by leave_wrapper */
    int swap;           /* the index of the swap that was applied, or -1 */
    int saved_errno;
};

void *enter_wrapper(struct call *call, int slot, const char *name, void *address);
void start_clock(struct call *call);
bool stop_clock(struct call *call, int kind, bool succeeded); /* true if there is something to record */
void count_once(struct call *call);
void leave_wrapper(struct call *call);
void pause_call(struct call *call, int kind);
void resume_call(struct call *call);
static inline word duration(const struct call *call) { return call->ended - call->began; }

static inline void add_to_tally(struct tally *tally, word calls, word bytes, const struct call *call)
{
    tally->calls += calls;
    tally->bytes += bytes;
    tally->time += duration(call);
}

/* swap.c */

extern bool opened_for_writing; /* this process has opened some file for writing */

word swapped_name(struct call *call, word name, unsigned flags);
const char *requested_name(const char *name); /* undoes swapped_name, and leaves other names as they are */
word requested_file_name(word (*get_name)(word, char *, size_t), word id, char *buffer, size_t size);

/* cache.c */

word file_list_with_cache(struct call *call, word list);
word dataset_list_with_cache(struct call *call, word list);

/* names.c. A path is NULL for an object that was reached in another way. */

bool has_path(struct library *h5, word location, const char *path);
void group_opened(struct library *h5, word id, word location, const char *path);
void note_group_path(struct library *h5, const char *path);
void link_deleted(struct library *h5, const char *path);
void library_closed(struct library *h5);

/* describe.c */

enum { MAX_NAME = 4096, MAX_DESCRIPTION = 2 * MAX_NAME };

/* How the type that a program gives for its buffer relates to the dataset's type. */
struct memory_type {
    word id;
    word element_bytes; /* the bytes that count as transferred for each element */
    bool converts;
    struct type type;
    char field[128]; /* the compound's field, if exactly one is read */
};

/* What the watcher needs to know of a dataset while it is used. */
struct properties {
    bool chunked, is_virtual, grows;
    int members; /* the number of fields of a compound type */
    struct cache cache;
};

/* All that is asked of the library about a dataset. */
struct description {
    struct properties properties;
    int rank;
    hsize shape[MAX_RANK];
    struct type type;
    int hints;
    char text[MAX_DESCRIPTION]; /* the text of a stream (see format.h), without the name */
};

struct cache query_chunk_cache(struct library *h5, word dataset);
bool describe_dataset(const struct call *call, word dataset, struct description *about);
struct memory_type describe_memory(struct library *h5, struct type stored, int stored_members, word type);

/* index.c. These need the lock. */

typedef int comparison(const void *, const void *);
void *look_up(void **tree, const void *key, comparison *compare);
void *insert(void **tree, const void *value, size_t size, comparison *compare); /* returns the tree's copy, or NULL */

/* Entries of this process's log are indexed under an owner and a text. */
void *find_entry(const void *owner, const char *text);
void index_entry(const void *owner, const char *text, void *entry); /* an entry of NULL removes the text */

extern word fork_generation; /* the number of forks between the first process and this one */

/* files.c */

/* Where an object is. The library gives a file a new number each time that it really opens it. */
struct place {
    struct file *file; /* NULL if it cannot be known or logged */
    word file_number;
    hsize address;
};

struct place locate(struct library *h5, word id);
struct file *file_of(struct library *h5, word id);
struct file *file_named(const char *name);
struct file *register_file(struct library *h5, word id);

/* objects.c */

/* A dataset of a file. One struct serves for all the times that it is opened, and is never freed. */
struct dataset {
    struct library *h5;
    struct file *file;
    hsize address;

    word file_number; /* the library's number for its file, when it was last opened */
    int identifiers;  /* how many are open */
    int reopened;     /* the event to log before the next transfer, or 0 */
    bool described, cache_known, created;
    bool fixed; /* its extent cannot change, and is its stream's shape */
    struct properties properties;
    char *name;                /* NULL unless it has had a path since its file was last opened */
    struct stream *stream;     /* NULL until it is described */
    struct tally early_opens;  /* those that came before it had a stream */
    struct memory_type memory; /* the type that the last transfer used */
};

void file_opened(struct call *call, word id, word list, bool writable, bool created);
void object_opened(struct call *call, word id, word location, const char *path, bool created);
void object_linked(struct call *call, word id, word location, const char *path);
void object_closed(struct call *call, word id);
void record_flush(struct call *call, word id, bool whole_file);
struct dataset *used_dataset(struct call *call, word id); /* NULL unless it has a stream */

/* streams.c */

void update_description(struct call *call, word id, struct dataset *d);
void name_dataset(struct library *h5, word id, struct dataset *d);
void inherit_description(struct dataset *d, const struct dataset *in_parent); /* needs the lock */

/* transfer.c */

extern bool offsets_used;

struct dataset *note_pending_transfer(struct call *call, word id);
void record_transfer(struct call *call, struct dataset *d, int kind, word id, word type, word memory, word space);
void record_chunk_transfer(struct call *call, struct dataset *d, int kind, word id, word origin, word bytes);
void record_extension(struct call *call, struct dataset *d, word shape);
void log_flushes(struct dataset *d, word time);                                 /* needs the lock */
void log_simple_event(int kind, struct stream *stream, word began, word ended); /* needs the lock */
