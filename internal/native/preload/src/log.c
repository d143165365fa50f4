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
    unsigned char *next, *limit; /* in the segment of the events */
    bool events_ended;
    struct tick_block *ticks[TICKS / BLOCK_TICKS]; /* NULL where no bit has been set */
} journal;

void lock(void) { pthread_mutex_lock(&mutex); }

void unlock(void) { pthread_mutex_unlock(&mutex); }

static word read_clock(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return nanoseconds(time);
}

/* The calendar's clock is read only once, since it can jump. Another host's may lag behind the origin. */
word now(void)
{
    static word offset;
    word steady = read_clock(CLOCK_MONOTONIC);
    word known = __atomic_load_n(&offset, __ATOMIC_RELAXED);
    if (known == 0) {
        known = most(read_clock(CLOCK_REALTIME) - settings.origin, 1) - steady;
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

/* Without a log, the counts go to memory that nobody reads. */
static struct header *create_header(void)
{
    static struct header nowhere;
    journal.on_disk = create_log(&journal.counts, &journal.events) == 0;
    journal.events_ended = !journal.on_disk;
    struct header *h = journal.on_disk ? (struct header *)journal.counts.segment : &nowhere;
    h->rank = launcher_rank();
    h->forked = journal.forked;
    h->counts_bytes = sizeof *h;
    h->tick_shift = 10;
    gethostname(h->host, sizeof h->host - 1);
    memcpy(h->command, settings.command, sizeof h->command);
    h->pid = getpid();
    return h;
}

struct header *header(void)
{
    if (!journal.header)
        journal.header = create_header();
    return journal.header;
}

/* A forked child begins a log of its own at its first call. Its parent's entries stay mapped. */
void restart_log(void)
{
    memset(&journal, 0, sizeof journal);
    journal.forked = true;
}

void *new_entry(int kind, size_t bytes, const char *text)
{
    struct header *h = header();
    struct log_file *file = &journal.counts;
    word size = (word)(bytes + strlen(text) + 8) / 8 * 8;
    word at = h->counts_bytes;
    if (at + size > file->end) {
        if (!journal.on_disk || file->end >= MAX_COUNTS_BYTES)
            return NULL;
        int error = add_segment(file, size, settings.total_log_bytes);
        if (error != 0) {
            h->error = error;
            journal.on_disk = false;
            return NULL;
        }
        at = file->start;
    }
    struct heading *entry = (struct heading *)(file->segment + (at - file->start));
    *entry = (struct heading){kind, size, ++journal.entries};
    strcpy((char *)entry + bytes, text);
    h->counts_bytes = at + size;
    return entry;
}

/* Sets bits in one of the words of the ticks. */
static void set_ticks(word index, uint64_t bits)
{
    enum { WORDS = BLOCK_TICKS / 64 };
    struct tick_block **block = &journal.ticks[(hsize)index / WORDS];
    if (!*block) {
        *block = new_entry(ENTRY_TICKS, sizeof **block, "");
        if (!*block)
            return;
        (*block)->index = index / WORDS;
    }
    (*block)->bits[(hsize)index % WORDS] |= bits;
}

/* Keeps every other tick. */
static void coarsen_ticks(struct header *h)
{
    enum { WORDS = BLOCK_TICKS / 64 };
    for (int b = 0; b < TICKS / BLOCK_TICKS; b++) {
        for (int i = 0; journal.ticks[b] && i < WORDS; i++) {
            uint64_t bits = journal.ticks[b]->bits[i], kept = 0;
            for (int bit = 0; bits != 0; bit++, bits >>= 2)
                kept |= (bits & 1) << bit;
            journal.ticks[b]->bits[i] = 0;
            if (kept != 0)
                set_ticks((b * WORDS + i) / 2, kept << (i % 2 * 32));
        }
    }
    h->tick_shift++;
}

void count_call(int kind, word began, word ended)
{
    struct header *h = header();
    h->calls[kind].calls++;
    h->calls[kind].time += ended - began;
    h->overlapped |= began < h->last_call;
    h->first_call = h->first_call ? h->first_call : began;
    h->last_call = most(h->last_call, ended);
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

/* Events get only half of the total, so that they cannot cost another process its counts. */
static bool extend_events(void)
{
    struct log_file *file = &journal.events;
    if (journal.events_ended)
        return false;
    if (file->segment)
        munmap(file->segment, (size_t)(file->end - file->start));
    journal.events_ended = true;
    if (file->end >= MAX_EVENTS_BYTES)
        return false;
    int error = add_segment(file, 1, settings.total_log_bytes / 2);
    if (error != 0) {
        header()->error = error;
        return false;
    }
    journal.events_ended = false;
    journal.next = (unsigned char *)file->segment;
    journal.limit = journal.next + (file->end - file->start);
    return true;
}

static void put_byte(unsigned char byte)
{
    if (journal.next != journal.limit || extend_events())
        *journal.next++ = byte;
}

void put_number(hsize number)
{
    for (; number >= 0x80; number >>= 7)
        put_byte((unsigned char)(number | 0x80));
    put_byte((unsigned char)number);
}

bool begin_event(int kind, struct stream *stream, word began, word ended)
{
    stream->partial |= journal.events_ended || stream->boxes >= MAX_STREAM_BOXES;
    if (stream->partial)
        return false;
    put_number(kind);
    put_number(stream->heading.number);
    put_number(began);
    put_number(ended - began);
    return true;
}

void end_event(struct stream *stream)
{
    if (journal.events_ended)
        stream->partial = true;
    else
        header()->events_bytes = journal.events.end - (journal.limit - journal.next);
}
