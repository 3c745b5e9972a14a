#include "launch.h"

#include <stdio.h>

#include "base/c_locale.h"

static poisson_box request_box(const poisson_request *request) {
    return (poisson_box){{0, 0, 0}, {request->points[0], request->points[1], request->points[2]}};
}

static bool fits_thread_limit(const poisson_device *device, const int block[3],
                              poisson_offer *offer) {
    const double threads = (double)block[0] * block[1] * block[2];
    if (threads <= device->max_threads)
        return true;
    c_snprintf(offer->reason, sizeof offer->reason,
               "a block of %.0f threads cannot be launched: the limit is %d; use a smaller one, "
               "such as [32, 8]",
               threads, device->max_threads);
    return false;
}

bool offer_block(const poisson_request *request, const int best[3], poisson_offer *offer) {
    const int *block = request->block[0] ? request->block : best;
    if (!fits_thread_limit(&request->device, block, offer))
        return false;
    for (int axis = 0; axis < 3; axis++) {
        if (block[axis] > request->device.max_block[axis]) {
            snprintf(offer->reason, sizeof offer->reason,
                     "a block %d threads long in %c cannot be launched: the limit is %d; put the "
                     "threads along x",
                     block[axis], "xyz"[axis], request -> device.max_block[axis]);
            return false;
        }
        offer->block[axis] = axis < request->dimensions ? block[axis] : 1;
    }
    offer->depth = 1;
    offer->partials = index3_count(blocks_over(request_box(request), offer->block));
    return true;
}

bool offer_row_block(const poisson_request *request, int best, poisson_offer *offer) {
    const int *wish = request->block;
    if (!fits_thread_limit(&request->device, wish, offer))
        return false;
    offer->block[0] = wish[0] ? wish[0] * wish[1] * wish[2] : best;
    offer->block[1] = offer->block[2] = offer->depth = 1;
    offer->partials = per_row_blocks(request_box(request), offer->block[0]);
    return true;
}
