/* Writes the files that format.h describes. */
#include "watch.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static struct {
    struct header *header;
    bool on_disk, forked;
    struct log_file counts, events;
    word entries;
    unsigned char *next, *limit; /* the free part of the events' current segment */
    bool events_ended;
    struct tick_block *ticks[TICKS / BLOCK_TICKS]; /* NULL where no bit has been set */
} log_state;

void lock(void) { pthread_mutex_lock(&mutex); }

void unlock(void) { pthread_mutex_unlock(&mutex); }

static word read_clock(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return nanoseconds(time);
}

/* Returns the nanoseconds since the origin. The real-time clock is read only once, since it can jump. On another host
 * it may lag behind the origin, so the result is at least 1. */
word now(void)
{
    static word offset;
    word steady = read_clock(CLOCK_MONOTONIC);
    word known = __atomic_load_n(&offset, __ATOMIC_RELAXED);
    if (known == 0) {
        known = max_word(read_clock(CLOCK_REALTIME) - settings.origin, 1) - steady;
        __atomic_store_n(&offset, known, __ATOMIC_RELAXED);
    }
    return steady + known;
}

static word launcher_rank(void)
{
    static const char *const names[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const char *value = getenv(names[i]);
        if (value)
            return atol(value);
    }
    return -1;
}

/* Begins this process's log. If that fails, the counts go to memory that nobody reads. */
static struct header *create_header(void)
{
    static struct header unlogged;
    log_state.on_disk = create_log(&log_state.counts, &log_state.events) == 0;
    log_state.events_ended = !log_state.on_disk;
    struct header *h = log_state.on_disk ? (struct header *)log_state.counts.segment : &unlogged;
    h->rank = launcher_rank();
    h->forked = log_state.forked;
    h->counts_bytes = sizeof *h;
    h->tick_shift = 10;
    gethostname(h->host, sizeof h->host - 1);
    memcpy(h->command, settings.command, sizeof h->command);
    memcpy(h->script, script_path, sizeof h->script);
    h->pid = getpid();
    return h;
}

struct header *header(void)
{
    if (!log_state.header)
        log_state.header = create_header();
    return log_state.header;
}

/* Makes a forked child begin a log of its own at its first call. Its parent's entries stay mapped. */
void restart_log(void)
{
    memset(&log_state, 0, sizeof log_state);
    log_state.forked = true;
}

/* Appends an entry with a struct of the given size, followed by text. */
void *new_entry(int kind, size_t bytes, const char *text)
{
    struct header *h = header();
    struct log_file *file = &log_state.counts;
    word size = (word)(bytes + strlen(text) + 8) / 8 * 8;
    word at = h->counts_bytes;
    if (at + size > file->end) {
        if (!log_state.on_disk || file->end >= MAX_COUNTS_BYTES)
            return NULL;
        int error = add_segment(file, size, settings.total_log_bytes);
        if (error != 0) {
            h->error = error;
            log_state.on_disk = false;
            return NULL;
        }
        at = file->start;
    }
    struct entry_header *entry = (struct entry_header *)(file->segment + (at - file->start));
    *entry = (struct entry_header){kind, size, ++log_state.entries};
    strcpy((char *)entry + bytes, text);
    h->counts_bytes = at + size;
    return entry;
}

/* Sets bits in the 64-bit word of the ticks that has this index. */
static void set_ticks(word index, uint64_t bits)
{
    enum { WORDS = BLOCK_TICKS / 64 };
    struct tick_block **block = &log_state.ticks[(hsize)index / WORDS];
    if (!*block) {
        *block = new_entry(ENTRY_TICKS, sizeof **block, "");
        if (!*block)
            return;
        (*block)->index = index / WORDS;
    }
    (*block)->bits[(hsize)index % WORDS] |= bits;
}

/* Doubles the interval between ticks by keeping every other one, so that they reach twice as far. */
static void coarsen_ticks(struct header *h)
{
    enum { WORDS = BLOCK_TICKS / 64 };
    for (int b = 0; b < TICKS / BLOCK_TICKS; b++) {
        for (int i = 0; log_state.ticks[b] && i < WORDS; i++) {
            uint64_t bits = log_state.ticks[b]->bits[i], kept = 0;
            for (int bit = 0; bits != 0; bit++, bits >>= 2)
                kept |= (bits & 1) << bit;
            log_state.ticks[b]->bits[i] = 0;
            if (kept != 0)
                set_ticks((b * WORDS + i) / 2, kept << (i % 2 * 32));
        }
    }
    h->tick_shift++;
}

/* Adds a finished call to the header's totals, and sets the ticks that fell within it. */
void count_call(int kind, word began, word ended)
{
    struct header *h = header();
    h->calls[kind].calls++;
    h->calls[kind].time += ended - began;
    h->overlapped |= began < h->last_call;
    h->first_call = h->first_call ? h->first_call : began;
    h->last_call = max_word(h->last_call, ended);
    h->pending_since = 0;
    h->pending_stream = 0;
    while (ended >> h->tick_shift >= TICKS)
        coarsen_ticks(h);
    word last = ended >> h->tick_shift;
    for (word tick = (began >> h->tick_shift) + 1; tick <= last; tick = (tick | 63) + 1) {
        uint64_t bits = UINT64_MAX << (tick & 63);
        if (last < (tick | 63))
            bits &= UINT64_MAX >> (63 - (last & 63));
        set_ticks(tick >> 6, bits);
    }
}

/* Maps the next segment of the events, or ends them for good. Events get only half of the total, so that they cannot
 * leave another process without room for its counts. */
static bool extend_events(void)
{
    struct log_file *file = &log_state.events;
    if (log_state.events_ended)
        return false;
    if (file->segment)
        munmap(file->segment, (size_t)(file->end - file->start));
    log_state.events_ended = true;
    if (file->end >= MAX_EVENTS_BYTES)
        return false;
    int error = add_segment(file, 1, settings.total_log_bytes / 2);
    if (error != 0) {
        header()->error = error;
        return false;
    }
    log_state.events_ended = false;
    log_state.next = (unsigned char *)file->segment;
    log_state.limit = log_state.next + (file->end - file->start);
    return true;
}

static void put_byte(unsigned char byte)
{
    if (log_state.next != log_state.limit || extend_events())
        *log_state.next++ = byte;
}

/* Appends a number to the current event, in LEB128. */
void put_number(hsize number)
{
    enum { MAX_NUMBER_BYTES = 10 };
    unsigned char *next = log_state.next;
    if (log_state.limit - next >= MAX_NUMBER_BYTES) {
        for (; number >= 0x80; number >>= 7)
            *next++ = (unsigned char)(number | 0x80);
        *next++ = (unsigned char)number;
        log_state.next = next;
        return;
    }
    for (; number >= 0x80; number >>= 7)
        put_byte((unsigned char)(number | 0x80));
    put_byte((unsigned char)number);
}

bool begin_event(int kind, struct stream *stream, word began, word ended)
{
    stream->partial |= log_state.events_ended || stream->boxes >= MAX_STREAM_BOXES;
    if (stream->partial)
        return false;
    put_number(kind);
    put_number(stream->head.number);
    put_number(began);
    put_number(ended - began);
    return true;
}

/* Makes the current event valid. If it did not fit, the stream is partial instead. */
void end_event(struct stream *stream)
{
    if (log_state.events_ended)
        stream->partial = true;
    else
        header()->events_bytes = log_state.events.end - (log_state.limit - log_state.next);
}
