/* The shapes of 3D tile that are compiled. */
#include "cuda/fused/planes.cuh"

PlaneKernel find_plane_kernel(poisson_precision precision, poisson_form form) {
    return for_variant<3>(precision, form, [](auto variant) {
        using V = decltype(variant);
        constexpr int levels = V::form == POISSON_FORM_VARIABLE ? 2 : 4;
        /* Float32 loads pass through the first cache, which more warps would leave too small. */
        if constexpr (V::precision == POISSON_FLOAT32)
            return plane_kernel<V, 2, 4, levels, 3, 14>();
        else
            return plane_kernel<V, 2, 4, levels, 3, 8>();
    });
}
