/* Every call that the watcher makes into libhdf5 for itself. None may be collective, refresh a dataset or search a
 * file. Before you add one, read its source in 1.10, 1.14 and 2.x.
 *
 * These only read or copy what the library has in memory, and may be made at any time: the H5E, H5S and H5T calls, the
 * getters and setters of H5P, H5get_libversion, H5free_memory, H5Iis_valid, H5Fget_name, H5Dget_offset and H5Dget_type.
 * The others are restricted:
 *
 * H5Oget_info2 or 3 (get_info in struct library), H5Dget_create_plist  Read the object's header through the metadata
 *     cache. With collective metadata reads that is a broadcast, unless the header has just been read. So under MPI
 *     they directly follow the program's own open or create of that dataset, and are never made on a file.
 * H5Dget_access_plist, H5Pcopy, H5Pclose  Duplicate or free the communicator in a list. Under MPI they are made only
 *     around an open or a create, which copies the same list.
 * H5Dget_space  Opens the sources of a virtual dataset and refreshes its extent. It is never made on one that has a
 *     mapping; H5Pget_virtual_vspace gives that one's shape.
 * H5Iget_name  Searches the file for an object that has no path. It is made only where names.c knows of one.
 * H5Dget_chunk_storage_size  Looks up a chunk. It directly follows H5Dread_chunk, whose look-up the library still has.
 * H5open, H5Pcreate  Start the library. They directly precede the program's H5Fopen or H5Fcreate, which would too.
 *
 * Nearly all clear the error stack, as the program's own call does. After a call that failed there is only H5Pclose,
 * with the stack saved. Lists, spaces and types are closed before the program goes on. */
#define QUERIES(X)                                                                          \
    X(int, H5open, (void))                                                                  \
    X(int, H5get_libversion, (unsigned *, unsigned *, unsigned *))                          \
    X(int, H5free_memory, (void *))                                                         \
    X(int, H5Eauto_is_v2, (word, unsigned *))                                               \
    X(int, H5Eget_auto2, (word, void **, void **))                                          \
    X(int, H5Eset_auto2, (word, void *, void *))                                            \
    X(int, H5Eclear2, (word))                                                               \
    X(word, H5Eget_current_stack, (void))                                                   \
    X(int, H5Eset_current_stack, (word))                                                    \
    X(int, H5Iis_valid, (word))                                                             \
    X(word, H5Iget_name, (word, char *, size_t))                                            \
    X(word, H5Fget_name, (word, char *, size_t))                                            \
    X(word, H5Dget_space, (word))                                                           \
    X(hsize, H5Dget_offset, (word))                                                         \
    X(word, H5Dget_type, (word))                                                            \
    X(word, H5Dget_create_plist, (word))                                                    \
    X(word, H5Dget_access_plist, (word))                                                    \
    X(int, H5Dget_chunk_storage_size, (word, const hsize *, hsize *))                       \
    X(word, H5Pcreate, (word))                                                              \
    X(word, H5Pcopy, (word))                                                                \
    X(int, H5Pclose, (word))                                                                \
    X(int, H5Pget_layout, (word))                                                           \
    X(int, H5Pget_chunk, (word, int, hsize *))                                              \
    X(int, H5Pget_virtual_count, (word, size_t *))                                          \
    X(word, H5Pget_virtual_vspace, (word, size_t))                                          \
    X(int, H5Pget_nfilters, (word))                                                         \
    X(int, H5Pget_filter2, (word, unsigned, unsigned *, size_t *, unsigned *, size_t, char *, unsigned *)) \
    X(int, H5Pget_cache, (word, int *, size_t *, size_t *, double *))                       \
    X(int, H5Pset_cache, (word, int, size_t, size_t, double))                               \
    X(int, H5Pget_chunk_cache, (word, size_t *, size_t *, double *))                        \
    X(int, H5Pset_chunk_cache, (word, size_t, size_t, double))                              \
    X(int, H5Sclose, (word))                                                                \
    X(int, H5Sget_simple_extent_dims, (word, hsize *, hsize *))                             \
    X(int, H5Sget_select_type, (word))                                                      \
    X(word, H5Sget_select_npoints, (word))                                                  \
    X(int, H5Sget_select_bounds, (word, hsize *, hsize *))                                  \
    X(int, H5Sis_regular_hyperslab, (word))                                                 \
    X(int, H5Sget_regular_hyperslab, (word, hsize *, hsize *, hsize *, hsize *))            \
    X(word, H5Sget_select_hyper_nblocks, (word))                                            \
    X(int, H5Sget_select_hyper_blocklist, (word, hsize, hsize, hsize *))                    \
    X(int, H5Sget_select_elem_pointlist, (word, hsize, hsize, hsize *))                     \
    X(int, H5Tclose, (word))                                                                \
    X(int, H5Tget_class, (word))                                                            \
    X(size_t, H5Tget_size, (word))                                                          \
    X(int, H5Tget_order, (word))                                                            \
    X(int, H5Tget_sign, (word))                                                             \
    X(int, H5Tget_nmembers, (word))                                                         \
    X(char *, H5Tget_member_name, (word, unsigned))
