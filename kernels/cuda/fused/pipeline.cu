/* The shapes of pipeline that are compiled. Each fills the registers of eight warps. */
#include "cuda/fused/pipeline.cuh"

PipelineKernel find_pipeline_kernel(poisson_precision precision, poisson_form form) {
    return for_variant<2>(precision, form, [](auto variant) {
        using V = decltype(variant);
        if constexpr (V::form >= POISSON_FORM_SCALED)
            return PipelineKernel{};
        else if constexpr (V::precision == POISSON_FLOAT32)
            return pipeline_kernel<PipelineShape<V, 16, 4, 7, 2, 3>>();
        else if constexpr (V::form == POISSON_FORM_JACOBI)
            return pipeline_kernel<PipelineShape<V, 8, 4, 7, 2, 3>>();
        else /* More arithmetic leaves memory time for shallower passes, which overlap less. */
            return pipeline_kernel<PipelineShape<V, 10, 3, 7, 2, 3>>();
    });
}
