/* The shapes of 2D tile that are compiled: a small one, and the largest that registers hold. */
#include "cuda/fused/transfers.cuh"

TileKernel find_tile_kernel(poisson_precision precision, poisson_form form, int number) {
    return for_variant<2>(precision, form, [number](auto variant) {
        using V = decltype(variant);
        constexpr bool single = V::precision == POISSON_FLOAT32;
        [[maybe_unused]] constexpr int large_rows = single                           ? 8
                                                    : V::form == POISSON_FORM_JACOBI ? 12
                                                                                     : 10;
        if constexpr (V::form == POISSON_FORM_VARIABLE)
            return tile_kernel<V, 2, 32 / sizeof(typename V::Real), 16, 1>();
        else if constexpr (V::form == POISSON_FORM_SCALED)
            return tile_kernel<V, 4, 8, 8, 1>();
        else if (number == 0)
            return tile_kernel<V, 2, 4, 16, 1>();
        else
            return tile_kernel<V, 4, large_rows, 64 / sizeof(typename V::Real), 1>();
    });
}

TransferKernels find_transfer_kernels() {
    return transfer_kernels<Variant<float, POISSON_FORM_DAMPED, 2>, 4, 8, 8, 2>();
}
