#include "assemble/probes.h"

/* Finds the points on either side of a coordinate, and returns the upper one's share. */
static double bracket(const struct problem *problem, int axis, double coordinate,
                      struct probe_cell *cell) {
    const struct mesh *mesh = &problem->mesh;
    const int points = mesh->points[axis], low_side = 2 * axis, high_side = low_side + 1;
    const bool periodic = mesh->periodic[axis];
    const int least = mesh->cell_centred ? -1 : 0;
    const int most = points - (mesh->cell_centred || periodic ? 1 : 2);
    const double along = mesh_point_below(mesh, axis, coordinate);
    int low = (int)fmin(fmax(along, least), most), high = low + 1;
    double from = mesh_position(mesh, axis, low);
    double to = mesh_position(mesh, axis, high);
    if (low < 0 && !periodic) {
        from = mesh->lower[axis];
        cell->walls |= 1U << low_side;
    }
    if (high == points && !periodic) {
        to = mesh->upper[axis];
        cell->walls |= 1U << high_side;
    }
    if (low < 0)
        low = periodic ? points - 1 : 0;
    if (high == points)
        high = periodic ? 0 : points - 1;
    cell->index[low_side] = low - problem->zero_at[axis];
    cell->index[high_side] = high - problem->zero_at[axis];
    return fmin(fmax((coordinate - from) / (to - from), 0), 1);
}

/* Exact at both ends, and between equal values. */
static double between(double low, double high, double share) {
    return share < 0.5 ? low + share * (high - low) : high - (1 - share) * (high - low);
}

static double interpolate(double corners[PROBE_CORNERS], const double share[3]) {
    for (int axis = 2; axis >= 0; axis--)
        for (int corner = 0; corner < 1 << axis; corner++)
            corners[corner] = between(corners[corner], corners[corner + (1 << axis)], share[axis]);
    return corners[0];
}

/* The share of a cell by which a probe may miss the surface of a void and still lie on it. */
static const double on_surface = 1e-9;

/* Of the corners whose volumes hold the probe, one that conducts; or -1. */
static int home_corner(const double corners[PROBE_CORNERS], const double share[3]) {
    for (int corner = 0; corner < PROBE_CORNERS; corner++) {
        bool holds = !isnan(corners[corner]);
        for (int axis = 0; axis < 3; axis++)
            holds &= fabs((corner >> axis & 1) - share[axis]) <= 0.5 + on_surface;
        if (holds)
            return corner;
    }
    return -1;
}

/* Voids are NaN. Only the corners count that faces join to the probe's own, since one that lies
 * across a diagonal may belong to another part. */
static double interpolate_among_voids(double corners[PROBE_CORNERS], const double share[3]) {
    const int home = home_corner(corners, share);
    if (home < 0)
        return NAN;
    unsigned joined = 1U << home;
    for (int round = 1; round < PROBE_CORNERS; round++)
        for (int corner = 0; corner < PROBE_CORNERS; corner++)
            for (int axis = 0; axis < 3; axis++)
                if (!isnan(corners[corner]) && (joined >> (corner ^ 1 << axis) & 1))
                    joined |= 1U << corner;
    if (joined == (1U << PROBE_CORNERS) - 1)
        return interpolate(corners, share);
    double weights[PROBE_CORNERS], rises[PROBE_CORNERS];
    for (int corner = 0; corner < PROBE_CORNERS; corner++) {
        weights[corner] = joined >> corner & 1;
        rises[corner] = joined >> corner & 1 ? corners[corner] - corners[home] : 0;
    }
    return corners[home] + interpolate(rises, share) / interpolate(weights, share);
}

/* One rank owns each corner, so summing them before interpolating keeps one rank's bits. */
static bool probe_batch(const struct problem *problem, const struct solution *solution,
                        const struct probe *probes, int count, double *values,
                        struct error *error) {
    struct probe_corners_args args = {.field = whole_field(problem, solution),
                                      .owned = problem->mine,
                                      .values = problem->results};
    double shares[PROBE_BATCH][3] = {{0}};
    for (int probe = 0; probe < count; probe++)
        for (int axis = 0; axis < problem->mesh.dimensions; axis++)
            shares[probe][axis] = bracket(problem, axis, probes[probe].at[axis], &args.cell[probe]);
    run_probe_corners(problem->backend, (poisson_box){{0, 0, 0}, {PROBE_CORNERS, count, 1}}, &args);
    if (!problem_sum(problem, count * PROBE_CORNERS, error))
        return false;
    for (int probe = 0; probe < count; probe++)
        values[probe] = (problem->points.voids ? interpolate_among_voids : interpolate)(
            problem->fetched + probe * PROBE_CORNERS, shares[probe]);
    return true;
}

bool problem_probe(struct problem *problem, const struct solution *solution,
                   const struct probe *probes, int count, double *values, struct error *error) {
    for (int first = 0; first < count; first += PROBE_BATCH)
        if (!probe_batch(problem, solution, probes + first,
                         count - first < PROBE_BATCH ? count - first : PROBE_BATCH, values + first,
                         error))
            return false;
    return true;
}
