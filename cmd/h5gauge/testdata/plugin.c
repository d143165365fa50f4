/* A plugin that counts its calls since it was loaded. */
#include <hdf5.h>

static int calls;

int work(void)
{
    static float values[40 * 30 * 20];
    hid_t file = H5Fopen("../data.nc", H5F_ACC_RDONLY, H5P_DEFAULT), dataset = H5Dopen2(file, "d", H5P_DEFAULT);
    if (H5Dread(dataset, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) < 0)
        return -1;
    H5Dclose(dataset);
    H5Fclose(file);
    return ++calls;
}
