/* Counts and logs what a call did to a dataset. It never looks at the values. */
#include "watch.h"

#include <stdlib.h>
#include <string.h>

enum { SELECT_NONE, SELECT_POINTS, SELECT_HYPERSLABS, SELECT_ALL };

/* The special spaces: the whole dataset, and a selection that lies in a property list. */
enum { WHOLE_SPACE = 0, LAST_SPECIAL_SPACE = 2 };

/* This is set once the program has called H5Soffset_simple. Only the bounds of a selection show such an offset. */
bool offsets_used;

struct selection {
    word elements;
    word boxes;   /* 0 if they are not known */
    word listed;  /* how many of the boxes are in the list */
    hsize *list;  /* a corner for each point, or two for each block; NULL for a single box */
    int corners;  /* for each box of the list */
    bool unsized; /* not even the elements are known */
    hsize start[MAX_RANK], stride[MAX_RANK], count[MAX_RANK], block[MAX_RANK];
};

/* Makes s the one box that covers a dataset whose shape is in s->count. */
static void select_whole(int rank, struct selection *s)
{
    s->elements = 1;
    for (int a = 0; a < rank; a++) {
        s->start[a] = 0;
        s->stride[a] = s->block[a] = 1;
        s->elements *= (word)s->count[a];
    }
    s->boxes = rank > 0;
}

static void read_whole(struct library *h5, word space, struct selection *s)
{
    select_whole(h5->H5Sget_simple_extent_dims(space, s->count, NULL), s);
    s->elements = h5->H5Sget_select_npoints(space); /* a null space has none */
}

static void read_regular(struct library *h5, word space, int rank, struct selection *s)
{
    hsize last[MAX_RANK];
    h5->H5Sget_regular_hyperslab(space, s->start, s->stride, s->count, s->block);
    s->elements = s->boxes = 1;
    for (int a = 0; a < rank; a++)
        s->elements *= (word)(s->count[a] * s->block[a]);
    if (offsets_used && s->elements > 0)
        h5->H5Sget_select_bounds(space, s->start, last);
}

/* Moves a list by the selection's offset, which the library leaves out of it. */
static void shift_list(struct library *h5, word space, int rank, struct selection *s)
{
    hsize first[MAX_RANK], last[MAX_RANK];
    h5->H5Sget_select_bounds(space, first, last);
    word corners = s->listed * s->corners;
    for (int a = 0; a < rank; a++) {
        hsize lowest = UINT64_MAX;
        for (word i = 0; i < corners; i++)
            lowest = s->list[i * rank + a] < lowest ? s->list[i * rank + a] : lowest;
        for (word i = 0; i < corners; i++)
            s->list[i * rank + a] += first[a] - lowest;
    }
}

/* Reads a selection of points, or an irregular one of blocks. It lists at most room of them. */
static void read_list(struct library *h5, word space, int rank, bool points, word room, struct selection *s)
{
    s->elements = h5->H5Sget_select_npoints(space);
    s->boxes = points ? s->elements : h5->H5Sget_select_hyper_nblocks(space);
    s->corners = points ? 1 : 2;
    s->listed = min_word(s->boxes, room);
    if (s->listed <= 0 || h5->H5Sget_simple_extent_dims(space, NULL, NULL) != rank)
        return;
    s->list = calloc((size_t)(s->listed * s->corners * rank), sizeof *s->list);
    if (!s->list)
        return;
    (points ? h5->H5Sget_select_elem_pointlist : h5->H5Sget_select_hyper_blocklist)(space, 0, s->listed, s->list);
    if (offsets_used && s->listed == s->boxes)
        shift_list(h5, space, rank, s);
}

