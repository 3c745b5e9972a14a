/* The shapes of tower that are compiled, and the maps by which the copy engine finds their arrays.
 */
#include "cuda/fused/towers.cuh"

#if CUDART_VERSION < FIRST_CUDA_WITH_TOWERS

TowerKernel find_tower_kernel(KernelKind, bool) {
    return {};
}

const char *launch_towers(const TowerKernel &, const poisson_pass &, const Tiling &,
                          const AxisTiling &, int) {
    return "this build has no towers";
}

#else

#include "cuda/fused/tower.cuh"

namespace {

/* Each fills the registers. A shift's ring leaves room for fewer bands. */
template <class V, bool GENERAL>
TowerKernel kernel_of() {
    constexpr bool single = V::precision == POISSON_FLOAT32;
    if constexpr (V::form == POISSON_FORM_SCALED)
        return {};
    else if constexpr (V::form == POISSON_FORM_VARIABLE && single)
        return Tower < V, GENERAL, 2, 4, 32, GENERAL ? 7 : 8, 4 > ::kernel();
    else if constexpr (V::form == POISSON_FORM_VARIABLE)
        return Tower < V, GENERAL, 2, 2, 16, GENERAL ? 12 : 16, 4 > ::kernel();
    else if constexpr (single)
        return Tower<V, GENERAL, 4, 4, 16, 16, 4>::kernel();
    else
        return Tower<V, GENERAL, 2, 4, 32, 8, 5>::kernel();
}

/* The driver's, found through the runtime so that the library starts without a driver. */
auto map_encoder() {
    static void *const found = [] {
        void *entry = nullptr;
        cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &entry,
                                         FIRST_CUDA_WITH_BULK_COPIES, cudaEnableDefault);
        return entry;
    }();
    return reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(found);
}

/* Maps all that can be read of the arrays. */
bool map_arrays(Towers &towers, const TowerKernel &kernel, const poisson_pass &pass) {
    const poisson_stencil &stencil = pass.stencil;
    const poisson_layout &layout = stencil.layout;
    const int bytes = int(precision_bytes(stencil.precision));
    const Range x = readable(layout, 0), y = readable(layout, 1), z = readable(layout, 2);
    const int3 low = towers.low = {x.lo & -(COPY_ALIGNMENT / bytes), y.lo, z.lo};
    const cuuint64_t sizes[] = {cuuint64_t(x.hi - low.x), cuuint64_t(y.hi - low.y),
                                cuuint64_t(z.hi - low.z)};
    const cuuint64_t strides[] = {cuuint64_t(layout.stride[1] * bytes),
                                  cuuint64_t(layout.stride[2] * bytes)};
    const void *const arrays[TOWER_ARRAYS] = {pass.in,        pass.source,     stencil.step,
                                              stencil.shift,  stencil.face[0], stencil.face[1],
                                              stencil.face[2]};
    for (int array = 0; array < TOWER_ARRAYS; array++) {
        const PlaneBox plane = kernel.boxes[array];
        if (plane.width == 0)
            continue;
        const cuuint32_t box[] = {cuuint32_t(plane.width), cuuint32_t(plane.height), 1};
        const cuuint32_t every_point[] = {1, 1, 1};
        char *const start = static_cast<char *>(const_cast<void *>(arrays[array])) +
                            bytes * poisson_offset(&layout, low.x, low.y, low.z);
        if (map_encoder()(&towers.arrays[array],
                          bytes == 8 ? CU_TENSOR_MAP_DATA_TYPE_FLOAT64
                                     : CU_TENSOR_MAP_DATA_TYPE_FLOAT32,
                          3, start, sizes, strides, box, every_point, CU_TENSOR_MAP_INTERLEAVE_NONE,
                          CU_TENSOR_MAP_SWIZZLE_NONE, CU_TENSOR_MAP_L2_PROMOTION_NONE,
                          CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE) != CUDA_SUCCESS)
            return false;
    }
    return true;
}

} // namespace

TowerKernel find_tower_kernel(KernelKind kind, bool general) {
    if (!map_encoder())
        return {};
    return for_kind<3, POISSON_FORM_JACOBI>(kind, [general](auto variant) {
        using V = decltype(variant);
        return general ? kernel_of<V, true>() : kernel_of<V, false>();
    });
}

const char *launch_towers(const TowerKernel &kernel, const poisson_pass &pass, const Tiling &tiling,
                          const AxisTiling &layers, int processors) {
    const int idle = kernel.depth - pass.sweeps;
    Towers towers = {.tiling = tiling, .layers = layers, .busy_levels = ~0U << idle};
    if (!map_arrays(towers, kernel, pass))
        return "the copy engine refuses the grid's arrays";
    poisson_pass by_level = pass;
    if (pass.stencil.precision == POISSON_FLOAT32)
        std::copy_n(pass.weights.f32, pass.sweeps, by_level.weights.f32 + idle);
    else
        std::copy_n(pass.weights.f64, pass.sweeps, by_level.weights.f64 + idle);
    /* Each wave is a launch, so that neighbours start together and find their overlap in L2. */
    const int blocks = tiling.x.count * tiling.y.count * layers.count;
    const int wave = int(divide_up(blocks, divide_up(blocks, processors)));
    for (; towers.first_block < blocks; towers.first_block += wave) {
        by_level.partials = pass.partials ? pass.partials + towers.first_block : nullptr;
        const Launch shape = {dim3(std::min(wave, blocks - towers.first_block)), kernel.threads,
                              kernel.shared_bytes, pass.stream};
        if (const char *failure = launch(kernel.relax, shape, by_level, towers))
            return failure;
    }
    return nullptr;
}

#endif
