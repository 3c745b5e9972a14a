/* One sweep u += step (b - A u), with a thread for each point. The caches serve the neighbours, so
 * it runs at the memory's speed. */
#include "cuda/launch.cuh"

namespace {

template <class V>
__global__ void __launch_bounds__(1024) per_entry(const __grid_constant__ poisson_pass pass) {
    await_earlier_kernels();
    if (*pass.stop)
        return;
    const index3 block = {int(blockIdx.x), int(blockIdx.y), int(blockIdx.z)};
    const index3 thread = {int(threadIdx.x), int(threadIdx.y), int(threadIdx.z)};
    poisson_publish(&pass,
                    per_entry_thread(&pass, V::precision, V::form, V::dimensions, block, thread));
}

PassKernel kernel_for(poisson_precision precision, poisson_form form, int dimensions) {
    return for_variant(precision, form, dimensions,
                       [](auto variant) -> PassKernel { return per_entry<decltype(variant)>; });
}

bool query(const poisson_request *request, poisson_offer *offer) {
    const index3 block = block_for_points(request->points, 64);
    const int best[3] = {block.x, block.y, block.z};
    return offer_block(request, best, offer);
}

const char *create(const poisson_request *request, const poisson_offer *, void **) {
    return preload(kernel_for(request->precision, request->form, request->dimensions));
}

const char *relax(void *, const poisson_pass *pass, int64_t *partials) {
    const poisson_stencil &stencil = pass->stencil;
    return launch_over_box(kernel_for(stencil.precision, stencil.form, stencil.layout.dimensions),
                           *pass, 0, partials);
}

} // namespace

extern "C" const poisson_strategy cuda_per_entry = {
    .size = sizeof(poisson_strategy),
    .name = "per_entry",
    .summary = "one thread for each point",
    .backend = POISSON_CUDA,
    .options = POISSON_USES_BLOCK,
    .query = query,
    .create = create,
    .relax = relax,
};