/* Reads what a transfer selected in the file. memory and space are the two dataspaces that the program passed. */
static void read_selection(struct library *h5, const struct dataset *d, word id, word memory, word space,
                           struct selection *s)
{
    const struct stream *stream = d->stream;
    int rank = (int)stream->rank;
    word room = stream->partial ? 0 : MAX_STREAM_BOXES - stream->boxes;
    s->elements = s->boxes = s->corners = 0;
    s->list = NULL;
    s->unsized = false;
    if (space == WHOLE_SPACE && (d->fixed || (d->properties.is_virtual && !d->properties.grows))) {
        memcpy(s->count, stream->shape, (size_t)rank * sizeof *s->count);
        select_whole(rank, s);
        return;
    }
    if (space == WHOLE_SPACE && !d->properties.is_virtual) { /* asking would refresh a virtual dataset */
        space = h5->H5Dget_space(id);
        read_whole(h5, space, s);
        h5->H5Sclose(space);
        return;
    }
    if (space <= LAST_SPECIAL_SPACE) { /* only the space in memory can tell how much was moved */
        s->unsized = memory <= LAST_SPECIAL_SPACE;
        s->elements = s->unsized ? 0 : h5->H5Sget_select_npoints(memory);
        return;
    }
    int type = h5->H5Sget_select_type(space);
    if (type == SELECT_ALL)
        read_whole(h5, space, s);
    else if (type == SELECT_HYPERSLABS && h5->H5Sis_regular_hyperslab(space) > 0)
        read_regular(h5, space, rank, s);
    else if (type != SELECT_NONE)
        read_list(h5, space, rank, type == SELECT_POINTS, room, s);
}

static void put_numbers(const hsize *numbers, word count)
{
    for (word i = 0; i < count; i++)
        put_number(numbers[i]);
}

static void put_box(const struct selection *s, word rank)
{
    bool strided = false;
    for (int a = 0; a < rank; a++)
        strided |= s->count[a] > 1 && s->stride[a] != s->block[a];
    put_number(1);
    put_number(strided);
    put_numbers(s->start, rank);
    for (int a = 0; a < rank; a++)
        put_number(strided ? s->count[a] : s->count[a] * s->block[a]);
    if (strided) {
        put_numbers(s->stride, rank);
        put_numbers(s->block, rank);
    }
}

static void put_list(const struct selection *s, word rank)
{
    put_number(s->listed);
    put_number(false);
    for (word i = 0; i < s->listed; i++) {
        const hsize *first = s->list + i * s->corners * rank;
        const hsize *last = first + (s->corners - 1) * rank;
        put_numbers(first, rank);
        for (int a = 0; a < rank; a++)
            put_number(last[a] - first[a] + 1);
    }
}

/* Logs an event that has nothing but its time. */
void log_simple_event(int kind, struct stream *stream, word began, word ended)
{
    if (begin_event(kind, stream, began, ended))
        end_event(stream);
}

/* Logs one flush if the dataset was written, and its file has been flushed since the last check. */
void log_flushes(struct dataset *d, word time)
{
    struct stream *stream = d->stream;
    if (!stream || stream->file_flushes_seen == d->file->flushes.calls)
        return;
    stream->file_flushes_seen = d->file->flushes.calls;
    if (stream->writes.calls > 0) {
        stream->flushes.calls++;
        log_simple_event(EVENT_FLUSH, stream, time, time);
    }
}

/* Logs the flushes and the reopening that have happened since the dataset was last used. */
static void log_deferred_events(struct dataset *d, word time)
{
    struct stream *stream = d->stream;
    log_flushes(d, time);
    if (d->reopened && stream->reads.calls + stream->writes.calls > 0) {
        stream->file_reopens += d->reopened == EVENT_REOPEN_FILE;
        stream->dataset_reopens += d->reopened == EVENT_REOPEN_DATASET;
        log_simple_event(d->reopened, stream, time, time);
    }
    d->reopened = 0;
}

/* Logs which field of a compound the following reads take. */
static void log_field(struct stream *stream, const struct memory_type *memory, word time)
{
    if ((!stream->has_field && !memory->field[0]) || !begin_event(EVENT_FIELD, stream, time, time))
        return;
    stream->has_field = memory->field[0] != '\0';
    put_number(strlen(memory->field));
    for (const char *c = memory->field; *c; c++)
        put_number((unsigned char)*c);
    end_event(stream);
}

