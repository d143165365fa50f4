/* Reads H5GAUGE_WATCH, which has commas between these: the origin, the cache's bytes and slots, the logs' total and
 * folder, and for both sides of each swap the path, the inode and the time of the last change. Paths are in
 * hexadecimal, so that any launcher can pass them on. */
#include "watch.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct settings settings;

/* What is left to read of the variable, and whether it had too few words. */
struct reader {
    char *rest;
    bool exhausted;
};

static char *next_word(struct reader *reader)
{
    static char none[] = "";
    reader->exhausted |= !reader->rest;
    return reader->rest ? strsep(&reader->rest, ",") : none;
}

static word next_number(struct reader *reader) { return strtoll(next_word(reader), NULL, 10); }

static char *next_path(struct reader *reader)
{
    char *path = next_word(reader);
    size_t length = strlen(path) / 2;
    for (size_t i = 0; i < length; i++) {
        char digits[] = {path[2 * i], path[2 * i + 1], '\0'};
        path[i] = (char)strtol(digits, NULL, 16);
    }
    path[length] = '\0';
    return path;
}

static void read_side(struct reader *reader, struct swap_side *side)
{
    side->path = next_path(reader);
    side->inode = next_number(reader);
    side->last_change = next_number(reader);
}

void read_settings(void)
{
    static char *volatile text; /* the settings point into it */
    const char *variable = getenv("H5GAUGE_WATCH");
    text = variable ? strdup(variable) : NULL;
    struct reader reader = {.rest = text};
    settings.origin = next_number(&reader);
    settings.cache_bytes = next_number(&reader);
    settings.cache_slots = next_number(&reader);
    settings.total_log_bytes = next_number(&reader);
    settings.folder = next_path(&reader);
    for (; reader.rest && settings.swap_count < MAX_SWAPS; settings.swap_count++) {
        read_side(&reader, &settings.swaps[settings.swap_count].old);
        read_side(&reader, &settings.swaps[settings.swap_count].new);
    }
    /* It is copied now, since a program may later overwrite its name with its arguments. */
    snprintf(settings.command, sizeof settings.command, "%s", program_invocation_short_name);
    settings.given = !reader.exhausted;
}
