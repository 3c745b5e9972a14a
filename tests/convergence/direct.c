#include "direct.h"

#include <math.h>
#include <stdlib.h>

static int stride_of(const struct random_problem *problem, int axis) {
    return axis == 0 ? 1 : axis == 1 ? problem->size[0] : problem->size[0] * problem->size[1];
}

static int index_of(const struct random_problem *problem, int axis, int point) {
    return point / stride_of(problem, axis) % problem->size[axis];
}

static bool wraps(const struct random_problem *problem, int axis) {
    return problem->sides[2 * axis].kind == PERIODIC;
}

static bool is_on(const struct random_problem *problem, int side, int point) {
    return !wraps(problem, side / 2) &&
           index_of(problem, side / 2, point) == (side % 2 ? problem->size[side / 2] - 1 : 0);
}

static double spacing_of(const struct random_problem *problem, int axis) {
    const int gaps = problem->size[axis] - (problem->cells || wraps(problem, axis) ? 0 : 1);
    return (problem->upper[axis] - problem->lower[axis]) / gaps;
}

static double extent_of(const struct random_problem *problem, int axis, int point) {
    const bool end = is_on(problem, 2 * axis, point) || is_on(problem, 2 * axis + 1, point);
    return spacing_of(problem, axis) / (end && !problem->cells ? 2 : 1);
}

static void classify(struct direct *direct, int i) {
    const struct random_problem *problem = direct->problem;
    direct->volume[i] = 1;
    for (int axis = 0; axis < problem->dimensions; axis++)
        direct->volume[i] *= extent_of(problem, axis, i);
    for (int side = 0; side < 2 * problem->dimensions; side++)
        if (!problem->cells && problem->sides[side].kind == DIRICHLET && is_on(problem, side, i)) {
            direct->fixed[i] = true;
            direct->value[i] = problem->sides[side].data.at[i];
        }
    for (int region = 0; region < problem->region_count; region++)
        if (problem->regions[region].where.at[i] != 0) {
            direct->fixed[i] = true;
            direct->region[i] = region + 1;
            direct->value[i] = problem->regions[region].value.at[i];
        }
}

/* Joins a point to the next along an axis. Each half of the way has a resistance. */
static void join(struct direct *direct, int axis, int i) {
    const struct random_problem *problem = direct->problem;
    const int index = index_of(problem, axis, i), next = (index + 1) % problem->size[axis];
    const int j = i + (next - index) * stride_of(problem, axis);
    if (is_on(problem, 2 * axis + 1, i) || (direct->region[i] && direct->region[j]))
        return;
    const double *k = problem->conductivity.at, half = spacing_of(problem, axis) / 2;
    double resistance = half / k[i] + half / k[j];
    if (direct->region[i] || direct->region[j])
        resistance = (problem->cells ? 1 : 2) * half / k[direct->region[i] ? j : i];
    const double conductance = direct->volume[i] / extent_of(problem, axis, i) / resistance;
    direct->matrix[i][i] += conductance;
    direct->matrix[j][j] += conductance;
    direct->matrix[i][j] -= conductance;
    direct->matrix[j][i] -= conductance;
}

static void bound(struct direct *direct, int side, int i) {
    const struct random_problem *problem = direct->problem;
    const enum side_kind kind = problem->sides[side].kind;
    if (!is_on(problem, side, i) || direct->region[i] || (kind == DIRICHLET && !problem->cells))
        return;
    const double area = direct->volume[i] / extent_of(problem, side / 2, i);
    double resistance = kind == ROBIN ? 1 / problem->sides[side].transfer.at[i] : 0;
    if (problem->cells)
        resistance += spacing_of(problem, side / 2) / 2 / problem->conductivity.at[i];
    direct->loss[side][i] = kind == NEUMANN ? 0 : area / resistance;
    direct->feed[side][i] =
        problem->sides[side].data.at[i] * (kind == NEUMANN ? area : direct->loss[side][i]);
    direct->matrix[i][i] += direct->loss[side][i];
    direct->load[i] += direct->feed[side][i];
    direct->singular &= kind == NEUMANN;
}

struct direct *direct_assemble(const struct random_problem *problem) {
    struct direct *direct = calloc(1, sizeof *direct);
    assert_non_null(direct);
    direct->problem = problem;
    direct->singular = true;
    for (int i = 0; i < problem->points; i++)
        classify(direct, i);
    for (int i = 0; i < problem->points; i++) {
        for (int axis = 0; axis < problem->dimensions; axis++)
            join(direct, axis, i);
        for (int side = 0; side < 2 * problem->dimensions; side++)
            bound(direct, side, i);
        direct->matrix[i][i] += problem->reaction.at[i] * direct->volume[i];
        direct->load[i] += problem->source.at[i] * direct->volume[i];
        direct->singular &= !direct->fixed[i] && problem->reaction.at[i] == 0;
    }
    return direct;
}

/* Solves (factor matrix + diagonal + rank_one volume volume') x = x at free points. At fixed points
 * x stays. The free block is positive definite, so it needs no pivoting. */
