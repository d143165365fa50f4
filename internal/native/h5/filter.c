#include <hdf5.h>

enum { LZF = 32000 };

/* Stores what h5py stores: the versions of its filter and of liblzf, and the bytes of a chunk. */
static herr_t set_lzf_values(hid_t creation, hid_t type, hid_t chunk)
{
    unsigned flags;
    size_t   none     = 0;
    hssize_t elements = H5Sget_simple_extent_npoints(chunk);
    if (elements < 0 || H5Pget_filter_by_id2(creation, LZF, &flags, &none, NULL, 0, NULL, NULL) < 0)
        return -1;
    unsigned values[] = {4, 0x0105, elements * H5Tget_size(type)};
    return H5Pmodify_filter(creation, LZF, flags, 3, values);
}

/* The library keeps the name, and does not copy it. */
herr_t h5g_register_filter(H5Z_filter_t id, const char *name, H5Z_func_t filter)
{
    H5Z_class2_t class = {H5Z_CLASS_T_VERS, id, 1, 1, name, NULL, id == LZF ? set_lzf_values : NULL, filter};
    return H5Zregister(&class);
}

/* A stub is called only for a dataset that is allocated early. This one suits chunks that will all be replaced. */
static size_t keep_one_byte(unsigned flags, size_t count, const unsigned values[], size_t bytes, size_t *capacity,
                            void **buffer)
{
    return flags & H5Z_FLAG_REVERSE ? 0 : 1;
}

/* When an optional filter fails, the library stores the chunk without it, so the chunk can be read. */
static size_t fail(unsigned flags, size_t count, const unsigned values[], size_t bytes, size_t *capacity, void **buffer)
{
    return 0;
}

herr_t h5g_register_stub(H5Z_filter_t id, hbool_t readable)
{
    H5Z_class2_t class = {H5Z_CLASS_T_VERS, id, 1, 1, NULL, NULL, NULL, readable ? fail : keep_one_byte};
    return H5Zregister(&class);
}
