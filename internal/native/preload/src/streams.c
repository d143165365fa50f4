/* Gives a dataset its stream in the log, and its name. */
#include "watch.h"

#include <stdlib.h>
#include <string.h>

/* Returns the length of a stream's text before its name. */
static size_t length_before_name(const char *text)
{
    enum { LINES = 8 };
    const char *rest = text;
    for (int line = 0; line < LINES && strchr(rest, '\n'); line++)
        rest = strchr(rest, '\n') + 1;
    return (size_t)(rest - text);
}

/* Copies a stream's text, without its name. */
static void copy_description(char text[MAX_DESCRIPTION], const struct stream *stream)
{
    const char *logged = (const char *)(stream + 1);
    size_t length = length_before_name(logged);
    memcpy(text, logged, length);
    text[length] = '\0';
}

/* Needs the lock. It adds the name to the description's text. */
static void give_stream(struct dataset *d, struct description *about)
{
    d->chunked = about->chunked;
    d->is_virtual = about->is_virtual;
    d->grows = about->grows;
    d->members = about->members;
    d->cache = about->cache;
    d->memory.id = 0;
    strcat(about->text, d->name ? d->name : "");
    struct stream *s = find_entry(d, about->text);
    if (!s && (s = new_entry(ENTRY_STREAM, sizeof *s, about->text))) {
        index_entry(d, about->text, s);
        s->type = about->type;
        s->rank = about->rank;
        s->address = (word)d->address;
        s->file_flushes_seen = d->file->flushes.calls;
        s->file = d->file->heading.number;
    }
    d->stream = s;
    if (!s)
        return;
    d->fixed = !d->chunked && !d->grows && about->rank > 0 && about->rank == s->rank;
    for (int a = 0; a < s->rank && a < about->rank; a++) {
        s->shape[a] = most(s->shape[a], (word)about->shape[a]);
        d->fixed &= s->shape[a] == (word)about->shape[a];
    }
    s->created |= d->created;
    s->opens.calls += d->early_opens.calls;
    s->opens.time += d->early_opens.time;
    d->early_opens = (struct tally){0};
}

/* A dataset that was described during this opening of its file can have changed only its cache. */
void describe(struct call *call, word id, struct dataset *d)
{
    struct silence before = silence_errors(call->h5);
    bool same = d->described;
    if (same) {
        struct cache cache = true_cache(call->h5, id);
        same = cache.bytes == d->cache.bytes && cache.slots == d->cache.slots;
    }
    struct description *about = same ? NULL : malloc(sizeof *about);
    bool anew = about && describe_dataset(call, id, about);
    restore_errors(call->h5, before);
    lock();
    if (anew)
        give_stream(d, about);
    d->described = d->cache_known = true;
    unlock();
    free(about);
}

void inherit_description(struct dataset *d, const struct dataset *parents)
{
    if (!d->name && parents->name)
        d->name = strdup(parents->name);
    const struct stream *s = parents->stream;
    struct description *about = s && parents->described ? malloc(sizeof *about) : NULL;
    if (!about)
        return;
    *about = (struct description){
        .rank = (int)s->rank, .type = s->type, .members = parents->members, .cache = parents->cache,
        .chunked = parents->chunked, .is_virtual = parents->is_virtual, .grows = parents->grows,
    };
    memcpy(about->shape, s->shape, sizeof about->shape);
    copy_description(about->text, s);
    give_stream(d, about);
    d->fixed &= parents->fixed;
    d->described = true;
    d->cache_known = parents->cache_known;
    free(about);
}

/* Needs the lock. From now on the stream is found under its name. */
static void name_stream(struct dataset *d)
{
    char *text = malloc(MAX_DESCRIPTION);
    struct late_name *entry = text ? new_entry(ENTRY_NAME, sizeof *entry, d->name) : NULL;
    if (entry) {
        entry->stream = d->stream->heading.number;
        copy_description(text, d->stream);
        index_entry(d, text, NULL);
        index_entry(d, strcat(text, d->name), d->stream);
    }
    free(text);
}

/* The library must have a path for the identifier. */
void name_dataset(struct library *h5, word id, struct dataset *d)
{
    char name[MAX_NAME];
    if (h5->H5Iget_name(id, name, sizeof name) <= 0)
        return;
    lock();
    if (!d->name && (d->name = strdup(name)) && d->described && d->stream)
        name_stream(d);
    unlock();
}