static void eliminate(const struct direct *direct, double factor, const double *diagonal,
                      double rank_one, double *x) {
    const int n = direct->problem->points;
    double(*a)[MAX_POINTS] = calloc(MAX_POINTS, sizeof *a);
    assert_non_null(a);
    for (int i = 0; i < n; i++) {
        for (int j = 0; j < n && !direct->fixed[i]; j++)
            a[i][j] =
                factor * direct->matrix[i][j] + rank_one * direct->volume[i] * direct->volume[j];
        a[i][i] += direct->fixed[i] ? 1 : diagonal[i];
    }
    for (int pivot = 0; pivot < n; pivot++)
        for (int i = pivot + 1; i < n; i++) {
            const double multiple = a[i][pivot] / a[pivot][pivot];
            for (int j = pivot; j < n && multiple != 0; j++)
                a[i][j] -= multiple * a[pivot][j];
            x[i] -= multiple * x[pivot];
        }
    for (int i = n - 1; i >= 0; i--) {
        for (int j = i + 1; j < n; j++)
            x[i] -= a[i][j] * x[j];
        x[i] /= a[i][i];
    }
    free(a);
}

double direct_solve(const struct direct *direct, double *u) {
    const int n = direct->problem->points;
    double net = 0, volume = 0;
    for (int i = 0; i < n; i++) {
        net += direct->load[i];
        volume += direct->volume[i];
    }
    const double mean = direct->singular ? net / volume : 0;
    for (int i = 0; i < n; i++)
        u[i] = direct->fixed[i] ? direct->value[i] : direct->load[i] - mean * direct->volume[i];
    /* The term of rank one vanishes for the solution of zero mean, and for no other. */
    static const double none[MAX_POINTS];
    eliminate(direct, 1, none, direct->singular ? n : 0, u);
    return mean;
}

static double residual_norm(const struct direct *direct, double mean, const double *u) {
    double squares = 0;
    for (int i = 0; i < direct->problem->points; i++) {
        double gain = direct->load[i];
        for (int j = 0; j < direct->problem->points; j++)
            gain -= direct->matrix[i][j] * u[j];
        squares += direct->fixed[i] ? 0 : pow(gain / direct->volume[i] - mean, 2);
    }
    return sqrt(squares);
}

/* Midway between the least and the greatest fixed or ambient value. */
static double level_of(const struct direct *direct) {
    const struct random_problem *problem = direct->problem;
    double least = INFINITY, greatest = -INFINITY;
    for (int i = 0; i < problem->points; i++)
        for (int side = 0; side < 2 * problem->dimensions; side++) {
            const enum side_kind kind = problem->sides[side].kind;
            const bool exchanges = is_on(problem, side, i) && !direct->region[i] &&
                                   (kind == ROBIN || (kind == DIRICHLET && problem->cells));
            const double ambient = exchanges ? problem->sides[side].data.at[i] : NAN;
            const double fixed = direct->fixed[i] ? direct->value[i] : NAN;
            least = fmin(least, fmin(ambient, fixed));
            greatest = fmax(greatest, fmax(ambient, fixed));
        }
    return least > greatest ? 0 : (least + greatest) / 2;
}

double direct_relative_residual(const struct direct *direct, double mean, const double *u) {
    const double level = level_of(direct), rounding = 1e-10;
    double field[MAX_POINTS];
    for (int i = 0; i < direct->problem->points; i++)
        field[i] = direct->fixed[i] ? direct->value[i] : level;
    double divisor = residual_norm(direct, mean, field);
    if (divisor < rounding) {
        direct_initial(direct, field);
        divisor = residual_norm(direct, mean, field);
    }
    return divisor < rounding ? 0 : residual_norm(direct, mean, u) / divisor;
}

void direct_initial(const struct direct *direct, double *u) {
    for (int i = 0; i < direct->problem->points; i++)
        u[i] = direct->fixed[i] ? direct->value[i] : direct->problem->initial.at[i];
}

void direct_step(const struct direct *direct, double theta, double step, double *u) {
    const int n = direct->problem->points;
    double inertia[MAX_POINTS] = {0}, change[MAX_POINTS] = {0};
    for (int i = 0; i < n; i++) {
        inertia[i] = direct->problem->capacity.at[i] * direct->volume[i] / step;
        if (direct->fixed[i])
            continue;
        change[i] = direct->load[i];
        for (int j = 0; j < n; j++)
            change[i] -= direct->matrix[i][j] * u[j];
    }
    eliminate(direct, theta, inertia, 0, change);
    for (int i = 0; i < n; i++)
        u[i] += change[i];
}

double direct_stable_step(const struct direct *direct) {
    const int n = direct->problem->points;
    double limit = INFINITY;
    for (int i = 0; i < n; i++) {
        double row = 0;
        for (int j = 0; j < n; j++)
            row += direct->fixed[j] ? 0 : fabs(direct->matrix[i][j]);
        if (!direct->fixed[i])
            limit = fmin(limit, 2 * direct->problem->capacity.at[i] * direct->volume[i] / row);
    }
    return limit;
}

double direct_side_inflow(const struct direct *direct, int side, const double *u) {
    double inflow = 0;
    for (int i = 0; i < direct->problem->points; i++)
        inflow += direct->feed[side][i] - direct->loss[side][i] * u[i];
    return inflow;
}

double direct_region_inflow(const struct direct *direct, int region, const double *u) {
    const int n = direct->problem->points;
    double inflow = 0;
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n && direct->region[i] == region + 1; j++)
            inflow += direct->matrix[i][j] * (u[j] - u[i]);
    return inflow;
}
