/* The shapes of 2D tile that are compiled: a small one, and the largest that registers hold. */
#include "cuda/fused/transfers.cuh"

TileKernel find_tile_kernel(KernelKind kind, int number) {
    return for_kind<2, POISSON_FORM_VARIABLE>(kind, [number](auto variant) {
        using V = decltype(variant);
        /* A patch's columns, rows and shared lines; warps; and blocks to leave registers for. */
        if constexpr (V::form == POISSON_FORM_VARIABLE)
            return tile_kernel<V, 2, 32 / sizeof(typename V::Real), 0, 16, 1>();
        else if constexpr (V::form == POISSON_FORM_SCALED)
            return tile_kernel<V, 4, 8, 0, 8, 1>();
        else if constexpr (V::precision == POISSON_FLOAT32)
            return number == 0 ? tile_kernel<V, 2, 6, 0, 10, 2>()
                               : tile_kernel<V, 4, 8, 0, 16, 1>();
        else
            return number == 0 ? tile_kernel<V, 2, 6, 0, 12, 1>()
                               : tile_kernel<V, 4, 12, 7, 8, 1>();
    });
}

TransferKernels find_transfer_kernels() {
    return transfer_kernels<Variant<float, POISSON_FORM_DAMPED, 2>, 4, 8, 8, 2>();
}
