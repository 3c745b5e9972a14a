#include "solve/multigrid/krylov.h"

#include <float.h>

#include "mesh/halo.h"
#include "operations/hierarchy.h"

/* The scaled residual's norm is kept within these, so that float32 holds the whole cycle. */
static const double least_scaled = 0x1p-40, most_scaled = 0x1p20;
static const double most_undone = 0.1;

static const struct tier *finest(const struct krylov *krylov) {
    return krylov->hierarchy->tiers;
}

static const struct partition *slabs(const struct krylov *krylov) {
    return krylov->norms->partition;
}

static struct krylov_row row_of_kind(const struct matrix *matrix, int kind) {
    const poisson_layout *layout = &matrix->layout;
    struct krylov_row row = {.to_residual = 0};
    int at[3];
    for (int axis = 0; axis < 3; axis++) {
        const int place = place_in_kind(kind, axis);
        const bool inner = place == 1 || layout->last[axis] == POISSON_ENDLESS;
        at[axis] = inner ? POISSON_ENDLESS - 1 : (place ? layout->last : layout->first)[axis];
        row.ends[axis] = at[axis] == layout->last[axis];
    }
    if (!matrix_is_variable(matrix))
        row.weights = matrix_star(matrix, at[0], at[1], at[2]);
    row.to_residual = 1 / matrix_volume(matrix, at[0], at[1], at[2]);
    return row;
}

static void tabulate(struct krylov_matrix *table, const struct matrix *matrix) {
    table->layout = matrix->layout;
    table->shift = optional_array_of(matrix->shift, matrix->face[0]);
    for (int axis = 0; axis < 3; axis++)
        table->face[axis] = matrix->face[axis].origin;
    for (int kind = 0; kind < POISSON_ROW_KINDS; kind++)
        table->rows[kind] = row_of_kind(matrix, kind);
}

static void prepare_passes(struct krylov *krylov) {
    const struct tier *tier = finest(krylov);
    struct krylov_turn_args *turn = &krylov->turn;
    struct krylov_advance_args *advance = &krylov->advance;
    turn->places = advance->places = places_of(&tier->matrix.layout);
    turn->variant = advance->variant =
        variant_of(krylov->hierarchy->precision, tier->shape.dimensions == 3, tier->shape.variable);
    if (krylov->previous.precision == POISSON_FLOAT32)
        advance->variant |= VARIANT_NARROW_FIELD;
    advance->recurrence.sums = krylov->sums;
    advance->residual = tier->level.source.origin;
    advance->step = tier->step.origin;
    tabulate(&turn->matrix, &tier->matrix);
    tabulate(&advance->matrix, krylov->norms->matrix);
    krylov->hierarchy->fit = &krylov->sums->fit;
}

bool krylov_open(struct krylov *krylov, struct hierarchy *hierarchy, const struct norms *norms,
                 poisson_precision precision, struct error *error) {
    const struct partition *partition = norms->partition;
    struct pool *pool = &hierarchy->pool;
    *krylov = (struct krylov){.hierarchy = hierarchy, .norms = norms};
    for (int i = 0; i < 2; i++)
        krylov->directions[i] = pool_array(pool, &partition->layout, hierarchy->precision);
    krylov->sums = pool_allocate(pool, sizeof *krylov->sums);
    krylov->fetched = pool_pinned(pool, sizeof *krylov->fetched);
    if (!pool_agree(pool, partition->comm, error))
        return false;
    const bool ok =
        array_allocate(&krylov->previous, pool->backend, &partition->layout, precision, error);
    prepare_passes(krylov);
    return comm_agree(partition->comm, ok, error);
}

void krylov_close(struct krylov *krylov) {
    if (krylov->previous.origin)
        array_release(&krylov->previous, slabs(krylov)->backend, &slabs(krylov)->layout);
}

static void fetch_sums(const struct krylov *krylov) {
    struct backend *backend = slabs(krylov)->backend;
    backend->type->copy(backend, krylov->fetched, krylov->sums, sizeof *krylov->sums);
}

/* Replaces this rank's part of one of the sums by the whole. One rank needs no trip to the host. */
static void sum_over_ranks(const struct krylov *krylov, double *on_backend, double *fetched) {
    struct backend *backend = slabs(krylov)->backend;
    if (slabs(krylov)->comm->count == 1)
        return;
    fetch_sums(krylov);
    backend->type->finish(backend);
    comm_sum(slabs(krylov)->comm, fetched, 1);
    backend->type->copy(backend, on_backend, fetched, sizeof *fetched);
}

