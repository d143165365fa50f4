/* Finds the libhdf5 that a call would have reached. A process may have several, loaded privately. */
#include "watch.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_CALLERS = 256 };

static struct caller callers[MAX_CALLERS];
static int caller_count;
static struct library *libraries;

/* A loaded program or shared library. */
struct object {
    uintptr_t base, low, high;
    const char *name; /* NULL if none was found */
    const ElfW(Dyn) *dynamic;
};

struct search {
    uintptr_t address; /* an address in the wanted object, or 0 to find it by its position */
    int others;        /* how many objects to skip, if the address is 0 */
    struct object found;
};

/* This is the callback of dl_iterate_phdr for find_object. */
static int match_object(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    struct search *search = data;
    struct object object = {.base = info->dlpi_addr, .low = UINTPTR_MAX, .name = info->dlpi_name};
    for (int i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        uintptr_t start = object.base + segment->p_vaddr;
        if (segment->p_type == PT_DYNAMIC)
            object.dynamic = (const void *)start;
        if (segment->p_type != PT_LOAD)
            continue;
        object.low = start < object.low ? start : object.low;
        object.high = start + segment->p_memsz; /* the segments are in ascending order */
    }
    bool wanted = search->address ? object.low <= search->address && search->address < object.high
                                  : search->others-- == 0;
    if (wanted)
        search->found = object;
    return wanted;
}

static struct object find_object(struct search search)
{
    dl_iterate_phdr(match_object, &search);
    return search.found;
}

static struct object object_at(const void *address)
{
    return find_object((struct search){.address = (uintptr_t)address, .others = -1});
}

/* Calls the C library's dlclose, which this library replaces below. */
static int real_dlclose(void *handle)
{
    static int (*cached)(void *);
    int (*real)(void *) = __atomic_load_n(&cached, __ATOMIC_RELAXED);
    if (!real) {
        real = dlsym(RTLD_NEXT, "dlclose");
        __atomic_store_n(&cached, real, __ATOMIC_RELAXED);
    }
    return real(handle);
}

/* Returns a handle that holds no reference, so that the program can still unload the object. It is valid until then. */
static void *handle_of(struct object object)
{
    void *handle = dlopen(object.name[0] ? object.name : NULL, RTLD_LAZY | RTLD_NOLOAD);
    if (handle)
        real_dlclose(handle);
    return handle;
}

static void *symbol_from(struct object object, const char *name)
{
    void *handle = object.name ? handle_of(object) : NULL;
    return handle ? dlsym(handle, name) : NULL;
}

/* Looks a symbol up from the main program. A search with RTLD_DEFAULT would keep the symbol's library loaded for
 * good. */
void *global_symbol(const char *name) { return symbol_from((struct object){.name = ""}, name); }

static uintptr_t dynamic_value(struct object object, int tag)
{
    for (const ElfW(Dyn) *entry = object.dynamic; entry && entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    }
    return 0;
}

/* Returns the table that an entry of the dynamic section points to. Some loaders leave its address relative. */
static const void *dynamic_table(struct object object, int tag)
{
    uintptr_t address = dynamic_value(object, tag);
    return (const void *)(address != 0 && address < object.base ? address + object.base : address);
}

/* Returns H5open of the library to which the loader has bound the object's other HDF5 symbols. That is
 * exact, where a search by name would miss symbol versions and the order of loading. */
static void *h5open_by_relocations(struct object object, int table_tag, int size_tag)
{
    const ElfW(Rela) *relocations = dynamic_table(object, table_tag);
    const ElfW(Sym) *symbols = dynamic_table(object, DT_SYMTAB);
    const char *names = dynamic_table(object, DT_STRTAB);
    if (!relocations || !symbols || !names)
        return NULL;
    uintptr_t ours = object_at(callers).low;
    for (size_t i = 0; i < dynamic_value(object, size_tag) / sizeof *relocations; i++) {
        const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
        if (symbol->st_shndx != SHN_UNDEF || strncmp(names + symbol->st_name, "H5", 2) != 0)
            continue;
        struct object target = object_at(*(void **)(object.base + relocations[i].r_offset));
        bool elsewhere = target.name && target.name[0] && target.low != object.low && target.low != ours;
        void *found = elsewhere ? symbol_from(target, "H5open") : NULL;
        if (found)
            return found;
    }
    return NULL;
}

/* Returns H5open of the first loaded object that has one. */
static void *h5open_anywhere(void)
{
    for (int n = 0;; n++) {
        struct object object = find_object((struct search){.others = n});
        void *found = symbol_from(object, "H5open");
        if (found || !object.name)
            return found;
    }
}

