/* Follows identifiers to their datasets and files. The library gives each real opening of a file a
 * number of its own, and a dataset keeps its cache while any identifier of it is open. So these tell
 * a true reopening from one more identifier. */
#include "watch.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_DATASETS = 200000 };

struct identifier {
    struct library *h5;
    word epoch, id;

    word generation; /* of the process that logged it */
    word opening;
    struct file *file;
    struct dataset *dataset; /* NULL for a file's */
};

static void *identifiers, *datasets; /* trees of tsearch */
static int dataset_count;

static int compare_identifiers(const void *a, const void *b)
{
    return memcmp(a, b, offsetof(struct identifier, generation));
}

static int compare_datasets(const void *a, const void *b) { return memcmp(a, b, offsetof(struct dataset, opening)); }

/* These three need the lock. */

static struct identifier *find_identifier(struct library *h5, word id)
{
    struct identifier key = {.h5 = h5, .epoch = h5->epoch, .id = id};
    return look_up(&identifiers, &key, compare_identifiers);
}

static bool add_identifier(struct library *h5, word id, struct place place, struct dataset *d)
{
    struct identifier fresh = {h5, h5->epoch, id, generation, place.opening, place.file, d};
    struct identifier *added = insert(&identifiers, &fresh, sizeof fresh, compare_identifiers);
    if (added)
        *added = fresh; /* in the place of an inherited one */
    return added != NULL;
}

static struct dataset *attach(struct library *h5, word id, struct place place)
{
    if (!place.file)
        return NULL;
    struct dataset key = {.h5 = h5, .file = place.file, .address = place.address};
    struct dataset *d = look_up(&datasets, &key, compare_datasets);
    if (!d && dataset_count < MAX_DATASETS) {
        d = insert(&datasets, &key, sizeof key, compare_datasets);
        dataset_count++;
    }
    if (!d || !add_identifier(h5, id, place, d))
        return NULL;
    if (d->opening != place.opening) {
        d->opening = place.opening;
        d->identifiers = 0;
        d->described = false;
        d->reopened = EVENT_REOPEN_FILE;
        free(d->name);
        d->name = NULL;
    }
    if (d->identifiers++ == 0) {
        d->cache_known = d->described && !d->chunked;
        d->reopened = d->reopened ? d->reopened : EVENT_REOPEN_DATASET;
    }
    return d;
}

static void add_time(struct tally *tally, word calls, const struct call *call)
{
    tally->calls += calls;
    tally->time += duration(call);
}

void file_opened(struct call *call, word id, word list, bool writable, bool created)
{
    struct library *h5 = call->h5;
    struct silence before = silence_errors(h5);
    struct file *file = register_file(h5, id);
    size_t slots, bytes;
    bool has_cache = list != 0 && h5->H5Pget_cache(list, NULL, &slots, &bytes, NULL) >= 0;
    restore_errors(h5, before);

    lock();
    opened_for_writing |= writable;
    if (call->swap >= 0)
        header()->swaps[call->swap].swapped++;
    if (file) {
        add_identifier(h5, id, (struct place){.file = file}, NULL);
        add_time(&file->opens, 1, call);
        file->writable |= writable;
        file->created |= created;
        file->cache_bytes = has_cache ? (word)bytes : -1;
        file->cache_slots = has_cache ? (word)slots : -1;
    }
    unlock();
}

static struct dataset *adopt(struct library *h5, word id)
{
    struct silence before = silence_errors(h5);
    struct place place = locate(h5, id);
    if (place.file)
        restore_handler(h5, before);
    else
        restore_errors(h5, before);
    lock();
    struct dataset *d = attach(h5, id, place);
    unlock();
    return d;
}

/* A forked child takes over what its parent knew of an identifier, and does not ask the library again. */
static struct dataset *inherit(struct identifier parents)
{
    struct place place = {file_named((const char *)(parents.file + 1)), parents.opening, parents.dataset->address};
    lock();
    struct dataset *d = attach(parents.h5, parents.id, place);
    if (d && !d->described)
        inherit_description(d, parents.dataset);
    unlock();
    return d;
}

static struct tally *opens_of(struct dataset *d) { return d->stream ? &d->stream->opens : &d->early_opens; }

