/* The text by which a checkpoint knows its problem. Released files hold it, so it must not change.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "assemble/field_stream.h"
#include "base/c_locale.h"
#include "operations/sampling.h"

struct writer {
    const struct problem *problem;
    FILE *text;
    struct error *error;
};

static void hash_chunk(const struct problem *problem, const struct chunk *chunk, void *context) {
    (void)context;
    const struct hash_samples_args args = {chunk->samples, point_numbering(problem)};
    run_hash_samples(problem->data->backend, chunk->box, &args, problem->data->results);
}

static bool write_hash(const struct writer *writer, const struct field *field, int side) {
    const struct problem *problem = writer->problem;
    struct sampling sampling = sampling_of(problem, field, 0);
    sampling.side = side;
    if (side != NO_SIDE)
        sampling.box = problem->data->walls[side].box;
    double parts[HASH_PARTS];
    const struct consumer consumer = {hash_chunk, NULL, HASH_PARTS, 0};
    if (!agree(problem, feed(problem, &sampling, &consumer, parts, writer->error), writer->error))
        return false;
    uint64_t hash = 0;
    for (int part = 0; part < HASH_PARTS; part++)
        hash += (uint64_t)parts[part] << part * HASH_PART_BITS;
    comm_sum_integers(problem->data->partition->comm, &hash, 1);
    fprintf(writer->text, "values with hash %016" PRIx64, hash);
    return true;
}

/* Whatever decimal point the calling program's locale has. */
static void write_number(FILE *text, double number) {
    char digits[64];
    c_snprintf(digits, sizeof digits, "%.17g", number + 0.0);
    fputs(digits, text);
}

/* A formula stands for itself, because its values may differ in the last bit between machines. */
static bool write_field(const struct writer *writer, const char *group, const char *name,
                        const struct field *field, int side) {
    fprintf(writer->text, "%s.%s = ", group, name);
    if (field->kind == FIELD_NUMBER) {
        write_number(writer->text, field->number);
    } else if (field->kind == FIELD_FORMULA) {
        for (const char *c = formula_text(field->formula); *c; c++)
            if ((unsigned char)*c > ' ')
                fputc(*c, writer->text);
    } else if (!write_hash(writer, field, side)) {
        return false;
    }
    fputc('\n', writer->text);
    return true;
}

static void write_grid(FILE *text, const struct geometry *geometry) {
    fputs("grid.size =", text);
    for (int axis = 0; axis < geometry->dimensions; axis++)
        fprintf(text, " %d", geometry->points[axis]);
    for (int axis = 0; axis < geometry->dimensions; axis++) {
        fprintf(text, "\ngrid.%c = ", 'x' + axis);
        write_number(text, geometry->lower[axis]);
        fputc(' ', text);
        write_number(text, geometry->upper[axis]);
    }
    fprintf(text, "\ngrid.centering = %s\n", geometry->cell_centred ? "cell" : "node");
}

static bool write_equation(const struct writer *writer) {
    const struct settings *settings = writer->problem->settings;
    const char *group = "equation";
    return write_field(writer, group, "source", &settings->equation.source, NO_SIDE) &&
           write_field(writer, group, "conductivity", &settings->equation.conductivity, NO_SIDE) &&
           write_field(writer, group, "reaction", &settings->equation.reaction, NO_SIDE) &&
           (!settings->time.transient ||
            write_field(writer, group, "capacity", &settings->equation.capacity, NO_SIDE)) &&
           write_field(writer, group, "initial", &settings->equation.initial, NO_SIDE);
}

static bool write_side(const struct writer *writer, int index) {
    const struct side *side = &writer->problem->settings->sides[index];
    char group[32];
    snprintf(group, sizeof group, "boundary.%s", side_names[index]);
    switch (side->type) {
    case SIDE_DIRICHLET:
        return write_field(writer, group, "value", &side->value, index);
    case SIDE_NEUMANN:
        return write_field(writer, group, "flux", &side->flux, index);
    case SIDE_ROBIN:
        return write_field(writer, group, "transfer", &side->transfer, index) &&
               write_field(writer, group, "ambient", &side->ambient, index);
    default:
        fprintf(writer->text, "%s.type = periodic\n", group);
        return true;
    }
}

static bool write_region(const struct writer *writer, int index) {
    const struct region *region = &writer->problem->settings->regions[index];
    char group[32];
    snprintf(group, sizeof group, "regions[%d]", index);
    return write_field(writer, group, "where", &region->where, NO_SIDE) &&
           write_field(writer, group, "value", &region->value, NO_SIDE);
}

static bool write_problem(const struct writer *writer) {
    const struct problem *problem = writer->problem;
    write_grid(writer->text, &problem->geometry);
    bool ok = write_equation(writer);
    for (int side = 0; ok && side < 2 * problem->geometry.dimensions; side++)
        ok = write_side(writer, side);
    for (int region = 0; ok && region < problem->data->region_count; region++)
        ok = write_region(writer, region);
    return ok;
}

static bool fail_for_memory(struct error *error) {
    return FAIL_MACHINE(error, "out of memory while describing the problem");
}

char *problem_identity(struct problem *problem, struct error *error) {
    char *identity = NULL;
    size_t size = 0;
    const struct writer writer = {problem, open_memstream(&identity, &size), error};
    bool ok =
        agree(problem, writer.text || fail_for_memory(error), error) && write_problem(&writer);
    if (writer.text) {
        const bool damaged = ferror(writer.text);
        if ((fclose(writer.text) != 0 || damaged || !identity) && ok)
            ok = fail_for_memory(error);
    }
    if (agree(problem, ok, error))
        return identity;
    free(identity);
    return NULL;
}
