#include "io/format.h"
#include "io/hdf5/input.h"

static bool open_dataset(struct field_reader *reader, const struct field_file *file,
                         const struct shape *grid, struct error *error) {
    (void)grid;
    struct hdf5_input *input = reader->state;
    const struct hdf5_visit visit = hdf5_enter();
    bool ok = hdf5_open_file(input, file->path, error);
    if (ok && !hdf5_open_array(input, file->dataset, error))
        ok = fail_in(file->path, error);
    hdf5_leave_after_opening(visit, ok);
    reader->shape = input->shape;
    return ok;
}

static bool read_rows(const struct field_reader *reader, int64_t first_row, int64_t rows,
                      double *values, int64_t stride, struct error *error) {
    const struct hdf5_visit visit = hdf5_enter();
    const bool ok = hdf5_read_rows(reader->state, first_row, rows, values, stride, error);
    hdf5_leave(visit);
    return ok || fail_in(reader->path, error);
}

static void close_dataset(struct field_reader *reader) {
    const struct hdf5_visit visit = hdf5_enter();
    hdf5_close(reader->state);
    hdf5_leave(visit);
}

const struct reader_type hdf5_reader = {sizeof(struct hdf5_input), open_dataset, read_rows,
                                        close_dataset};
