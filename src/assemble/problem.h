/* The user's equation, lowered to A u = b on a back end; and the way back to what users see.
 *
 * problem_plan() allocates nothing, and says what strategy and layout need to know. problem_build()
 * then makes the matrix. Source and first guess are loaded into arrays of the caller's, as often as
 * it likes, from what the settings hold at that moment; so the settings must outlive the problem.
 * Only a change of operator, method, precision or time scheme needs a new problem.
 *
 * Every function that takes an error is collective and has agreed on its failure, unless it says
 * otherwise. All run between the back end's `enter` and `leave`, and none inside a recording.
 */
#ifndef ASSEMBLE_PROBLEM_H
#define ASSEMBLE_PROBLEM_H

#include "assemble/geometry.h"
#include "io/rows.h"
#include "matrix.h"

struct partition;
struct problem_data;

struct problem {
    /* From problem_plan(). */
    const struct settings *settings;
    struct geometry geometry;
    poisson_precision precision;
    poisson_form form; /* For sweeps of Jacobi's method, and for explicit steps. */
    bool variable;     /* The matrix has arrays of coefficients. */

    /* From problem_build(). */
    poisson_box part;      /* This process's points, numbered as in files. */
    struct matrix matrix;  /* To sweep with or to solve. In implicit steps it has the shift
                            * m / (theta dt), where theta is 1/2 for Crank-Nicolson and else 1. */
    struct matrix spatial; /* The same without that shift, in the same units. */
    /* For matrix_stencil(). The array is there in the scaled and variable forms, unless
     * multigrid solves, and holds 1 / diagonal, or dt / (m V) in explicit steps. */
    struct array step;
    double step_per_volume;
    double scale;       /* The factor that A and b share. It stays when the time step changes. */
    double weight;      /* Jacobi's damping: the user's, or the default for this problem. */
    bool singular;      /* Steady, and constants are in the matrix's null space. */
    double stable_step; /* Transient: the limit of explicit steps. It may be infinite. */
    double time_step;   /* Transient: the user's or a stable one, until problem_set_time_step(). */

    /* From problem_load_source(). */
    bool source_inside;  /* If false, b is +0 at inner points on every rank. */
    double reference;    /* u0, midway between the extremes of the fixed and ambient values. */
    double removed_mean; /* In the source's units. */

    struct problem_data *data; /* For this layer alone. */
};

/* Takes resolved settings. It is not collective, and gives the same answer on every rank. */
bool problem_plan(struct problem *problem, const struct settings *settings, struct error *error);

/* What problem_build() and later calls will allocate on the back end for this layout. The caller's
 * own arrays (fields and source) are not counted. */
size_t problem_bytes(const struct problem *problem, const poisson_layout *layout);

/* Samples and checks coefficients and regions, and builds the matrix and the steps, halos filled.
 * Checks `exact`, and refuses an unstable explicit step. The partition must outlive the problem. */
bool problem_build(struct problem *problem, struct partition *partition, struct error *error);

/* Takes a problem that is zeroed, planned, built or half built, and leaves it zeroed. */
void problem_release(struct problem *problem);

/* Rewrites `matrix`, `step` and `step_per_volume` for another time step, in the
 * arrays they have. Stencils and hierarchies made from them are then stale; b is not. Collective.
 */
bool problem_set_time_step(struct problem *problem, double time_step, struct error *error);

/* ---- Into the arrays. These have the working precision, and hold 0 at fixed points. ---- */

/* Samples source and boundary data at `time`, and writes b, halos filled. Removes the mean of a
 * singular problem, or refuses its net source. Once it returns the caller's arrays have been read.
 * It allocates only when a region's value or, beside regions, the source first stops being a
 * number.
 */
bool problem_load_source(struct problem *problem, struct array b, double time, struct error *error);

/* Whether b depends on t. */
bool problem_depends_on_time(const struct problem *problem);

/* Brings a loaded b to another time, touching only the points whose data depend on it. Afterwards
 * `source_inside` may differ. Fields and diagnostics show the fixed values of the latest time. */
bool problem_refresh_source(struct problem *problem, struct array b, double time,
                            struct error *error);

/* Enqueues `residual = source_share * b + keep * residual - field_share * spatial u` on the owned
 * unknowns; `residual` is not read if `keep` is 0. The halos of u must be filled, and those of
 * `residual` are not. The increment d of an implicit step solves `matrix d = residual` with
 *     backward Euler:   b(t + dt) - spatial u
 *     Crank-Nicolson:   b(t) + b(t + dt) - 2 spatial u, in one call if b is steady, else in two. */
void problem_step_residual(const struct problem *problem, struct array residual, double keep,
                           struct array b, double source_share, struct array u, double field_share);

/* Writes `equation.initial`, halos filled. It waits only if there are values to check. */
bool problem_load_initial(struct problem *problem, struct array u, struct error *error);

/* The same from an array of `part`, on the host or the back end. */
bool problem_load_array(struct problem *problem, struct array u, const poisson_array *array,
                        struct error *error);

/* The same from a checkpoint, say. Each rank asks `source` for its own rows alone. */
bool problem_load_rows(struct problem *problem, struct array u, const struct row_source *source,
                       struct error *error);

/* ---- Out of the arrays. These need a loaded source. They only read u, and no halo. ---- */

/* The field that users see: the unknowns plus a constant, with the fixed points put back. */
struct solution {
    struct array u;
    double shift;
};

/* In a singular problem, finds the shift to zero mean. A checkpoint should
 * hold the field with a shift of 0, so that the run resumes with the same bits. */
bool problem_solution(struct problem *problem, struct array u, struct solution *solution,
                      struct error *error);

/* Copies rows that lie in `part`, packed and exact in the working precision. Not collective. */
bool problem_read_rows(struct problem *problem, const struct solution *solution, int64_t first_row,
                       int64_t rows, double *values, struct error *error);

/* Copies `part` into a caller's array, after checking its size and memory. A device array is only
 * enqueued. Not collective. */
bool problem_read_array(struct problem *problem, const struct solution *solution,
                        const poisson_array *array, struct error *error);

/* One value for each of `output.probes`, in one launch and one wait for every 32. */
bool problem_probe(struct problem *problem, const struct solution *solution, double *values,
                   struct error *error);

/* Against `equation.exact` at `time`, over all points outside regions. */
bool problem_error(struct problem *problem, const struct solution *solution, double time,
                   double *largest, double *l2, struct error *error);

struct balance {
    double source;   /* After the removal of the mean. */
    double reaction; /* The integral of c u. */
    double leftover; /* Source and inflows less reaction. A transient problem stores it. */
};

/* `inflows` takes 2 * dimensions sides, and then the regions. */
bool problem_balance(struct problem *problem, const struct solution *solution,
                     struct balance *balance, double *inflows, struct error *error);

/* Lines of "name = value" for the grid, the equation, the first guess, the sides and the regions,
 * with a hash of the values in place of a file or an array. They are the same for every strategy,
 * back end and rank count. The caller adds solver and time, and frees the text with free(). */
char *problem_identity(struct problem *problem, struct error *error);

#endif