/* Looks up the functions of the libhdf5 that h5open belongs to. It is not supported if one of them is missing. */
static struct library *new_library(void *h5open)
{
    struct library *h5 = calloc(1, sizeof *h5);
    if (!h5)
        return NULL;
    h5->handle = handle_of(object_at(h5open));
    h5->supported = true;
#define RESOLVE(result, name, parameters) \
    h5->name = dlsym(h5->handle, #name);  \
    h5->supported &= h5->name != NULL;
    QUERIES(RESOLVE)
    h5->get_info = dlsym(h5->handle, "H5Oget_info3");
    if (!h5->get_info) /* this one came with 1.10.3 */
        h5->get_info = dlsym(h5->handle, "H5Oget_info2");
    h5->supported &= h5->get_info != NULL;
    h5->parallel = dlsym(h5->handle, "H5Pset_fapl_mpio") != NULL;
    h5->mpi_initialized = dlsym(h5->handle, "PMPI_Initialized");
    if (!h5->supported && settings.given)
        create_marker("old");
    return h5;
}

/* Returns the one struct for the libhdf5 that h5open belongs to, or NULL if h5open is NULL. */
static struct library *library_of(void *h5open)
{
    struct library *fresh = h5open ? new_library(h5open) : NULL;
    if (!fresh)
        return NULL;
    struct library *known = NULL;
    lock();
    for (struct library *h5 = libraries; h5 && !known; h5 = h5->next) {
        if (!h5->unloaded && h5->handle == fresh->handle)
            known = h5;
    }
    if (!known) {
        fresh->next = libraries;
        __atomic_store_n(&libraries, fresh, __ATOMIC_RELEASE);
    }
    unlock();
    if (!known)
        return fresh;
    free(fresh);
    return known;
}

/* Returns netCDF's version if the object is libnetcdf itself, and otherwise NULL. */
static const char *netcdf_version(struct object object)
{
    const char *(*version)(void) = symbol_from(object, "nc_inq_libvers");
    return version && object_at(version).low == object.low ? version() : NULL;
}

bool under_mpi(struct library *h5)
{
    int initialized = h5->parallel;
    if (h5->parallel && h5->mpi_initialized)
        h5->mpi_initialized(&initialized);
    return initialized;
}

/* Adds a caller to the cache, and needs the lock. Readers do not take the lock, so a slot is valid only once its upper
 * bound is set. */
static void remember_caller(struct caller caller)
{
    int slot = 0;
    while (slot < caller_count && callers[slot].high != 0)
        slot++;
    if (slot == MAX_CALLERS)
        return;
    callers[slot].low = caller.low;
    callers[slot].library = caller.library;
    callers[slot].netcdf = caller.netcdf;
    callers[slot].hints = caller.hints;
    __atomic_store_n(&callers[slot].high, caller.high, __ATOMIC_RELEASE);
    if (slot == caller_count)
        __atomic_store_n(&caller_count, slot + 1, __ATOMIC_RELEASE);
}

/* Returns the object that holds a return address, with the libhdf5 that its calls would reach without this library. */
struct caller find_caller(void *address)
{
    static __thread struct caller last;
    for (int i = __atomic_load_n(&caller_count, __ATOMIC_ACQUIRE) - 1; i >= 0; i--) {
        if ((uintptr_t)address < __atomic_load_n(&callers[i].high, __ATOMIC_ACQUIRE) && callers[i].low <= (uintptr_t)address)
            return last = callers[i];
    }

    struct object object = object_at(address);
    if (last.library && object.low == object_at(callers).low) /* The callback of an iteration made a tail call. */
        return last;
    void *h5open = h5open_by_relocations(object, DT_JMPREL, DT_PLTRELSZ);
    h5open = h5open ? h5open : h5open_by_relocations(object, DT_RELA, DT_RELASZ);
    h5open = h5open ? h5open : symbol_from(object, "H5open");
    h5open = h5open ? h5open : global_symbol("H5open");
    if (!h5open) { /* a tail call hides the caller */
        if (!last.library || last.library->unloaded)
            last.library = library_of(h5open_anywhere());
        last.netcdf = NULL; /* it may have been unloaded */
        dlerror();
        return last;
    }
    int hints = object.name ? hints_for(object.name) : 0;
    last = (struct caller){object.low, object.high, library_of(h5open), netcdf_version(object), hints};
    dlerror();
    lock();
    if (object.name)
        remember_caller(last);
    unlock();
    return last;
}

/* Drops the libraries and callers that are no longer loaded, since other code may later get the same addresses. */
static void forget_unloaded(void)
{
    for (struct library *h5 = __atomic_load_n(&libraries, __ATOMIC_ACQUIRE); h5; h5 = h5->next) {
        if (!h5->unloaded && !object_at(h5->H5open).name)
            h5->unloaded = true;
    }
    for (int i = __atomic_load_n(&caller_count, __ATOMIC_ACQUIRE) - 1; i >= 0; i--) {
        struct caller *caller = &callers[i];
        uintptr_t high = __atomic_load_n(&caller->high, __ATOMIC_ACQUIRE);
        if (high && (object_at((void *)caller->low).high != high || (caller->library && caller->library->unloaded)))
            __atomic_store_n(&caller->high, 0, __ATOMIC_RELEASE);
    }
}

EXPORTED int dlclose(void *handle)
{
    int result = real_dlclose(handle);
    int saved_errno = errno;
    forget_unloaded();
    errno = saved_errno;
    return result;
}

static int mark_library(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size, (void)data;
    static const char *const names[] = {"libhdf5", "libnetcdf", "libjulia"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (strstr(basename(info->dlpi_name), names[i]))
            create_marker(names[i]);
    }
    return 0;
}

/* Creates a marker for each loaded library that could explain a trace in which no call was seen. */
void note_loaded_libraries(void) { dl_iterate_phdr(mark_library, NULL); }

/* Switches off the automatic error handler, and returns it. A handler that the program set through the old interface
 * cannot be saved, and so stays on. */
struct error_handler silence_errors(struct library *h5)
{
    struct error_handler before = {0};
    unsigned is_v2;
    if (h5->H5Eauto_is_v2(0, &is_v2) >= 0 && is_v2)
        h5->H5Eget_auto2(0, &before.handler, &before.data);
    if (before.handler)
        h5->H5Eset_auto2(0, NULL, NULL);
    return before;
}

void restore_handler(struct library *h5, struct error_handler before)
{
    if (before.handler)
        h5->H5Eset_auto2(0, before.handler, before.data);
}

void restore_errors(struct library *h5, struct error_handler before)
{
    h5->H5Eclear2(0);
    restore_handler(h5, before);
}
