/* Shows the field to a writer on rank 0, which pulls it in a few rows at a time from all ranks. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "api/outputs.h"

struct rows {
    int64_t first, count; /* A count of 0 ends the service. */
};

struct service {
    poisson_simulation *simulation;
    const struct solution *solution;
};

struct shape grid_shape(const poisson_simulation *simulation) {
    const struct geometry *geometry = &simulation->work.problem.geometry;
    return (struct shape){geometry->dimensions,
                          {geometry->points[0], geometry->points[1], geometry->points[2]}};
}

/* Those of the wanted rows that a rank holds. */
static struct rows share_of(const struct workspace *work, int rank, struct rows wanted) {
    const struct geometry *geometry = &work->problem.geometry;
    const poisson_box part = geometry_points_of(geometry, partition_slab(&work->partition, rank));
    const int64_t per_slice = geometry->dimensions == 3 ? geometry->points[1] : 1;
    const int64_t low = part.lo[work->partition.axis] * per_slice;
    const int64_t high = part.hi[work->partition.axis] * per_slice;
    const int64_t first = wanted.first > low ? wanted.first : low;
    const int64_t end = wanted.first + wanted.count < high ? wanted.first + wanted.count : high;
    return (struct rows){first, end > first ? end - first : 0};
}

/* Every rank puts its share in its place in `values`, and rank 0 ends with them all. */
static bool gather(const struct service *service, struct rows wanted, double *values,
                   struct error *error) {
    struct workspace *work = &service->simulation->work;
    const struct comm *comm = &service->simulation->comm;
    const int64_t length = work->problem.geometry.points[0];
    const struct rows mine = share_of(work, comm->rank, wanted);
    const bool ok = mine.count == 0 ||
                    problem_read_rows(&work->problem, service->solution, mine.first, mine.count,
                                      values + (mine.first - wanted.first) * length, error);
    if (!comm_agree(comm, ok, error))
        return false;
    for (int rank = 1; rank < comm->count; rank++) {
        const struct rows share = share_of(work, rank, wanted);
        if (share.count == 0)
            continue;
        double *place = values + (share.first - wanted.first) * length;
        const size_t bytes = (size_t)(share.count * length) * sizeof *values;
        if (comm->rank == 0)
            comm_receive(comm, place, bytes, rank);
        else if (comm->rank == rank)
            comm_send(comm, place, bytes, 0);
    }
    return true;
}

static bool pull_rows(void *context, int64_t first_row, int64_t rows, double *values,
                      struct error *error) {
    const struct service *service = context;
    struct rows wanted = {first_row, rows};
    if (rows == 0)
        return true;
    comm_broadcast(&service->simulation->comm, &wanted, sizeof wanted, 0);
    return gather(service, wanted, values, error);
}

/* Rank 0 hears of a failure in gather(), and is the one to act on it. */
static void serve_rows(const struct service *service, double *values) {
    for (;;) {
        struct rows wanted = {0};
        struct error error;
        comm_broadcast(&service->simulation->comm, &wanted, sizeof wanted, 0);
        if (wanted.count == 0)
            return;
        gather(service, wanted, values, &error);
    }
}

static bool publish(poisson_simulation *simulation, const struct snapshot *snapshot,
                    snapshot_writer *write, void *context) {
    const struct comm *comm = &simulation->comm;
    struct error *error = &simulation->error;
    const size_t chunk = (size_t)(rows_per_chunk(&snapshot->shape) * snapshot->shape.size[0]);
    double *values = comm->rank > 0 ? allocate(chunk, sizeof *values, error) : NULL;
    bool ok = comm_agree(comm, comm->rank == 0 || values, error);
    if (ok && comm->rank == 0) {
        struct rows none = {0};
        ok = write(context, snapshot, error);
        comm_broadcast(comm, &none, sizeof none, 0);
    } else if (ok) {
        serve_rows(snapshot->source.context, values);
    }
    free(values);
    return comm_agree(comm, ok, error);
}

static struct snapshot describe(struct service *service) {
    const poisson_simulation *simulation = service->simulation;
    const struct problem *problem = &simulation->work.problem;
    struct snapshot snapshot = {.shape = grid_shape(simulation),
                                .cell_centred = problem->geometry.cell_centred,
                                .precision = problem->precision,
                                .iteration = simulation->run.iterations,
                                .transient = simulation->work.transient,
                                .time = run_time(simulation),
                                .gradient = simulation->settings->output.gradient,
                                .threads = simulation->settings->kernel.threads,
                                .source = {pull_rows, service}};
    memcpy(snapshot.origin, problem->geometry.origin, sizeof snapshot.origin);
    memcpy(snapshot.spacing, problem->geometry.spacing, sizeof snapshot.spacing);
    memcpy(snapshot.periodic, problem->geometry.periodic, sizeof snapshot.periodic);
    return snapshot;
}

static bool is_annotated(const char *path) {
    const char *extension = strrchr(path, '.');
    return extension && (strcasecmp(extension, ".h5") == 0 || strcasecmp(extension, ".hdf5") == 0);
}

bool write_snapshot(poisson_simulation *simulation, const struct solution *solution,
                    const char *path, snapshot_writer *write, void *context) {
    struct service service = {simulation, solution};
    struct snapshot snapshot = describe(&service);
    char *settings = NULL, *report = NULL;
    if (is_annotated(path)) {
        /* The field is worth writing even if its annotations cannot be made. */
        const bool has_report = simulation->answers.has_report;
        settings = settings_describe(simulation->settings, &simulation->error);
        report = has_report ? make_json(simulation) : NULL;
        if (!settings || (has_report && !report))
            note(&simulation->notes, "%s lacks the %s: %s", path, settings ? "report" : "settings",
                 simulation->error.message);
    }
    snapshot.settings = settings;
    snapshot.report = report;
    const bool ok = publish(simulation, &snapshot, write, context);
    free(settings);
    free(report);
    return ok;
}
