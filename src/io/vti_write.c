/* VTK's XML image data, with the values appended raw. */
#include <inttypes.h>
#include <stdio.h>

#include "base/number.h"
#include "io/chunks.h"
#include "io/format.h"
#include "io/gradient.h"

static bool write_geometry(struct staged_file *file, const struct snapshot *snapshot,
                           struct error *error) {
    /* VTK counts points, and cells lie between them. */
    int64_t last[3] = {0, 0, 0};
    double origin[3] = {0, 0, 0};
    double spacing[3] = {1, 1, 1};
    for (int axis = 0; axis < snapshot->shape.dimensions; axis++) {
        last[axis] = snapshot->shape.size[axis] - (snapshot->cell_centred ? 0 : 1);
        spacing[axis] = snapshot->spacing[axis];
        origin[axis] = snapshot->origin[axis] - (snapshot->cell_centred ? spacing[axis] / 2 : 0);
    }
    char extent[80];
    snprintf(extent, sizeof extent, "0 %" PRId64 " 0 %" PRId64 " 0 %" PRId64, last[0], last[1],
             last[2]);
    return staged_print(file, error,
                        "  <ImageData WholeExtent=\"%s\" Origin=\"%s %s %s\" "
                        "Spacing=\"%s %s %s\">\n",
                        extent, number_phrase(origin[0]).text, number_phrase(origin[1]).text,
                        number_phrase(origin[2]).text, number_phrase(spacing[0]).text,
                        number_phrase(spacing[1]).text, number_phrase(spacing[2]).text) &&
           (!snapshot->transient ||
            staged_print(file, error,
                         "    <FieldData>\n      <DataArray type=\"Float64\" Name=\"TimeValue\" "
                         "NumberOfTuples=\"1\" format=\"ascii\">%s</DataArray>\n    </FieldData>\n",
                         number_phrase(snapshot->time).text)) &&
           staged_print(file, error, "    <Piece Extent=\"%s\">\n", extent);
}

static bool declare_array(struct staged_file *file, const struct snapshot *snapshot,
                          const char *name, int components, int64_t offset, struct error *error) {
    return staged_print(file, error,
                        "        <DataArray type=\"Float%d\" Name=\"%s\" NumberOfComponents=\"%d\" "
                        "format=\"appended\" offset=\"%" PRId64 "\"/>\n",
                        8 * snapshot_value_bytes(snapshot), name, components, offset);
}

static bool declare_arrays(struct staged_file *file, const struct snapshot *snapshot,
                           struct error *error) {
    const char *kind = snapshot->cell_centred ? "CellData" : "PointData";
    const int64_t after_field = (int64_t)sizeof(uint64_t) + snapshot_bytes(snapshot);
    return staged_print(file, error, "      <%s Scalars=\"u\"%s>\n", kind,
                        snapshot->gradient ? " Vectors=\"gradient\"" : "") &&
           declare_array(file, snapshot, "u", 1, 0, error) &&
           (!snapshot->gradient ||
            declare_array(file, snapshot, "gradient", 3, after_field, error)) &&
           staged_print(file, error, "      </%s>\n    </Piece>\n  </ImageData>\n", kind);
}

static bool append_array(struct staged_file *file, const struct snapshot *array,
                         struct error *error) {
    const uint64_t bytes = (uint64_t)snapshot_bytes(array);
    return staged_write(file, &bytes, sizeof bytes, error) && write_raw_values(file, array, error);
}

static bool append_gradient(struct staged_file *file, const struct snapshot *snapshot,
                            struct error *error) {
    struct gradient gradient;
    const bool ok = gradient_open(&gradient, snapshot, GRADIENT_VECTORS, error) &&
                    append_array(file, &gradient.snapshot, error);
    gradient_close(&gradient);
    return ok;
}

bool vti_write(struct staged_file *file, const struct snapshot *snapshot, struct error *error) {
    return staged_print(file, error,
                        "<?xml version=\"1.0\"?>\n<VTKFile type=\"ImageData\" version=\"1.0\" "
                        "byte_order=\"%s\" header_type=\"UInt64\">\n",
                        HOST_IS_LITTLE_ENDIAN ? "LittleEndian" : "BigEndian") &&
           write_geometry(file, snapshot, error) && declare_arrays(file, snapshot, error) &&
           staged_print(file, error, "  <AppendedData encoding=\"raw\">\n_") &&
           append_array(file, snapshot, error) &&
           (!snapshot->gradient || append_gradient(file, snapshot, error)) &&
           staged_print(file, error, "\n  </AppendedData>\n</VTKFile>\n");
}
