/* The stages in the precision REAL, and their table. Only loops.h includes this. */

POISSON_INLINE REAL *TYPED(row_of)(const struct view *view, int row, int slot) {
    return (REAL *)view->values + view_offset(view, row, slot);
}

#include "cpu/wavefront/fold.h"
#include "cpu/wavefront/sweep.h"
#include "cpu/wavefront/transfer.h"

#define EACH_FORM(apply, dimensions)                                                               \
    apply(JACOBI, dimensions) apply(DAMPED, dimensions) apply(SCALED, dimensions)                  \
        apply(VARIABLE, dimensions)

#define DEFINE_SWEEP(name, form, dimensions, keeps_defects)                                        \
    INSTRUCTIONS static void TYPED(name)(const struct stage *stage, const struct patch *patch) {   \
        TYPED(sweep)(stage, patch, form, dimensions, keeps_defects);                               \
    }

#define DEFINE_SWEEPS(form, dimensions)                                                            \
    DEFINE_SWEEP(sweep_##form##dimensions, POISSON_FORM_##form, dimensions, false)                 \
    DEFINE_SWEEP(defects_##form##dimensions, POISSON_FORM_##form, dimensions, true)

#define LIST_SWEEPS(form, dimensions)                                                              \
    {TYPED(sweep_##form##dimensions), TYPED(defects_##form##dimensions)},

EACH_FORM(DEFINE_SWEEPS, 2)
EACH_FORM(DEFINE_SWEEPS, 3)

const struct stage_loops TYPED(LOOPS) = {
    .sweep = {{EACH_FORM(LIST_SWEEPS, 2)}, {EACH_FORM(LIST_SWEEPS, 3)}},
    .add_correction = TYPED(add_correction),
    .restrict_to_coarse = TYPED(restrict_to_coarse),
    .fold = TYPED(fold)};

#undef REAL
#undef POISSON_SUFFIX
