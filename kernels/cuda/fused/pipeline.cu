/* The shapes of pipeline that are compiled. Each fills the registers of eight warps. */
#include "cuda/fused/pipeline.cuh"

PipelineKernel find_pipeline_kernel(poisson_precision precision, poisson_form form) {
    return for_variant<2>(precision, form, [](auto variant) {
        using V = decltype(variant);
        constexpr int columns = 48 / sizeof(typename V::Real);
        if constexpr (V::form >= POISSON_FORM_SCALED)
            return PipelineKernel{};
        else if constexpr (V::form == POISSON_FORM_JACOBI && V::precision == POISSON_FLOAT64)
            return pipeline_kernel<PipelineShape<V, columns, 6, 2, 3>>();
        else if constexpr (V::form == POISSON_FORM_JACOBI || V::precision == POISSON_FLOAT64)
            return pipeline_kernel<PipelineShape<V, columns, 5, 2, 3>>();
        else
            return pipeline_kernel<PipelineShape<V, columns, 4, 1, 4>>();
    });
}
