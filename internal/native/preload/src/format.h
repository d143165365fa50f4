/* The log of a process is two files, which it maps, so that they are whole whenever it dies.
 * internal/trace/format.go has the same definitions in Go, and a test there holds the two together.
 *
 * NAME.counts is a header, and then entries, with zeros between some of them. The counts in it are exact.
 * NAME.events is a series of events, each of unsigned LEB128 numbers. It ends when a limit is reached.
 * HOST.usage is shared by the processes of a host, and keeps their logs within the total in the settings. */

enum {
    MAX_RANK = 32,
    MAX_SWAPS = 64,
    TICKS = 1 << 18,
    BLOCK_TICKS = 1 << 12,
    MAX_COUNTS_BYTES = 64 << 20,
    MAX_EVENTS_BYTES = 32 << 20,
    MAX_STREAM_BOXES = 100000,
};

struct usage {
    int64_t bytes;
    int64_t unlogged; /* processes that could not begin a log */
    int64_t error;    /* why the last of those could not: an errno, or ERROR_TOTAL_REACHED */
};

/* This stands in the place of an errno when the logs have reached their total. */
enum { ERROR_TOTAL_REACHED = -1 };

enum {
    CALL_READ,
    CALL_WRITE,
    CALL_CHUNK_READ,
    CALL_CHUNK_WRITE,
    CALL_FILE_OPEN,
    CALL_FILE_CLOSE,
    CALL_DATASET_OPEN,
    CALL_DATASET_CLOSE,
    CALL_OTHER_OPEN,
    CALL_ATTRIBUTE_READ,
    CALL_ATTRIBUTE_WRITE,
    CALL_FLUSH,
    CALL_EXTEND,
    CALL_SELECT,
    CALL_LISTING,
    CALL_FAILED,
    CALL_KINDS,
};

/* Times are in nanoseconds, and instants count from the origin in the settings. */
struct tally {
    int64_t calls, bytes, time;
};

struct header {
    int64_t pid, rank;
    int64_t forked, threaded; /* 1 if it is a forked child, and if it called from a thread other than the first */
    int64_t overlapped;       /* 1 if it had two calls in progress at once */
    int64_t first_call, last_call;
    int64_t pending_since, pending_stream; /* the start and the stream of a call that has not returned */
    int64_t counts_bytes, events_bytes;    /* how much of each file is valid */
    int64_t error;                         /* why the log could not grow */
    struct tally calls[CALL_KINDS];
    int64_t tick_shift;
    struct {
        int32_t swapped, writable, outdated; /* opens of the old file, by their outcome */
    } swaps[MAX_SWAPS];
    char host[64], command[64];
    char script[512]; /* the absolute path of the first argument that ends in .py, if there is one */
};

enum { ENTRY_FILE = 1, ENTRY_STREAM, ENTRY_NAME, ENTRY_TICKS };

/* Every entry begins with this. An entry's struct is followed by a text, and then by NULs up to its size. */
struct entry_header {
    int64_t kind, size, number;
};

/* Bit n of all blocks together is set if a call was in progress at the instant n << tick_shift. */
struct tick_block {
    struct entry_header head;
    int64_t index;
    uint64_t bits[BLOCK_TICKS / 64];
};

/* This gives a name, which is the text, to a stream that began without one. */
struct late_name {
    struct entry_header head;
    int64_t stream;
};

/* A file that the process opened. The text is its path. */
struct file {
    struct entry_header head;
    struct tally opens, flushes; /* the time of closing is added to that of opening */
    int64_t writable, created;
    int64_t on_disk, size, modified;  /* when it was first seen */
    int64_t cache_bytes, cache_slots; /* from its access list, or -1 for the default list */
};

struct type {
    int64_t class, size, big_endian, is_signed;
};

/* These bits hint at the library that the program's own code calls. The first three are about the object that called
 * libhdf5, and the others about what was loaded when that object first did. */
enum {
    FROM_H5PY = 1 << 0,
    FROM_PYTABLES = 1 << 1,
    FROM_RHDF5 = 1 << 2,
    LOADED_NETCDF4 = 1 << 3, /* the Python module */
    LOADED_PANDAS = 1 << 4,
    LOADED_HDF5_FORTRAN = 1 << 5,
    LOADED_NETCDF_FORTRAN = 1 << 6,
    LOADED_INTERPRETER = 1 << 7,
};

/* A stream is a process's use of one dataset with one chunk cache. The text has these lines:
 * libhdf5's version, netCDF's, the layout, 1 if it can grow, the cache's bytes and its slots, the chunk,
 * the filters (each as ID:VALUE:..., with spaces between), and the name, if it is known. */
struct stream {
    struct entry_header head;
    int64_t file, address;
    struct tally reads, writes; /* raw chunks included */
    struct tally raw, converted;
    struct tally lists; /* transfers of several boxes; its bytes field counts the boxes */
    struct tally opens, flushes, extends;
    int64_t dataset_reopens, file_reopens;
    int64_t storage_bytes;
    int64_t unsized; /* reads and writes whose size is unknown */
    int64_t created, hints;
    int64_t boxes, partial;               /* the boxes in its events, and 1 if some calls have no event */
    int64_t file_flushes_seen, has_field; /* these two are for the writer only */
    struct type type, converted_type;
    int64_t rank, shape[MAX_RANK];
};

/* An event is its kind, its stream's number, its instant and its duration, and then:
 * for a transfer, the number of boxes, 1 if they are strided, and for each its start and count, and if
 * strided its stride and block; for an extension, the shape; for a field, its name's length and
 * bytes, where no name ends the use of one. */
enum { EVENT_READ = 1, EVENT_WRITE, EVENT_EXTEND, EVENT_FLUSH, EVENT_REOPEN_DATASET, EVENT_REOPEN_FILE, EVENT_FIELD };
