/* The shapes of pipeline that are compiled. */
#include "cuda/fused/pipeline.cuh"

PipelineKernel find_pipeline_kernel(poisson_precision precision, poisson_form form) {
    return for_variant<2>(precision, form, [](auto variant) {
        using V = decltype(variant);
        if constexpr (V::form >= POISSON_FORM_SCALED)
            return PipelineKernel{};
        else
            return pipeline_kernel<
                PipelineShape<V, 64 / sizeof(typename V::Real), 4, 7, 1, 2, 3>>();
    });
}