static void log_transfer(struct stream *stream, int kind, const struct call *call, const struct selection *s)
{
    bool unknown = s->boxes == 0 || (s->corners > 0 && !s->list);
    stream->partial |= unknown && stream->rank > 0;
    if (unknown || !begin_event(kind == CALL_READ ? EVENT_READ : EVENT_WRITE, stream, call->began, call->ended))
        return;
    if (s->list)
        put_list(s, stream->rank);
    else
        put_box(s, stream->rank);
    end_event(stream);
    stream->boxes += s->list ? s->listed : 1;
    stream->partial |= s->list && s->listed < s->boxes;
}

/* Notes in the header which dataset the real call is about to use, since that call may never return. */
struct dataset *note_pending_transfer(struct call *call, word id)
{
    struct dataset *d = used_dataset(call, id);
    if (d)
        __atomic_store_n(&header()->pending_stream, d->stream->head.number, __ATOMIC_RELAXED);
    return d;
}

/* Counts and logs a read or a write that succeeded. */
void record_transfer(struct call *call, struct dataset *d, int kind, word id, word type, word memory, word space)
{
    if (!d)
        return;
    struct library *h5 = call->h5;
    struct selection s;
    read_selection(h5, d, id, memory, space, &s);
    lock();
    count_once(call);
    bool new_type = d->memory.id != type;
    if (new_type) {
        unlock();
        struct memory_type described = describe_memory(h5, d->stream->type, d->properties.members, type);
        lock();
        d->memory = described;
    }
    struct stream *stream = d->stream;
    word bytes = s.elements * d->memory.element_bytes;
    log_deferred_events(d, call->began);
    add_to_tally(kind == CALL_READ ? &stream->reads : &stream->writes, 1, bytes, call);
    stream->storage_bytes += call->storage_bytes;
    if (s.unsized) {
        stream->unsized++;
        stream->partial = true;
    }
    if (s.boxes > 1)
        add_to_tally(&stream->lists, 1, s.boxes, call);
    if (d->memory.converts) {
        add_to_tally(&stream->converted, 1, bytes, call);
        stream->converted_type = d->memory.type;
    }
    if (new_type)
        log_field(stream, &d->memory, call->began);
    if (s.elements > 0)
        log_transfer(stream, kind, call, &s);
    unlock();
    free(s.list);
}

/* Counts a read or a write of a raw chunk. If bytes is negative, the size comes from the chunk index. */
void record_chunk_transfer(struct call *call, struct dataset *d, int kind, word id, word origin, word bytes)
{
    if (!d)
        return;
    if (bytes < 0) {
        hsize stored = 0;
        struct error_handler before = silence_errors(call->h5);
        call->h5->H5Dget_chunk_storage_size(id, (const hsize *)origin, &stored);
        restore_errors(call->h5, before);
        bytes = (word)stored;
    }
    lock();
    log_deferred_events(d, call->began);
    add_to_tally(kind == CALL_CHUNK_READ ? &d->stream->reads : &d->stream->writes, 1, bytes, call);
    add_to_tally(&d->stream->raw, 1, bytes, call);
    d->stream->storage_bytes += call->storage_bytes;
    unlock();
}

void record_extension(struct call *call, struct dataset *d, word shape)
{
    if (!d)
        return;
    const hsize *extents = (const hsize *)shape;
    lock();
    struct stream *stream = d->stream;
    log_deferred_events(d, call->began);
    add_to_tally(&stream->extends, 1, 0, call);
    for (int a = 0; a < stream->rank; a++)
        stream->shape[a] = max_word(stream->shape[a], (word)extents[a]);
    if (begin_event(EVENT_EXTEND, stream, call->began, call->ended)) {
        put_numbers(extents, stream->rank);
        end_event(stream);
        stream->boxes++;
    }
    unlock();
}
