/* Reads a virtual dataset whose source has grown since the program last asked for its extent. */
#include <hdf5.h>
#include <stdio.h>

enum { FIRST = 4, GROWN = 1000 };

static void read_all(hid_t dataset)
{
    static int values[GROWN];
    int filled = 0;
    for (int i = 0; i < GROWN; i++)
        values[i] = -1;
    H5Dread(dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values);
    for (int i = 0; i < GROWN; i++)
        filled += values[i] != -1;
    printf("read %d\n", filled);
}

static void ask_extent(hid_t dataset)
{
    hid_t space = H5Dget_space(dataset);
    printf("extent %d\n", (int)H5Sget_simple_extent_npoints(space));
    H5Sclose(space);
}

static void grow(hid_t source, hsize_t extent)
{
    static int zeros[GROWN];
    H5Dset_extent(source, &extent);
    H5Dwrite(source, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, zeros);
}

static hid_t creation_list(hid_t class)
{
    hid_t list = H5Pcreate(class);
    H5Pset_obj_track_times(list, 0); /* so that two runs write the same bytes */
    return list;
}

int main(void)
{
    hsize_t first = FIRST, unlimited = H5S_UNLIMITED, start = 0, count = 1;
    hid_t file = H5Fcreate("virtual.h5", H5F_ACC_TRUNC, creation_list(H5P_FILE_CREATE), H5P_DEFAULT);
    hid_t space = H5Screate_simple(1, &first, &unlimited), mapped = H5Scopy(space);
    hid_t chunked = creation_list(H5P_DATASET_CREATE), mapping = creation_list(H5P_DATASET_CREATE);
    H5Pset_chunk(chunked, 1, &first);
    hid_t source = H5Dcreate2(file, "source", H5T_NATIVE_INT, space, H5P_DEFAULT, chunked, H5P_DEFAULT);
    H5Sselect_hyperslab(mapped, H5S_SELECT_SET, &start, NULL, &count, &unlimited);
    H5Pset_virtual(mapping, mapped, ".", "source", mapped);
    hid_t view = H5Dcreate2(file, "view", H5T_NATIVE_INT, space, H5P_DEFAULT, mapping, H5P_DEFAULT);

    ask_extent(view);
    grow(source, GROWN / 2);
    read_all(view);
    read_all(view);

    H5Dclose(view);
    view = H5Dopen2(file, "view", H5P_DEFAULT);
    ask_extent(view);
    grow(source, GROWN);
    read_all(view);
    read_all(view);

    H5Dclose(view);
    H5Dclose(source);
    return H5Fclose(file) < 0;
}