static bool is_ready(const struct dataset *d) { return d->described && d->cache_known; }

/* Without MPI a dataset is described at its first use, which spares those that the program only opens. */
void object_opened(struct call *call, word id, word location, const char *path, bool created)
{
    struct library *h5 = call->h5;
    if (kind_of(id) == ID_GROUP)
        group_opened(h5, id, location, path);
    struct dataset *d = kind_of(id) == ID_DATASET ? adopt(h5, id) : NULL;
    if (!d)
        return;
    lock();
    if (created) { /* perhaps where a deleted one was */
        d->created = true;
        d->described = false;
        d->stream = NULL;
        free(d->name);
        d->name = NULL;
    }
    add_time(opens_of(d), 1, call);
    bool named = d->name != NULL, ready = is_ready(d);
    unlock();
    if (!named && has_path(h5, location, path))
        name_dataset(h5, id, d);
    if (!ready && under_mpi(h5))
        describe(call, id, d);
}

void object_linked(struct call *call, word id, word location, const char *path)
{
    if (kind_of(id) == ID_GROUP)
        group_opened(call->h5, id, location, path);
    lock();
    struct identifier *found = find_identifier(call->h5, id);
    struct dataset *d = found && found->generation == generation ? found->dataset : NULL;
    bool nameless = d && !d->name;
    unlock();
    if (nameless && has_path(call->h5, location, path))
        name_dataset(call->h5, id, d);
}

void object_closed(struct call *call, word id)
{
    bool gone = call->h5->H5Iis_valid(id) <= 0;
    lock();
    struct identifier *closed = find_identifier(call->h5, id);
    bool logged = closed && closed->generation == generation;
    if (logged && closed->dataset) {
        struct dataset *d = closed->dataset;
        add_time(opens_of(d), 0, call);
        log_flushes(d, call->began);
        d->identifiers -= gone && closed->opening == d->opening;
    } else if (logged) {
        add_time(&closed->file->opens, 0, call);
    }
    if (closed && gone) {
        tdelete(closed, &identifiers, compare_identifiers);
        free(closed);
    }
    unlock();
}

static struct file *flushed_file(struct library *h5, word id)
{
    lock();
    struct identifier *found = find_identifier(h5, id);
    struct file *file = found && found->generation == generation ? found->file : NULL;
    unlock();
    if (file)
        return file;
    struct silence before = silence_errors(h5);
    file = file_of(h5, id);
    restore_errors(h5, before);
    return file;
}

/* A dataset logs the flushes of its file when it is next used, or closed. */
void flushed(struct call *call, word id, bool whole_file)
{
    struct dataset *d = whole_file ? NULL : used_dataset(call, id);
    struct file *file = whole_file ? flushed_file(call->h5, id) : NULL;
    lock();
    if (file)
        add_time(&file->flushes, 1, call);
    if (d) {
        add_time(&d->stream->flushes, 1, call);
        if (begin_event(EVENT_FLUSH, d->stream, call->began, call->ended))
            end_event(d->stream);
    }
    unlock();
}

/* The dataset was inherited, or is yet to be described, or came from a call that is not wrapped. Under MPI, one of
 * the last kind stays unknown. */
static struct dataset *first_use(struct call *call, word id, struct identifier known)
{
    struct library *h5 = call->h5;
    if (kind_of(id) != ID_DATASET || h5->H5Iis_valid(id) <= 0)
        return NULL;
    struct dataset *d = known.dataset;
    if (!d && !under_mpi(h5))
        d = adopt(h5, id);
    else if (d && known.generation != generation)
        d = inherit(known);
    if (d && !is_ready(d))
        describe(call, id, d);
    return d;
}

struct dataset *used_dataset(struct call *call, word id)
{
    lock();
    struct identifier *found = find_identifier(call->h5, id);
    struct dataset *d = found ? found->dataset : NULL;
    if (d && found->generation == generation && is_ready(d)) {
        unlock();
    } else {
        struct identifier known = found ? *found : (struct identifier){0};
        unlock();
        d = first_use(call, id, known);
    }
    return d && d->stream ? d : NULL;
}
