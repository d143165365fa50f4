/* Usage: remedy DRIVER BYTES TRANSFER ROUNDS
 * Writes, syncs and reads cold a contiguous dataset in the current folder, without SETTINGS and with them. Each round
 * prints the seconds of writing without and with them, and then those of reading. */
#include <fcntl.h>
#include <glob.h>
#include <hdf5.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static const char *driver;
static hsize_t     bytes, transfer;
static char       *buffer;

static double now(void)
{
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec + t.tv_nsec * 1e-9;
}

static void sync_file(const char *name)
{
    int fd = open(name, O_RDONLY);
    fsync(fd);
    close(fd);
}

static void evict_file(const char *name)
{
    int fd = open(name, O_RDONLY);
    posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
    close(fd);
}

static void remove_file(const char *name) { unlink(name); }

static void for_each_file(void (*action)(const char *))
{
    glob_t found;
    if (glob("data*", 0, NULL, &found) != 0)
        exit(1);
    for (size_t i = 0; i < found.gl_pathc; i++)
        action(found.gl_pathv[i]);
    globfree(&found);
}

/* Returns the seconds from open to close, and for a write on through the sync. */
static double phase(bool writes, bool with_settings)
{
    const char *name = strcmp(driver, "family") ? "data" : "data%d";
    hid_t       fapl = H5Pcreate(H5P_FILE_ACCESS), dcpl = H5Pcreate(H5P_DATASET_CREATE);
    if (!strcmp(driver, "stdio"))
        H5Pset_fapl_stdio(fapl);
    if (!strcmp(driver, "core"))
        H5Pset_fapl_core(fapl, CORE_INCREMENT, true);
    if (!strcmp(driver, "family"))
        H5Pset_fapl_family(fapl, FAMILY_SIZE, H5P_DEFAULT);
    if (!strcmp(driver, "split"))
        H5Pset_fapl_split(fapl, "-m.h5", H5P_DEFAULT, "-r.h5", H5P_DEFAULT);
    if (with_settings) {
        SETTINGS
    }
    double began = now();
    hid_t  file  = writes ? H5Fcreate(name, H5F_ACC_TRUNC, H5P_DEFAULT, fapl) : H5Fopen(name, H5F_ACC_RDONLY, fapl);
    hid_t  space = H5Screate_simple(1, &bytes, NULL), memory = H5Screate_simple(1, &transfer, NULL);
    hid_t  data  = writes ? H5Dcreate2(file, "data", H5T_NATIVE_UCHAR, space, H5P_DEFAULT, dcpl, H5P_DEFAULT)
                          : H5Dopen2(file, "data", H5P_DEFAULT);
    for (hsize_t at = 0; at < bytes; at += transfer) {
        H5Sselect_hyperslab(space, H5S_SELECT_SET, &at, NULL, &transfer, NULL);
        if ((writes ? H5Dwrite(data, H5T_NATIVE_UCHAR, memory, space, H5P_DEFAULT, buffer)
                    : H5Dread(data, H5T_NATIVE_UCHAR, memory, space, H5P_DEFAULT, buffer)) < 0)
            exit(1);
    }
    H5Dclose(data);
    H5Fclose(file);
    if (writes)
        for_each_file(sync_file);
    return now() - began;
}

int main(int argc, char **argv)
{
    if (argc != 5)
        return 2;
    driver   = argv[1];
    bytes    = atoll(argv[2]);
    transfer = atoll(argv[3]);
    buffer   = aligned_alloc(4096, transfer);
    for (hsize_t i = 0; i < transfer; i++)
        buffer[i] = rand();
    for (int round = 0; round < atoi(argv[4]); round++) {
        double writing[2], reading[2];
        for (int turn = 0; turn < 2; turn++) {
            int with      = (round + turn) % 2;
            writing[with] = phase(true, with);
            for_each_file(evict_file);
            reading[with] = phase(false, with);
            for_each_file(remove_file);
        }
        printf("%g %g %g %g\n", writing[0], writing[1], reading[0], reading[1]);
    }
    return 0;
}
