/* The shapes of pipeline that are compiled: from two sweeps in a stage to the most that fit. */
#include "cuda/fused/pipeline.cuh"

namespace {

/* More would overflow the registers, the instruction cache or, with steps, the shared memory. */
constexpr int most_levels(poisson_precision precision, poisson_form form) {
    if (form == POISSON_FORM_JACOBI)
        return precision == POISSON_FLOAT64 ? 6 : 5;
    if (form == POISSON_FORM_DAMPED)
        return precision == POISSON_FLOAT64 ? 5 : 4;
    return form == POISSON_FORM_SCALED ? 4 : 0;
}

/* Pipelines are slow to compile, so those that weigh the source have this one depth. */
constexpr int WEIGHING_LEVELS = 4;

template <class V, int LEVELS = V::weighs_source ? WEIGHING_LEVELS : 2>
PipelineKernel numbered_kernel(int number) {
    if constexpr (LEVELS >
                  (V::weighs_source ? WEIGHING_LEVELS : most_levels(V::precision, V::form)))
        return {};
    else if (number == 0)
        return pipeline_kernel<PipelineShape<V, LEVELS>>();
    else
        return numbered_kernel<V, LEVELS + 1>(number - 1);
}

} // namespace

PipelineKernel find_pipeline_kernel(KernelKind kind, int number) {
    return for_kind<2, POISSON_FORM_SCALED>(
        kind, [number](auto variant) { return numbered_kernel<decltype(variant)>(number); });
}
