/* Reads datasets for which libhdf5 has no path. A search for their names would fill the metadata cache. */
#include <hdf5.h>
#include <stdio.h>

static hid_t file;

static void read_and_close(const char *route, hid_t dataset)
{
    int value = -1, entries;
    H5Dread(dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, &value);
    H5Dclose(dataset);
    H5Fget_mdc_size(file, NULL, NULL, NULL, &entries);
    printf("%s: value %d, %d cache entries\n", route, value, entries);
}

int main(int argc, char **argv)
{
    file = H5Fopen(argv[argc - 1], H5F_ACC_RDONLY, H5P_DEFAULT);
    hobj_ref_t references[2]; /* to a dataset and to a group */
    hid_t list = H5Dopen2(file, "references", H5P_DEFAULT);
    H5Dread(list, H5T_STD_REF_OBJ, H5S_ALL, H5S_ALL, H5P_DEFAULT, references);
    read_and_close("reference", H5Rdereference2(file, H5P_DEFAULT, H5R_OBJECT, &references[0]));

    hid_t group = H5Rdereference2(file, H5P_DEFAULT, H5R_OBJECT, &references[1]);
    read_and_close("member", H5Dopen2(group, "member", H5P_DEFAULT));
    read_and_close("subgroup", H5Dopen2(H5Gopen2(group, "inner", H5P_DEFAULT), "member", H5P_DEFAULT));
    return 0;
}
