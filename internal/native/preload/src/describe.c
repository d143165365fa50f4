/* Asks the library about a dataset, at the moments that queries.h allows. The callers silence the errors. */
#include "watch.h"

#include <string.h>

enum { INTEGER = 0, FLOAT = 1, COMPOUND = 6 };
enum { CONTIGUOUS = 1, CHUNKED, VIRTUAL };

static struct type describe_type(struct library *h5, word id)
{
    struct type type = {.class = h5->H5Tget_class(id), .size = (word)h5->H5Tget_size(id)};
    if (type.class == INTEGER || type.class == FLOAT)
        type.big_endian = type.size > 1 && h5->H5Tget_order(id) == 1;
    if (type.class == INTEGER)
        type.is_signed = h5->H5Tget_sign(id) == 1;
    return type;
}

static bool is_number(struct type type) { return type.class == INTEGER || type.class == FLOAT; }

struct cache query_chunk_cache(struct library *h5, word dataset)
{
    size_t slots = 0, bytes = 0;
    word list = h5->H5Dget_access_plist(dataset);
    h5->H5Pget_chunk_cache(list, &slots, &bytes, NULL);
    h5->H5Pclose(list);
    return (struct cache){(word)bytes, (word)slots};
}

/* A text that is built by hand, since fprintf would cost as much as all the queries to the library. What does not fit
 * is left out. */
struct text {
    char *next, *end;
};

static void add_char(struct text *text, char character)
{
    if (text->next < text->end)
        *text->next++ = character;
}

static void add_number(struct text *text, hsize number)
{
    if (number >= 10)
        add_number(text, number / 10);
    add_char(text, (char)('0' + number % 10));
}

/* Appends a separator and a number. */
static void add_field(struct text *text, char separator, hsize number)
{
    add_char(text, separator);
    add_number(text, number);
}

static void print_filters(struct text *text, struct library *h5, word list)
{
    enum { MAX_VALUES = 32 };
    int filters = h5->H5Pget_nfilters(list);
    for (int i = 0; i < filters; i++) {
        unsigned flags, values[MAX_VALUES];
        size_t count = MAX_VALUES;
        int id = h5->H5Pget_filter2(list, (unsigned)i, &flags, &count, values, 0, NULL, NULL);
        if (id < 0)
            continue;
        add_field(text, ' ', (hsize)id);
        for (size_t v = 0; v < count && v < MAX_VALUES; v++)
            add_field(text, ':', values[v]);
    }
}

/* Reads the shape without refreshing a virtual dataset. Its first mapping has the extent that it had when it was
 * opened. */
static void describe_shape(struct library *h5, word dataset, word list, struct description *about)
{
    size_t mappings = 0;
    if (about->properties.is_virtual && h5->H5Pget_virtual_count(list, &mappings) < 0)
        mappings = 1;
    hsize limit[MAX_RANK];
    word space = mappings > 0 ? h5->H5Pget_virtual_vspace(list, 0) : h5->H5Dget_space(dataset);
    about->rank = h5->H5Sget_simple_extent_dims(space, about->shape, limit);
about->properties.grows = about->rank > 0 && memcmp(limit, about->shape, (size_t)about->rank * sizeof *limit) != 0;
    h5->H5Sclose(space);
}

/* Writes the text of a stream, as format.h describes it, up to the name. */
static void print_description(const struct call *call, int layout, word list, struct description *about)
{
    struct library *h5 = call->h5;
    struct text text = {about->text, about->text + MAX_DESCRIPTION - MAX_NAME - sizeof "\n"};
    unsigned major, minor, patch;
    h5->H5get_libversion(&major, &minor, &patch);
    add_number(&text, major);
    add_field(&text, '.', minor);
    add_field(&text, '.', patch);
    add_char(&text, '\n');
    for (const char *c = call->from.netcdf; c && (*c == '.' || ('0' <= *c && *c <= '9')); c++)
        add_char(&text, *c);
    add_field(&text, '\n', (hsize)layout);
    add_field(&text, '\n', about->properties.grows);
    add_field(&text, '\n', (hsize)about->properties.cache.bytes);
    add_field(&text, '\n', (hsize)about->properties.cache.slots);
    add_char(&text, '\n');
    hsize chunk[MAX_RANK];
    int axes = about->properties.chunked ? h5->H5Pget_chunk(list, MAX_RANK, chunk) : 0;
    for (int a = 0; a < axes; a++)
        add_field(&text, ' ', chunk[a]);
    add_char(&text, '\n');
    if (about->properties.chunked)
        print_filters(&text, h5, list);
    strcpy(text.next, "\n");
}

/* Returns false if the library cannot describe the dataset. Copying a property list costs more than a small read, so a
 * contiguous dataset is described without its creation list. */
bool describe_dataset(const struct call *call, word dataset, struct description *about)
{
    struct library *h5 = call->h5;
    bool contiguous = h5->H5Dget_offset(dataset) != UINT64_MAX;
    word list = contiguous ? 0 : h5->H5Dget_create_plist(dataset);
    if (list < 0)
        return false;
    int layout = contiguous ? CONTIGUOUS : h5->H5Pget_layout(list);
    about->properties.chunked = layout == CHUNKED;
    about->properties.is_virtual = layout == VIRTUAL;
    if (!about->properties.chunked && h5->default_cache.slots == 0)
        h5->default_cache = query_chunk_cache(h5, dataset);
    about->properties.cache = about->properties.chunked ? query_chunk_cache(h5, dataset) : h5->default_cache;
    describe_shape(h5, dataset, list, about);

    word type = h5->H5Dget_type(dataset);
    about->type = describe_type(h5, type);
    about->properties.members = about->type.class == COMPOUND ? h5->H5Tget_nmembers(type) : 0;
    h5->H5Tclose(type);

    about->hints = call->from.hints;
    print_description(call, layout, list, about);
    if (!contiguous)
        h5->H5Pclose(list);
    return about->rank >= 0;
}

/* Compares the type of a program's buffer with the stored type, to find a conversion or a read of only some fields. */
struct memory_type describe_memory(struct library *h5, struct type stored, int stored_members, word type)
{
    struct memory_type memory = {.id = type, .element_bytes = stored.size, .type = describe_type(h5, type)};
    memory.converts = is_number(stored) && is_number(memory.type) && memcmp(&stored, &memory.type, sizeof stored) != 0;
    int members = stored.class == COMPOUND && memory.type.class == COMPOUND ? h5->H5Tget_nmembers(type) : 0;
    if (members > 0 && members < stored_members) {
        memory.element_bytes = memory.type.size;
        char *name = members == 1 ? h5->H5Tget_member_name(type, 0) : NULL;
        if (name && strlen(name) < sizeof memory.field)
            strcpy(memory.field, name);
        h5->H5free_memory(name);
    }
    return memory;
}
