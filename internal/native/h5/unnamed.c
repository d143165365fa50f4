#include "shim.h"

static herr_t (*query_sec2)(const H5FD_t *, unsigned long *);

static herr_t query_unnamed(const H5FD_t *file, unsigned long *flags)
{
    herr_t status = query_sec2(file, flags);
    if (flags)
        *flags &= ~(unsigned long)H5FD_FEAT_POSIX_COMPAT_HANDLE;
    return status;
}

/* Registers sec2 again, without the feature for which H5Fopen and H5Fcreate call realpath.
 * The library shows a driver's class only through an open file, so any readable name is needed. */
hid_t h5g_register_unnamed(const char *name, hid_t sec2_access)
{
    H5FD_t *file = H5FDopen(name, H5F_ACC_RDONLY, sec2_access, HADDR_UNDEF);
    if (!file)
        return -1;
    H5FD_class_t class = *file->cls;
    if (H5FDclose(file) < 0)
        return -1;
    query_sec2 = class.query;
    class.query = query_unnamed;
    class.terminate = NULL;
    return H5FDregister(&class);
}
