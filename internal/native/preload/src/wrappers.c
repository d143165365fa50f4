/* The functions that stand in for libhdf5's. Their arguments are a to k, in order. An async form has
 * three more in front (its caller's file, function and line), and an event set at the end. */
#include "watch.h"

#define ARGUMENTS_0(T)
#define ARGUMENTS_1(T) T a
#define ARGUMENTS_2(T) ARGUMENTS_1(T), T b
#define ARGUMENTS_3(T) ARGUMENTS_2(T), T c
#define ARGUMENTS_4(T) ARGUMENTS_3(T), T d
#define ARGUMENTS_5(T) ARGUMENTS_4(T), T e
#define ARGUMENTS_6(T) ARGUMENTS_5(T), T f
#define ARGUMENTS_7(T) ARGUMENTS_6(T), T g
#define ARGUMENTS_8(T) ARGUMENTS_7(T), T h
#define ARGUMENTS_9(T) ARGUMENTS_8(T), T i
#define ARGUMENTS_10(T) ARGUMENTS_9(T), T j
#define ARGUMENTS_11(T) ARGUMENTS_10(T), T k

/* Defines a wrapper with n arguments. If timed is true, the code in before runs ahead of the real call, and the code in
 * after runs if that succeeded. */
#define WRAP(type, name, n, timed, kind, before, after)                                                            \
    EXPORTED type name(ARGUMENTS_##n(word))                                                                        \
    {                                                                                                              \
        struct call call;                                                                                          \
        type (*real)(ARGUMENTS_##n(word)) = enter_wrapper(&call, __COUNTER__, #name, __builtin_return_address(0)); \
        if (!real)                                                                                                 \
            return -1;                                                                                             \
        if (!call.watched || !(timed)) {                                                                           \
            leave_wrapper(&call);                                                                                  \
            return real(ARGUMENTS_##n());                                                                          \
        }                                                                                                          \
        __attribute__((unused)) struct dataset *dataset = NULL;                                                    \
        before;                                                                                                    \
        start_clock(&call);                                                                                        \
        type result = real(ARGUMENTS_##n());                                                                       \
        if (stop_clock(&call, kind, result >= 0)) {                                                                \
            after;                                                                                                 \
        }                                                                                                          \
        leave_wrapper(&call);                                                                                      \
        return result;                                                                                             \
    }

#define TIME(type, name, n, kind) WRAP(type, name, n, true, kind, , )

/* Defines a wrapper that is not timed, and only evaluates effect before it calls the real function. */
#define INTERCEPT(name, n, effect) WRAP(int, name, n, (effect, false), CALL_FAILED, , )

#define PATH(argument) ((const char *)argument)

/* Files */

#define OPEN_FILE(name, n, path, flags, list)                                                           \
    WRAP(word, name, n, true, CALL_FILE_OPEN,                                                           \
         (path = swapped_name(&call, path, (unsigned)flags), list = file_list_with_cache(&call, list)), \
         file_opened(&call, result, list, flags & 1, false))
OPEN_FILE(H5Fopen, 3, a, b, c)
OPEN_FILE(H5Fopen_async, 7, d, e, f)

#define CREATE_FILE(name, n, path, list)                                                      \
    WRAP(word, name, n, true, CALL_FILE_OPEN,                                                 \
         (path = (word)requested_name(PATH(path)), list = file_list_with_cache(&call, list)), \
         file_opened(&call, result, list, true, true))
CREATE_FILE(H5Fcreate, 4, a, d)
CREATE_FILE(H5Fcreate_async, 8, d, g)

/* A swapped file keeps the name by which the program asked for it. */
EXPORTED word H5Fget_name(word id, char *buffer, size_t size)
{
    struct call call;
    word (*real)(word, char *, size_t) = enter_wrapper(&call, __COUNTER__, "H5Fget_name", __builtin_return_address(0));
    bool may_be_swapped = call.watched && settings.swap_count > 0;
    leave_wrapper(&call);
    if (!real)
        return -1;
    return may_be_swapped ? requested_file_name(real, id, buffer, size) : real(id, buffer, size);
}

#define FLUSH(name, n, id, whole_file) WRAP(int, name, n, true, CALL_FLUSH, , record_flush(&call, id, whole_file))
FLUSH(H5Fflush, 2, a, true)
FLUSH(H5Fflush_async, 6, d, true)
FLUSH(H5Dflush, 1, a, false)

/* Opening and closing objects */

#define OPEN(name, n, before, location, path, created)                                                     \
    WRAP(word, name, n, true, kind_of(result) == ID_DATASET ? CALL_DATASET_OPEN : CALL_OTHER_OPEN, before, \
         object_opened(&call, result, location, PATH(path), created))
#define WITH_CACHE(list) list = dataset_list_with_cache(&call, list)
OPEN(H5Dopen1, 2, , a, b, false)
OPEN(H5Dopen2, 3, WITH_CACHE(c), a, b, false)
OPEN(H5Dopen_async, 7, WITH_CACHE(f), d, e, false)
OPEN(H5Dcreate1, 5, , a, b, true)
OPEN(H5Dcreate2, 7, WITH_CACHE(g), a, b, true)
OPEN(H5Dcreate_anon, 5, WITH_CACHE(e), a, NULL, true)
OPEN(H5Dcreate_async, 11, WITH_CACHE(j), d, e, true)
OPEN(H5Gopen1, 2, , a, b, false)
OPEN(H5Gopen2, 3, , a, b, false)
OPEN(H5Gopen_async, 7, , d, e, false)
OPEN(H5Gcreate1, 3, , a, b, true)
OPEN(H5Gcreate2, 5, , a, b, true)
OPEN(H5Gcreate_anon, 3, , a, NULL, true)
OPEN(H5Gcreate_async, 9, , d, e, true)
OPEN(H5Oopen, 3, , a, b, false)
OPEN(H5Oopen_async, 7, , d, e, false)
OPEN(H5Oopen_by_addr, 2, , a, NULL, false)
OPEN(H5Oopen_by_idx, 6, note_group_path(call.h5, NULL), a, b, false)
OPEN(H5Oopen_by_idx_async, 10, note_group_path(call.h5, NULL), d, e, false)
OPEN(H5Oopen_by_token, 3, , a, NULL, false) /* a token takes two words */
OPEN(H5Rdereference1, 3, , a, NULL, false)
OPEN(H5Rdereference2, 4, , a, NULL, false)
OPEN(H5Ropen_object, 3, , 0, NULL, false)
OPEN(H5Ropen_object_async, 7, , 0, NULL, false)

/* h5py creates a dataset without a name, writes it, and then links it. */
WRAP(int, H5Olink, 5, true, CALL_OTHER_OPEN, , object_linked(&call, a, b, PATH(c)))

/* Links, which give open groups their paths */

INTERCEPT(H5Ldelete, 3, link_deleted(call.h5, PATH(b)))
INTERCEPT(H5Ldelete_async, 7, link_deleted(call.h5, PATH(e)))
INTERCEPT(H5Ldelete_by_idx, 6, link_deleted(call.h5, NULL))
INTERCEPT(H5Ldelete_by_idx_async, 10, link_deleted(call.h5, NULL))
INTERCEPT(H5Gunlink, 2, link_deleted(call.h5, PATH(b)))
INTERCEPT(H5Lmove, 6, note_group_path(call.h5, PATH(d)))
INTERCEPT(H5Gmove, 3, note_group_path(call.h5, PATH(c)))
INTERCEPT(H5Gmove2, 4, note_group_path(call.h5, PATH(d)))

/* h5py closes everything through H5Idec_ref. */
#define CLOSE(name, n, id)                                                  \
    WRAP(int, name, n, kind_of(id) == ID_FILE || kind_of(id) == ID_DATASET, \
         kind_of(id) == ID_FILE ? CALL_FILE_CLOSE : CALL_DATASET_CLOSE, , object_closed(&call, id))
CLOSE(H5Fclose, 1, a)
CLOSE(H5Fclose_async, 5, d)
CLOSE(H5Dclose, 1, a)
CLOSE(H5Dclose_async, 5, d)
CLOSE(H5Oclose, 1, a)
CLOSE(H5Oclose_async, 5, d)
CLOSE(H5Idec_ref, 1, a)

/* Transfers */

#define TRANSFER(name, n, kind, id, type, memory, space)                       \
    WRAP(int, name, n, true, kind, dataset = note_pending_transfer(&call, id), \
         record_transfer(&call, dataset, kind, id, type, memory, space))
TRANSFER(H5Dread, 6, CALL_READ, a, b, c, d)
TRANSFER(H5Dwrite, 6, CALL_WRITE, a, b, c, d)
TRANSFER(H5Dread_async, 10, CALL_READ, d, e, f, g)
TRANSFER(H5Dwrite_async, 10, CALL_WRITE, d, e, f, g)

/* Counts each dataset of a multi-dataset transfer as one call, with an equal share of the time. */
static void record_multi_transfer(const struct call *call, int kind, word count, const word *ids, const word *types,
                             const word *memories, const word *spaces)
{
    for (word i = 0; i < count; i++) {
        struct call share = *call;
        share.uncounted = false;
        share.began = call->began + duration(call) * i / count;
        share.ended = call->began + duration(call) * (i + 1) / count;
        share.storage_bytes /= count;
        record_transfer(&share, used_dataset(&share, ids[i]), kind, ids[i], types[i], memories[i], spaces[i]);
    }
    lock();
    header()->calls[kind].calls += count - 1;
    unlock();
}

#define TRANSFER_MANY(name, n, kind, count, ids, types, memories, spaces) \
    WRAP(int, name, n, true, kind, ,                                      \
         record_multi_transfer(&call, kind, count, (word *)ids, (word *)types, (word *)memories, (word *)spaces))
TRANSFER_MANY(H5Dread_multi, 7, CALL_READ, a, b, c, d, e)
TRANSFER_MANY(H5Dwrite_multi, 7, CALL_WRITE, a, b, c, d, e)
TRANSFER_MANY(H5Dread_multi_async, 11, CALL_READ, d, e, f, g, h)
TRANSFER_MANY(H5Dwrite_multi_async, 11, CALL_WRITE, d, e, f, g, h)

#define TRANSFER_CHUNK(name, n, timed, kind, origin, bytes)                    \
    WRAP(int, name, n, timed, kind, dataset = note_pending_transfer(&call, a), \
         record_chunk_transfer(&call, dataset, kind, a, origin, bytes))
TRANSFER_CHUNK(H5Dread_chunk, 5, true, CALL_CHUNK_READ, c, -1)
TRANSFER_CHUNK(H5Dread_chunk1, 5, true, CALL_CHUNK_READ, c, -1)
TRANSFER_CHUNK(H5Dread_chunk2, 6, e != 0, CALL_CHUNK_READ, c, -1) /* with no buffer it asks for the size */
TRANSFER_CHUNK(H5Dwrite_chunk, 6, true, CALL_CHUNK_WRITE, d, e)

#define EXTEND(name, n, id, shape)                                                    \
    WRAP(int, name, n, true, CALL_EXTEND, dataset = note_pending_transfer(&call, id), \
         record_extension(&call, dataset, shape))
EXTEND(H5Dset_extent, 2, a, b)
EXTEND(H5Dset_extent_async, 6, d, e)
EXTEND(H5Dextend, 2, a, b)

/* Attributes */

TIME(int, H5Aread, 3, CALL_ATTRIBUTE_READ)
TIME(int, H5Aread_async, 7, CALL_ATTRIBUTE_READ)
TIME(int, H5Awrite, 3, CALL_ATTRIBUTE_WRITE)
TIME(int, H5Awrite_async, 7, CALL_ATTRIBUTE_WRITE)
TIME(word, H5Aopen, 3, CALL_OTHER_OPEN)
TIME(word, H5Aopen_async, 7, CALL_OTHER_OPEN)
TIME(word, H5Aopen_by_name, 5, CALL_OTHER_OPEN)
TIME(word, H5Aopen_by_idx, 7, CALL_OTHER_OPEN)
TIME(word, H5Aopen_name, 2, CALL_OTHER_OPEN)
TIME(word, H5Acreate2, 6, CALL_OTHER_OPEN)
TIME(word, H5Acreate_by_name, 8, CALL_OTHER_OPEN)

/* Listing a file and looking up its objects, which read their headers */

/* An iteration takes the place of the program's callback and of its data, so as to leave out the time spent there. */
struct iteration {
    struct call *call;
    word callback, data;
};

static int call_back_with_info(word id, word name, word info, const struct iteration *iteration)
{
    pause_call(iteration->call, CALL_LISTING);
    int result = ((int (*)(word, word, word, word))iteration->callback)(id, name, info, iteration->data);
    resume_call(iteration->call);
    return result;
}

static int call_back(word id, word name, const struct iteration *iteration)
{
    pause_call(iteration->call, CALL_LISTING);
    int result = ((int (*)(word, word, word))iteration->callback)(id, name, iteration->data);
    resume_call(iteration->call);
    return result;
}

/* A null callback is passed on, for the library to refuse. */
#define ITERATE(name, n, ours, callback, data)                                     \
    WRAP(int, name, n, callback != 0, CALL_LISTING,                                \
         struct iteration iteration = ((struct iteration){&call, callback, data}); \
         callback = (word)ours; data = (word)&iteration, )
ITERATE(H5Ovisit, 5, call_back_with_info, d, e)
ITERATE(H5Ovisit1, 5, call_back_with_info, d, e)
ITERATE(H5Ovisit2, 6, call_back_with_info, d, e)
ITERATE(H5Ovisit3, 6, call_back_with_info, d, e)
ITERATE(H5Ovisit_by_name, 7, call_back_with_info, e, f)
ITERATE(H5Ovisit_by_name1, 7, call_back_with_info, e, f)
ITERATE(H5Ovisit_by_name2, 8, call_back_with_info, e, f)
ITERATE(H5Ovisit_by_name3, 8, call_back_with_info, e, f)
ITERATE(H5Lvisit, 5, call_back_with_info, d, e)
ITERATE(H5Lvisit1, 5, call_back_with_info, d, e)
ITERATE(H5Lvisit2, 5, call_back_with_info, d, e)
ITERATE(H5Lvisit_by_name, 7, call_back_with_info, e, f)
ITERATE(H5Lvisit_by_name1, 7, call_back_with_info, e, f)
ITERATE(H5Lvisit_by_name2, 7, call_back_with_info, e, f)
ITERATE(H5Literate, 6, call_back_with_info, e, f)
ITERATE(H5Literate1, 6, call_back_with_info, e, f)
ITERATE(H5Literate2, 6, call_back_with_info, e, f)
ITERATE(H5Literate_by_name, 8, call_back_with_info, f, g)
ITERATE(H5Literate_by_name1, 8, call_back_with_info, f, g)
ITERATE(H5Literate_by_name2, 8, call_back_with_info, f, g)
ITERATE(H5Aiterate2, 6, call_back_with_info, e, f)
ITERATE(H5Aiterate_by_name, 8, call_back_with_info, f, g)
ITERATE(H5Aiterate1, 4, call_back, c, d)
ITERATE(H5Giterate, 5, call_back, d, e)

TIME(int, H5Lexists, 3, CALL_LISTING)
TIME(int, H5Oexists_by_name, 3, CALL_LISTING)
TIME(int, H5Gget_info, 2, CALL_LISTING)
TIME(int, H5Gget_info_by_name, 4, CALL_LISTING)
TIME(int, H5Gget_num_objs, 2, CALL_LISTING)
TIME(int, H5Gget_objtype_by_idx, 2, CALL_LISTING)
TIME(word, H5Gget_objname_by_idx, 4, CALL_LISTING)
TIME(word, H5Lget_name_by_idx, 8, CALL_LISTING)
TIME(int, H5Oget_info, 2, CALL_LISTING)
TIME(int, H5Oget_info1, 2, CALL_LISTING)
TIME(int, H5Oget_info2, 3, CALL_LISTING)
TIME(int, H5Oget_info3, 3, CALL_LISTING)
TIME(int, H5Oget_info_by_name, 4, CALL_LISTING)
TIME(int, H5Oget_info_by_name1, 4, CALL_LISTING)
TIME(int, H5Oget_info_by_name2, 5, CALL_LISTING)
TIME(int, H5Oget_info_by_name3, 5, CALL_LISTING)
TIME(int, H5Oget_native_info, 3, CALL_LISTING)

/* Selections. Only building one from parts takes time. */

enum { SELECT_SET = 0 };
WRAP(int, H5Sselect_hyperslab, 6, (int)b != SELECT_SET, CALL_SELECT, , )
TIME(int, H5Sselect_elements, 4, CALL_SELECT)
TIME(int, H5Smodify_select, 3, CALL_SELECT)
TIME(word, H5Scombine_select, 3, CALL_SELECT)
TIME(word, H5Scombine_hyperslab, 6, CALL_SELECT)

INTERCEPT(H5Soffset_simple, 2, offsets_used = true)

/* The library */

INTERCEPT(H5close, 0, library_closed(call.h5))

_Static_assert(__COUNTER__ <= MAX_WRAPPED, "each wrapper needs a slot");
