/* Usage: window FILE [MODE]
 * Sums a window of /d, which it reads in whole chunks, and sleeps in proportion to what it read. It counts its runs in
 * runs.log, with a line of its standard input. The modes other than "write" act only if the chunk is not the first one. */
#include <hdf5.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ROWS = 200, FIRST_COLUMN = 1000, COLUMNS = 16, LENGTH = 4096 };

static void write_result(long sum, const hsize_t *chunk)
{
    hsize_t shape = LENGTH;
    static long values[LENGTH];
    values[7] = sum;
    hid_t list = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_chunk(list, 1, &chunk[1]);
    hid_t file = H5Fcreate("result.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    hid_t d = H5Dcreate2(file, "sum", H5T_NATIVE_LONG, H5Screate_simple(1, &shape, NULL), H5P_DEFAULT, list, H5P_DEFAULT);
    H5Dwrite(d, H5T_NATIVE_LONG, H5S_ALL, H5S_ALL, H5P_DEFAULT, values);
    H5Dclose(d);
    H5Fclose(file);
}

int main(int argc, char **argv)
{
    const char *mode = argc > 2 ? argv[2] : "";
    hid_t file = H5Fopen(argv[1], strcmp(mode, "write") == 0 ? H5F_ACC_RDWR : H5F_ACC_RDONLY, H5P_DEFAULT);
    hid_t d = H5Dopen2(file, "d", H5P_DEFAULT), space = H5Dget_space(d);
    hsize_t shape[2], chunk[2];
    H5Sget_simple_extent_dims(space, shape, NULL);
    if (H5Pget_chunk(H5Dget_create_plist(d), 2, chunk) < 0)
        memcpy(chunk, shape, sizeof chunk);
    int rechunked = chunk[0] != 4 || chunk[1] != LENGTH;
    char line[100] = "\n";
    FILE *log = fopen("runs.log", "a");
    fprintf(log, "%s %s", rechunked ? "new" : "old", fgets(line, sizeof line, stdin) ? line : "\n");
    fclose(log);

    int *values = malloc(chunk[0] * chunk[1] * sizeof *values);
    long sum = 0, elements = 0;
    for (hsize_t row = 0; row < ROWS; row += chunk[0])
        for (hsize_t column = FIRST_COLUMN / chunk[1] * chunk[1]; column < FIRST_COLUMN + COLUMNS; column += chunk[1]) {
            hsize_t start[2] = {row, column}, count[2];
            for (int axis = 0; axis < 2; axis++)
                count[axis] = start[axis] + chunk[axis] > shape[axis] ? shape[axis] - start[axis] : chunk[axis];
            H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, count, NULL);
            H5Dread(d, H5T_NATIVE_INT, H5Screate_simple(2, count, NULL), space, H5P_DEFAULT, values);
            elements += count[0] * count[1];
            for (hsize_t i = 0; i < count[0] * count[1]; i++) {
                hsize_t x = column + i % count[1];
                if (row + i / count[1] < ROWS && x >= FIRST_COLUMN && x < FIRST_COLUMN + COLUMNS)
                    sum += values[i];
            }
        }
    if (rechunked && strcmp(mode, "fail") == 0) {
        fputs("secret complaint\n", stderr);
        return 3;
    }
    if (rechunked && strcmp(mode, "hang") == 0) {
        fork();
        fclose(fopen("hanging", "w"));
        pause();
    }
    usleep(strcmp(mode, "") == 0 ? elements / 2 : 0);
    printf("process %d: sum %ld\n", getpid(), sum + (rechunked && strcmp(mode, "print") == 0));
    write_result(sum + (rechunked && strcmp(mode, "save") == 0), chunk);
    return 0;
}
