/* A program to trace: client MODE FILE, on the file's dataset /d of 40 x 30 x 20 floats. */
#include <hdf5.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static hid_t file, dataset;

static void series(hsize_t y, hsize_t x)
{
    float values[40];
    hsize_t start[] = {0, y, x}, count[] = {40, 1, 1};
    hid_t space = H5Dget_space(dataset), memory = H5Screate_simple(1, count, NULL);
    H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, count, NULL);
    if (H5Dread(dataset, H5T_NATIVE_FLOAT, memory, space, H5P_DEFAULT, values) < 0)
        exit(9);
    H5Sclose(space);
    H5Sclose(memory);
}

static void *many(void *count)
{
    for (long i = 0; i < (long)count; i++)
        series(i * 7 % 30, i * 13 % 20);
    return NULL;
}

static void forms(void)
{
    static double values[40 * 30 * 20];
    hsize_t points[] = {0, 0, 0, 5, 6, 7, 39, 29, 19}, three = 3, first[] = {0, 0, 0}, second[] = {9, 0, 0};
    hsize_t box[] = {1, 2, 3}, twelve = 12, stored;
    uint32_t mask;
    hid_t space = H5Dget_space(dataset);
    H5Sselect_elements(space, H5S_SELECT_SET, 3, points);
    H5Dread(dataset, H5T_NATIVE_FLOAT, H5Screate_simple(1, &three, NULL), space, H5P_DEFAULT, values);
    H5Sselect_hyperslab(space, H5S_SELECT_SET, first, NULL, box, NULL);
    second[1] = 5;
    H5Sselect_hyperslab(space, H5S_SELECT_OR, second, NULL, box, NULL);
    H5Dread(dataset, H5T_NATIVE_FLOAT, H5Screate_simple(1, &twelve, NULL), space, H5P_DEFAULT, values);
    H5Dread(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values);
    H5Dget_chunk_storage_size(dataset, first, &stored);
#if H5_VERS_MAJOR >= 2
    size_t room = sizeof values;
    H5Dread_chunk2(dataset, H5P_DEFAULT, first, &mask, values, &room);
#else
    H5Dread_chunk(dataset, H5P_DEFAULT, first, &mask, values);
#endif
    printf("%llu\n", (unsigned long long)stored);
#if H5_VERSION_GE(1, 14, 0)
    hid_t type = H5T_NATIVE_FLOAT, all = H5S_ALL, events = H5EScreate();
    void *buffer = values;
    H5Dread_multi(1, &dataset, &type, &all, &all, H5P_DEFAULT, &buffer);
    H5Dread_async(dataset, type, all, all, H5P_DEFAULT, values, events);
#endif
}

int main(int argc, char **argv)
{
    const char *mode = argv[1];
    file = H5Fopen(argv[2], H5F_ACC_RDONLY, H5P_DEFAULT);
    dataset = H5Dopen2(file, "d", H5P_DEFAULT);
    many((void *)10);
    if (!strcmp(mode, "forms"))
        forms();
    if (!strcmp(mode, "whole")) {
        static float values[40 * 30 * 20];
        H5Dread(dataset, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values);
    }
    if (!strcmp(mode, "threads")) {
        pthread_t threads[4];
        for (int i = 0; i < 4; i++)
            pthread_create(&threads[i], NULL, many, (void *)50);
        for (int i = 0; i < 4; i++)
            pthread_join(threads[i], NULL);
    }
    if (!strcmp(mode, "forks")) {
        for (int i = 0; i < 3; i++)
            if (fork() == 0)
                many((void *)5), _exit(0);
        while (wait(NULL) > 0) {}
    }
    if (!strcmp(mode, "long"))
        many((void *)atol(argv[3]));
    if (!strcmp(mode, "crash"))
        raise(atoi(argv[3]));
    if (!strcmp(mode, "waits")) {
        fclose(fopen("result.json", "w"));
        pause();
    }
    if (!strcmp(mode, "fails")) {
        H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
        hid_t missing = H5Dopen2(file, "missing", H5P_DEFAULT);
        printf("%d with %d errors\n", (int)missing, (int)H5Eget_num(H5E_DEFAULT));
    }
    printf("%d objects are open\n", (int)H5Fget_obj_count(file, H5F_OBJ_ALL));
    return 0;
}
