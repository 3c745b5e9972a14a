#include "solve/preconditioners.h"

#include "solve/multigrid/v_cycle.h"

/* In the order of preference. The last one takes any matrix. */
static const struct preconditioner_type *const types[] = {
    &geometric_v_cycle,
};
enum { TYPE_COUNT = sizeof types / sizeof *types };

size_t preconditioner_bytes(const struct partition *partition, const struct matrix *matrix,
                            bool variable, poisson_precision precision) {
    size_t most = 0;
    for (int i = 0; i < TYPE_COUNT; i++) {
        const size_t bytes = types[i]->bytes(partition, matrix, variable, precision);
        most = bytes > most ? bytes : most;
    }
    return most;
}

struct preconditioner *preconditioner_create(const struct partition *partition,
                                             const struct matrix *matrix,
                                             const struct smoother *smoother, struct error *error) {
    struct spectrum spectrum;
    if (!spectrum_estimate(&spectrum, partition, matrix, error))
        return NULL;
    const struct preconditioner_type *const *type = types;
    while ((*type)->decline && (*type)->decline(&spectrum))
        type++;
    return (*type)->create(partition, matrix, &spectrum, smoother, error);
}

void preconditioner_destroy(struct preconditioner *preconditioner) {
    if (preconditioner)
        preconditioner->type->destroy(preconditioner);
}
