/* What `norm = "error"` compares with the tolerance: the greater of the error of any value, over
 * the field's range, and the error of any inflow, over the largest flow.
 */
#ifndef ASSEMBLE_RELATIVE_ERROR_H
#define ASSEMBLE_RELATIVE_ERROR_H

#include "assemble/problem.h"

struct error_context {
    struct problem *problem;
    /* In an implicit step the unknowns are the increment of this field; else it is NULL. */
    const struct array *before;
    double step;
};

/* The context must outlive the measure. */
struct error_measure error_measure_of(struct error_context *context);

#endif
