/* As in parallel netCDF: metadata is read collectively, and only one rank transfers data. onewriter RANK */
#include <hdf5.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { DATASETS = 4, LENGTH = 8 };

/* The hit rate is zero if nothing has asked the metadata cache, where a read might have been a broadcast. */
static void write_alone(hid_t file, const hid_t *datasets)
{
    int values[LENGTH] = {1, 2, 3, 4, 5, 6, 7, 8};
    double hit_rate;
    H5Freset_mdc_hit_rate_stats(file);
    for (int i = 0; i < DATASETS; i++)
        H5Dwrite(datasets[i], H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values);
    H5Fget_mdc_hit_rate(file, &hit_rate);
    printf("hit rate %g\n", hit_rate);
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    hid_t access = H5Pcreate(H5P_FILE_ACCESS), creation = H5Pcreate(H5P_DATASET_CREATE), datasets[DATASETS];
    H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
    H5Pset_all_coll_metadata_ops(access, 1);
    H5Pset_coll_metadata_write(access, 1);
    hid_t root = H5Pcreate(H5P_FILE_CREATE);
    H5Pset_obj_track_times(root, 0); /* so that two runs write the same bytes */
    H5Pset_obj_track_times(creation, 0);
    hsize_t length = LENGTH;
    hid_t file = H5Fcreate("parallel.h5", H5F_ACC_TRUNC, root, access), space = H5Screate_simple(1, &length, NULL);
    for (int i = 0; i < DATASETS; i++) {
        char name[] = {(char)('a' + i), '\0'};
        datasets[i] = H5Dcreate2(file, name, H5T_NATIVE_INT, space, H5P_DEFAULT, creation, H5P_DEFAULT);
    }
    H5Fflush(file, H5F_SCOPE_GLOBAL);
    if (rank == atoi(argv[1]))
        write_alone(file, datasets);
    for (int i = 0; i < DATASETS; i++)
        H5Dclose(datasets[i]);
    H5Pclose(access);
    int failed = H5Fclose(file) < 0;
    MPI_Finalize();
    return failed;
}
