/* The shapes of 3D tile that are compiled. */
#include "cuda/fused/planes.cuh"

PlaneKernel find_plane_kernel(KernelKind kind) {
    return for_kind<3, POISSON_FORM_DAMPED>(kind, [](auto variant) {
        using V = decltype(variant);
        constexpr int levels = V::form == POISSON_FORM_VARIABLE ? 2 : 4;
        if constexpr (V::precision == POISSON_FLOAT32) {
            /* Loads pass through the first cache, which more warps would leave too small. Two
             * blocks of 7 run well, but one of 14 is slower than one of 12. */
            PlaneKernel kernel = plane_kernel<V, 2, 4, levels, 3, 14>();
            kernel.shape.most_warps = 12;
            return kernel;
        } else {
            return plane_kernel<V, 2, 4, levels, 3, 8>();
        }
    });
}
