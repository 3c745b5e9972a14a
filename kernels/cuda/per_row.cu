/* One sweep u += step (b - A u), with a thread for each row. Neighbouring threads are a row apart
 * in memory, so no load coalesces. */
#include "cuda/launch.cuh"

namespace {

template <class V>
__global__ void __launch_bounds__(1024) per_row(const __grid_constant__ poisson_pass pass) {
    await_earlier_kernels();
    if (*pass.stop)
        return;
    poisson_publish(&pass, per_row_thread(&pass, V::precision, V::form, V::dimensions, blockIdx.x,
                                          int(threadIdx.x)));
}

PassKernel kernel_for(poisson_precision precision, poisson_form form, int dimensions) {
    return for_variant(precision, form, dimensions,
                       [](auto variant) -> PassKernel { return per_row<decltype(variant)>; });
}

bool query(const poisson_request *request, poisson_offer *offer) {
    /* Rows are few, so the smallest full block spreads them over the most multiprocessors. */
    return offer_row_block(request, WARP, offer);
}

const char *create(const poisson_request *request, const poisson_offer *, void **) {
    return preload(kernel_for(request->precision, request->form, request->dimensions));
}

const char *relax(void *, const poisson_pass *pass, int64_t *partials) {
    const poisson_stencil &stencil = pass->stencil;
    *partials = per_row_blocks(pass->box, pass->block[0]);
    return launch(kernel_for(stencil.precision, stencil.form, stencil.layout.dimensions),
                  {dim3(unsigned(*partials)), dim3(pass->block[0]), 0, pass->stream}, *pass);
}

} // namespace

extern "C" const poisson_strategy cuda_per_row = {
    .size = sizeof(poisson_strategy),
    .name = "per_row",
    .summary = "one thread for each row",
    .backend = POISSON_CUDA,
    .options = POISSON_USES_BLOCK,
    .query = query,
    .create = create,
    .relax = relax,
};
