/* Follows identifiers to their datasets and files. The library gives a file a new number each time that it really opens
 * it, and a dataset keeps its cache while any of its identifiers is open. These two facts tell a true reopening from
 * one more identifier. */
#include "watch.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_DATASETS = 200000 };

struct identifier {
    struct library *h5;
    word epoch, id;

    word fork_generation; /* it is older than this process's if the identifier was inherited */
    word file_number;
    struct file *file;
    struct dataset *dataset; /* NULL for the identifier of a file */
};

static void *identifiers, *datasets; /* trees of tsearch */
static int dataset_count;

/* Counts the identifiers that were added or closed. It changes only under the lock, and is read without it. */
static word identifier_changes;

static void note_identifier_change(void) { __atomic_add_fetch(&identifier_changes, 1, __ATOMIC_RELEASE); }

static int compare_identifiers(const void *a, const void *b)
{
    return memcmp(a, b, offsetof(struct identifier, fork_generation));
}

static int compare_datasets(const void *a, const void *b)
{
    return memcmp(a, b, offsetof(struct dataset, file_number));
}

/* These three need the lock. */

static struct identifier *find_identifier(struct library *h5, word id)
{
    struct identifier key = {.h5 = h5, .epoch = h5->epoch, .id = id};
    return look_up(&identifiers, &key, compare_identifiers);
}

static bool add_identifier(struct library *h5, word id, struct place place, struct dataset *d)
{
    struct identifier fresh = {h5, h5->epoch, id, fork_generation, place.file_number, place.file, d};
    struct identifier *added = insert(&identifiers, &fresh, sizeof fresh, compare_identifiers);
    note_identifier_change();
    if (added)
        *added = fresh; /* it may replace one that was inherited from the parent */
    return added != NULL;
}

/* Ties an identifier to the dataset at place, and notes whether that reopens the dataset or its file. Returns NULL if
 * there is no room. */
static struct dataset *attach_identifier(struct library *h5, word id, struct place place)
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
    if (d->file_number != place.file_number) {
        d->file_number = place.file_number;
        d->identifiers = 0;
        d->described = false;
        d->reopened = EVENT_REOPEN_FILE;
        free(d->name);
        d->name = NULL;
    }
    if (d->identifiers++ == 0) {
        d->cache_known = d->described && !d->properties.chunked;
        d->reopened = d->reopened ? d->reopened : EVENT_REOPEN_DATASET;
    }
    return d;
}

void file_opened(struct call *call, word id, word list, bool writable, bool created)
{
    struct library *h5 = call->h5;
    struct error_handler before = silence_errors(h5);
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
        add_to_tally(&file->opens, 1, 0, call);
        file->writable |= writable;
        file->created |= created;
        file->cache_bytes = has_cache ? (word)bytes : -1;
        file->cache_slots = has_cache ? (word)slots : -1;
    }
    unlock();
}

/* Asks the library where a dataset is, and attaches its identifier. */
static struct dataset *register_dataset(struct library *h5, word id)
{
    struct error_handler before = silence_errors(h5);
    struct place place = locate(h5, id);
    if (place.file)
        restore_handler(h5, before);
    else
        restore_errors(h5, before);
    lock();
    struct dataset *d = attach_identifier(h5, id, place);
    unlock();
    return d;
}

/* In a forked child, takes over what the parent knew of an identifier, without asking the library again. */
static struct dataset *inherit_dataset(struct identifier in_parent)
{
    const char *path = (const char *)(in_parent.file + 1);
    struct place place = {file_named(path), in_parent.file_number, in_parent.dataset->address};
    lock();
    struct dataset *d = attach_identifier(in_parent.h5, in_parent.id, place);
    if (d && !d->described)
        inherit_description(d, in_parent.dataset);
    unlock();
    return d;
}

static struct tally *opens_of(struct dataset *d) { return d->stream ? &d->stream->opens : &d->early_opens; }

static bool is_ready(const struct dataset *d) { return d->described && d->cache_known; }

/* Records the opening of a group or a dataset. Without MPI a dataset is described only at its first use, which saves
 * that cost for those that the program only opens. */
