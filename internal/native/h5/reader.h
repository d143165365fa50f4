/* A read-only file driver whose bytes come from Go, and the other calls that remote files need. */
#include "shim.h"

/* The settings of the driver in an access list. */
typedef struct {
    uintptr_t source; /* a cgo.Handle */
    haddr_t   size;
} h5g_reader_settings;

#ifdef H5_HAVE_ROS3_VFD
enum { H5G_HAS_ROS3 = 1 };
#else
enum { H5G_HAS_ROS3 = 0 };
#endif
enum { H5G_ROS3_TAKES_TOKEN = H5_VERSION_GE(1, 14, 2) };

hid_t  h5g_register_reader(void);
herr_t h5g_use_ros3(hid_t access, const char *region, const char *id, const char *secret, const char *token);
herr_t h5g_visit_all(hid_t file, hsize_t *stored_bytes);
