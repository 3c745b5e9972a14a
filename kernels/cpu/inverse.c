#include "operations/inverse.h"

void cpu_apply_inverse(struct backend *backend, const struct apply_inverse_args *args) {
    (void)backend;
    const int count = args->unknowns;
    double solution[MOST_INVERSE_UNKNOWNS] = {0};
    for (int column = 0; column < count; column++) {
        const double source = array_get(args->source, unknown_offset(&args->layout, column));
        const double *inverse = args->inverse + (size_t)column * (size_t)count;
        for (int row = 0; row < count; row++)
            solution[row] += inverse[row] * source;
    }
    for (int row = 0; row < count; row++)
        array_set(args->solution, unknown_offset(&args->layout, row), solution[row]);
}