/* Steps along `direction` from the solution into `previous`, and waits for that one's residual. */
static bool advance_along(struct krylov *krylov, struct array direction, struct error *error) {
    const struct partition *partition = slabs(krylov);
    struct krylov_advance_args *advance = &krylov->advance;
    struct krylov_sums *fetched = krylov->fetched;
    advance->old_iterate = krylov->solution->origin;
    advance->iterate = krylov->previous.origin;
    advance->direction = direction.origin;
    run_krylov_advance(partition->backend, layout_box(&partition->layout), advance,
                       &krylov->sums->squares);
    fetch_sums(krylov);
    if (!partition_wait(partition, error))
        return false;
    double parts[2] = {fetched->squares, fetched->overlap};
    comm_sum(partition->comm, parts, 2);
    krylov->residual = sqrt(parts[0]) / advance->scale;
    advance->recurrence.old_overlap = parts[1];
    return true;
}

/* Writes the solution's residual at the scale that suits this norm, and forgets the direction. */
static bool restart(struct krylov *krylov, double norm, struct error *error) {
    struct backend *backend = slabs(krylov)->backend;
    krylov->out_of_range = false;
    const bool usable = norm > 0 && isfinite(norm);
    krylov->advance.scale = usable ? ldexp(1, -ilogb(fmax(norm, DBL_MIN))) : 1;
    krylov->advance.recurrence.old_fit = krylov->advance.recurrence.old_overlap = 0;
    backend->type->zero(backend, krylov->sums, sizeof *krylov->sums);
    return advance_along(krylov, finest(krylov)->zeros, error);
}

static bool check_range(struct krylov *krylov, struct error *error) {
    const double scaled = krylov->residual * krylov->advance.scale;
    if (scaled >= least_scaled && scaled <= most_scaled)
        return true;
    /* A restart overwrites `previous`, so it waits until the caller has judged this iterate. */
    krylov->out_of_range = true;
    return norms_residual(krylov->norms, *krylov->solution, krylov->source, &krylov->residual,
                          error);
}

/* Rounding leaves a singular problem's source a net sum, which no iterate can remove. */
static bool find_bias(struct krylov *krylov, struct error *error) {
    const struct partition *partition = slabs(krylov);
    const struct net_source_args args = {partition->layout, krylov->source};
    run_net_source(partition->backend, layout_box(&partition->layout), &args, &krylov->sums->fit);
    fetch_sums(krylov);
    if (!partition_wait(partition, error))
        return false;
    comm_sum(partition->comm, &krylov->fetched->fit, 1);
    krylov->advance.bias = krylov->fetched->fit / (double)shape_points(&finest(krylov)->shape);
    return true;
}

bool krylov_start(struct krylov *krylov, struct array *solution, struct array source,
                  double expected, struct error *error) {
    krylov->solution = solution;
    krylov->source = source;
    krylov->advance.source = source.origin;
    return (!krylov->hierarchy->singular || find_bias(krylov, error)) &&
           restart(krylov, expected, error) && check_range(krylov, error);
}

static void trade(struct array *a, struct array *b) {
    const struct array kept = *a;
    *a = *b;
    *b = kept;
}

static void find_direction(struct krylov *krylov) {
    const struct partition *partition = slabs(krylov);
    const struct tier *tier = finest(krylov);
    struct krylov_turn_args *turn = &krylov->turn;
    hierarchy_cycle(krylov->hierarchy);
    sum_over_ranks(krylov, &krylov->sums->fit, &krylov->fetched->fit);

    trade(&krylov->directions[0], &krylov->directions[1]);
    turn->recurrence = krylov->advance.recurrence;
    turn->correction = tier->level.current.origin;
    /* After a restart the old one may hold anything, NaN included. */
    turn->old_direction =
        (turn->recurrence.old_fit > 0 ? krylov->directions[1] : tier->zeros).origin;
    turn->direction = krylov->directions[0].origin;
    run_krylov_turn(partition->backend, layout_box(&partition->layout), turn,
                    &krylov->sums->curvature);
    halo_fill(partition, krylov->directions[0]);
    sum_over_ranks(krylov, &krylov->sums->curvature, &krylov->fetched->curvature);
}

bool krylov_iterate_once(struct krylov *krylov, struct error *error) {
    if (krylov->out_of_range && !restart(krylov, krylov->residual, error))
        return false;
    find_direction(krylov);
    if (!advance_along(krylov, krylov->directions[0], error))
        return false;
    trade(krylov->solution, &krylov->previous);
    halo_fill(slabs(krylov), *krylov->solution);

    struct krylov_recurrence taken = krylov->turn.recurrence;
    taken.sums = krylov->fetched;
    krylov->gain =
        fabs(krylov_length(&taken)) * sqrt(krylov->fetched->curvature) / krylov->advance.scale;
    /* If rounding has undone much of the step, keeping its direction would only pile up noise. */
    struct krylov_recurrence *next = &krylov->advance.recurrence;
    const double fit = krylov->fetched->fit;
    next->old_fit = fabs(next->old_overlap) < most_undone * fit ? fit : 0;
    return check_range(krylov, error);
}

void krylov_forget_direction(struct krylov *krylov) {
    krylov->advance.recurrence.old_fit = 0;
}