void object_opened(struct call *call, word id, word location, const char *path, bool created)
{
    struct library *h5 = call->h5;
    if (kind_of(id) == ID_GROUP)
        group_opened(h5, id, location, path);
    struct dataset *d = kind_of(id) == ID_DATASET ? register_dataset(h5, id) : NULL;
    if (!d)
        return;
    lock();
    if (created) { /* perhaps at the address of a deleted one */
        note_identifier_change();
        d->created = true;
        d->described = false;
        d->stream = NULL;
        free(d->name);
        d->name = NULL;
    }
    add_to_tally(opens_of(d), 1, 0, call);
    bool named = d->name != NULL, ready = is_ready(d);
    unlock();
    if (!named && has_path(h5, location, path))
        name_dataset(h5, id, d);
    if (!ready && under_mpi(h5))
        update_description(call, id, d);
}

/* Records that an object was given a link, and so perhaps its first name. */
void object_linked(struct call *call, word id, word location, const char *path)
{
    if (kind_of(id) == ID_GROUP)
        group_opened(call->h5, id, location, path);
    lock();
    struct identifier *found = find_identifier(call->h5, id);
    struct dataset *d = found && found->fork_generation == fork_generation ? found->dataset : NULL;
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
    bool logged = closed && closed->fork_generation == fork_generation;
    if (logged && closed->dataset) {
        struct dataset *d = closed->dataset;
        add_to_tally(opens_of(d), 0, 0, call);
        log_flushes(d, call->began);
        d->identifiers -= gone && closed->file_number == d->file_number;
    } else if (logged) {
        add_to_tally(&closed->file->opens, 0, 0, call);
    }
    if (closed && gone) {
        note_identifier_change();
        tdelete(closed, &identifiers, compare_identifiers);
        free(closed);
    }
    unlock();
}

static struct file *flushed_file(struct library *h5, word id)
{
    lock();
    struct identifier *found = find_identifier(h5, id);
    struct file *file = found && found->fork_generation == fork_generation ? found->file : NULL;
    unlock();
    if (file)
        return file;
    struct error_handler before = silence_errors(h5);
    file = file_of(h5, id);
    restore_errors(h5, before);
    return file;
}

/* Records a flush of a file or of one dataset. A dataset logs the flushes of its file when it is next used or
 * closed. */
void record_flush(struct call *call, word id, bool whole_file)
{
    struct dataset *d = whole_file ? NULL : used_dataset(call, id);
    struct file *file = whole_file ? flushed_file(call->h5, id) : NULL;
    lock();
    if (file)
        add_to_tally(&file->flushes, 1, 0, call);
    if (d) {
        add_to_tally(&d->stream->flushes, 1, 0, call);
        log_simple_event(EVENT_FLUSH, d->stream, call->began, call->ended);
    }
    unlock();
}

/* This is the slow path of used_dataset. The dataset was inherited, or is not yet described, or came from a call that
 * is not wrapped. Under MPI, one of the last kind stays unknown. */
static struct dataset *first_use(struct call *call, word id, struct identifier known)
{
    struct library *h5 = call->h5;
    if (kind_of(id) != ID_DATASET || h5->H5Iis_valid(id) <= 0)
        return NULL;
    struct dataset *d = known.dataset;
    if (!d && !under_mpi(h5))
        d = register_dataset(h5, id);
    else if (d && known.fork_generation != fork_generation)
        d = inherit_dataset(known);
    if (d && !is_ready(d))
        update_description(call, id, d);
    return d;
}

/* The identifier that this thread last used, so that a loop over one dataset needs neither the lock nor a search. */
static __thread struct {
    struct identifier identifier;
    word changes; /* identifier_changes at that time */
} last_used;

static bool is_last_used(const struct library *h5, word id)
{
    const struct identifier *last = &last_used.identifier;
    return last->id == id && last->h5 == h5 && last->epoch == h5->epoch && last->fork_generation == fork_generation &&
           last_used.changes == __atomic_load_n(&identifier_changes, __ATOMIC_ACQUIRE);
}

struct dataset *used_dataset(struct call *call, word id)
{
    if (is_last_used(call->h5, id))
        return last_used.identifier.dataset->stream ? last_used.identifier.dataset : NULL;
    lock();
    struct identifier *found = find_identifier(call->h5, id);
    struct dataset *d = found ? found->dataset : NULL;
    if (d && found->fork_generation == fork_generation && is_ready(d)) {
        last_used.identifier = *found;
        last_used.changes = identifier_changes;
        unlock();
    } else {
        struct identifier known = found ? *found : (struct identifier){0};
        unlock();
        d = first_use(call, id, known);
    }
    return d && d->stream ? d : NULL;
}
