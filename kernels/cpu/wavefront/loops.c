/* The table of a wavefront's stages. Make compiles it for each instruction set and precision, and
 * gives its name as LOOPS. */
#include "cpu/wavefront/fold.h"
#include "cpu/wavefront/sweep.h"
#include "cpu/wavefront/transfer.h"

#define EACH_FORM(apply, dimensions)                                                               \
    apply(JACOBI, dimensions) apply(DAMPED, dimensions) apply(SCALED, dimensions)                  \
        apply(VARIABLE, dimensions)

#define DEFINE_SWEEP(name, form, dimensions, keeps_defects)                                        \
    INSTRUCTIONS static void name(const struct wave_stage *stage, const struct row_patch *patch) { \
        sweep_in_form(stage, patch, form, dimensions, keeps_defects);                              \
    }

#define DEFINE_SWEEPS(form, dimensions)                                                            \
    DEFINE_SWEEP(sweep_##form##dimensions, POISSON_FORM_##form, dimensions, false)                 \
    DEFINE_SWEEP(defects_##form##dimensions, POISSON_FORM_##form, dimensions, true)

#define LIST_SWEEPS(form, dimensions) {sweep_##form##dimensions, defects_##form##dimensions},

EACH_FORM(DEFINE_SWEEPS, 2)
EACH_FORM(DEFINE_SWEEPS, 3)

const struct stage_loops LOOPS = {
    .sweep = {{EACH_FORM(LIST_SWEEPS, 2)}, {EACH_FORM(LIST_SWEEPS, 3)}},
    .add_correction = add_correction,
    .restrict_to_coarse = restrict_to_coarse,
    .fold = fold_views};
