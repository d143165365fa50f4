/* Search trees, and the index of the log's entries. */
#include "watch.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

word fork_generation;

void *look_up(void **tree, const void *key, comparison *compare)
{
    void **found = tfind(key, tree, compare);
    return found ? *found : NULL;
}

void *insert(void **tree, const void *value, size_t size, comparison *compare)
{
    void *copy = malloc(size);
    void **found = copy ? tsearch(memcpy(copy, value, size), tree, compare) : NULL;
    if (!found || *found != copy)
        free(copy);
    return found ? *found : NULL;
}

/* The key of an entry includes the fork generation, so that a child does not find the entries of its parent's log. */
struct indexed {
    const void *owner;
    word fork_generation;
    char *text;
    void *entry;
};

static void *entries;

static int compare_indexed(const void *a, const void *b)
{
    const struct indexed *first = a, *second = b;
    int order = memcmp(first, second, offsetof(struct indexed, text));
    return order ? order : strcmp(first->text, second->text);
}

void *find_entry(const void *owner, const char *text)
{
    struct indexed key = {owner, fork_generation, (char *)text, NULL};
    struct indexed *found = look_up(&entries, &key, compare_indexed);
    return found ? found->entry : NULL;
}

void index_entry(const void *owner, const char *text, void *entry)
{
    struct indexed key = {owner, fork_generation, strdup(text), NULL};
    struct indexed *indexed = key.text ? insert(&entries, &key, sizeof key, compare_indexed) : NULL;
    if (!indexed || indexed->text != key.text)
        free(key.text);
    if (indexed)
        indexed->entry = entry;
}
