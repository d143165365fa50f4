/* Gives a dataset its stream in the log, and its name. */
#include "watch.h"

#include <stdlib.h>
#include <string.h>

/* Copies a stream's text, without its name. */
static void copy_description(char text[MAX_DESCRIPTION], const struct stream *stream)
{
    enum { LINES_BEFORE_NAME = 8 };
    const char *logged = (const char *)(stream + 1), *name = logged;
    for (int line = 0; line < LINES_BEFORE_NAME && strchr(name, '\n'); line++)
        name = strchr(name, '\n') + 1;
    memcpy(text, logged, (size_t)(name - logged));
    text[name - logged] = '\0';
}

/* Gives a dataset the stream that matches its description and name, and creates one if there is none. It appends the
 * name to about->text, and needs the lock. */
static void assign_stream(struct dataset *d, struct description *about)
{
    d->properties = about->properties;
    d->memory.id = 0;
    strcat(about->text, d->name ? d->name : "");
    struct stream *s = find_entry(d, about->text);
    if (!s && (s = new_entry(ENTRY_STREAM, sizeof *s, about->text))) {
        index_entry(d, about->text, s);
        s->type = about->type;
        s->rank = about->rank;
        s->hints = about->hints;
        s->address = (word)d->address;
        s->file_flushes_seen = d->file->flushes.calls;
        s->file = d->file->head.number;
    }
    d->stream = s;
    if (!s)
        return;
    d->fixed = !d->properties.chunked && !d->properties.grows && about->rank > 0 && about->rank == s->rank;
    for (int a = 0; a < s->rank && a < about->rank; a++) {
        s->shape[a] = max_word(s->shape[a], (word)about->shape[a]);
        d->fixed &= s->shape[a] == (word)about->shape[a];
    }
    s->created |= d->created;
    s->opens.calls += d->early_opens.calls;
    s->opens.time += d->early_opens.time;
    d->early_opens = (struct tally){0};
}

/* Describes a dataset and gives it its stream. If it was described since its file was last opened, only its cache can
 * have changed, so that is checked first. */
void update_description(struct call *call, word id, struct dataset *d)
{
    struct error_handler before = silence_errors(call->h5);
    bool same = d->described;
    if (same) {
        struct cache cache = query_chunk_cache(call->h5, id);
        same = cache.bytes == d->properties.cache.bytes && cache.slots == d->properties.cache.slots;
    }
    struct description *about = same ? NULL : malloc(sizeof *about);
    bool described = about && describe_dataset(call, id, about);
    restore_errors(call->h5, before);
    lock();
    if (described)
        assign_stream(d, about);
    d->described = d->cache_known = true;
    unlock();
    free(about);
}

/* Gives a forked child's dataset the name and the description that it has in the parent. */
void inherit_description(struct dataset *d, const struct dataset *in_parent)
{
    if (!d->name && in_parent->name)
        d->name = strdup(in_parent->name);
    const struct stream *s = in_parent->stream;
    struct description *about = s && in_parent->described ? malloc(sizeof *about) : NULL;
    if (!about)
        return;
    *about = (struct description){.properties = in_parent->properties, .rank = (int)s->rank, .type = s->type};
    about->hints = (int)s->hints;
    memcpy(about->shape, s->shape, sizeof about->shape);
    copy_description(about->text, s);
    assign_stream(d, about);
    d->fixed &= in_parent->fixed;
    d->described = true;
    d->cache_known = in_parent->cache_known;
    free(about);
}

/* Logs the name of a stream that began without one, and indexes the stream under that name. It needs the lock. */
static void name_stream(struct dataset *d)
{
    char *text = malloc(MAX_DESCRIPTION);
    struct late_name *entry = text ? new_entry(ENTRY_NAME, sizeof *entry, d->name) : NULL;
    if (entry) {
        entry->stream = d->stream->head.number;
        copy_description(text, d->stream);
        index_entry(d, text, NULL);
        index_entry(d, strcat(text, d->name), d->stream);
    }
    free(text);
}

/* Asks the library for a dataset's name. The library must have a path for the identifier (see names.c). */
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
