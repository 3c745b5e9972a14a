/* The shapes of 2D tile that are compiled: a small one, and the largest that registers hold. */
#include "cuda/fused/transfers.cuh"

TileKernel find_tile_kernel(poisson_precision precision, poisson_form form, int number) {
    return for_variant<2>(precision, form, [number](auto variant) {
        using V = decltype(variant);
        constexpr bool single = V::precision == POISSON_FLOAT32;
        if constexpr (V::form == POISSON_FORM_VARIABLE)
            return tile_kernel < V, 2, 8, 8, single ? 2 : 1 > ();
        else if constexpr (V::form == POISSON_FORM_SCALED)
            return tile_kernel < V, 4, 8, 8, single ? 1 : 1 > ();
        else
            return number == 0 ? tile_kernel<V, 2, 4, 18, 1>() : tile_kernel < V, 4, 8,
                   single ? 16 : 12, 1 > ();
    });
}

TransferKernels find_transfer_kernels() {
    return transfer_kernels<Variant<float, POISSON_FORM_DAMPED, 2>, 4, 8, 8, 2>();
}
