/* Applies --chunk-cache and --chunk-slots. */
#include "watch.h"

#include <dlfcn.h>

static bool cache_given(void) { return settings.cache_bytes >= 0 || settings.cache_slots >= 0; }

static size_t setting_or(word given, size_t otherwise) { return given >= 0 ? (size_t)given : otherwise; }

/* Returns the class of file access lists. A program that names the class's variable has its own copy of it, which the
 * library then uses. */
static word file_access_class(struct library *h5)
{
    static const char name[] = "H5P_CLS_FILE_ACCESS_ID_g";
    h5->H5open();
    word *id = dlsym(h5->handle, name);
    if (id && *id < 0)
        id = global_symbol(name);
    return id ? *id : -1;
}

/* Returns a copy of a file access list with the chunk cache of the settings, or list itself if they have none. */
word file_list_with_cache(struct call *call, word list)
{
    if (!cache_given())
        return list;
    struct library *h5 = call->h5;
    struct error_handler before = silence_errors(h5);
    call->own_list = list == 0 ? h5->H5Pcreate(file_access_class(h5)) : h5->H5Pcopy(list);
    int unused;
    size_t slots, bytes;
    double preemption;
    if (h5->H5Pget_cache(call->own_list, &unused, &slots, &bytes, &preemption) >= 0) {
        list = call->own_list;
        h5->H5Pset_cache(list, unused, setting_or(settings.cache_slots, slots), setting_or(settings.cache_bytes, bytes),
                         preemption);
    }
    restore_errors(h5, before);
    return list;
}

/* Does the same for a dataset access list. The default list stays, since the dataset then gets the cache of its
 * file. */
word dataset_list_with_cache(struct call *call, word list)
{
    if (!cache_given() || list == 0)
        return list;
    struct library *h5 = call->h5;
    struct error_handler before = silence_errors(h5);
    call->own_list = h5->H5Pcopy(list);
    size_t slots, bytes;
    double preemption;
    if (h5->H5Pget_chunk_cache(call->own_list, &slots, &bytes, &preemption) >= 0) {
        list = call->own_list;
        h5->H5Pset_chunk_cache(list, setting_or(settings.cache_slots, slots), setting_or(settings.cache_bytes, bytes),
                               preemption);
    }
    restore_errors(h5, before);
    return list;
}
