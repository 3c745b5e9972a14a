/* `tiled` on the CPU: one sweep u += step (b - A u), in which each block copies its tile and halo
 * to a buffer that stays in the cache. */
#include <string.h>

#include "cpu/blocks.h"

/* A block has at most 1024 points, and a line of them has the most halo. */
enum { MAX_TILE_VALUES = 3 * 3 * (1024 + 2) };

static poisson_box tile_of(const poisson_pass *pass, int64_t number) {
    const struct index3 block = block_at(blocks_over(pass->box, pass->block), number);
    const int index[3] = {block.x, block.y, block.z};
    poisson_box tile;
    for (int axis = 0; axis < 3; axis++) {
        tile.lo[axis] = pass->box.lo[axis] + index[axis] * pass->block[axis];
        tile.hi[axis] = min_int(tile.lo[axis] + pass->block[axis], pass->box.hi[axis]);
    }
    return tile;
}

/* Fills the buffer, and returns the layout of a tile in it that starts at point (0, 0, 0). */
static poisson_layout load_tile(const poisson_pass *pass, poisson_box tile, char *buffer) {
    const poisson_layout *layout = &pass->stencil.layout;
    const int64_t bytes = (int64_t)precision_bytes(pass->stencil.precision);
    const int solid = layout->dimensions == 3;
    const int64_t width = tile.hi[0] - tile.lo[0] + 2, height = tile.hi[1] - tile.lo[1] + 2;
    for (int z = tile.lo[2] - solid; z < tile.hi[2] + solid; z++)
        for (int y = tile.lo[1] - 1; y <= tile.hi[1]; y++, buffer += width * bytes)
            memcpy(buffer,
                   (const char *)pass->in + poisson_offset(layout, tile.lo[0] - 1, y, z) * bytes,
                   (size_t)(width * bytes));
    return (poisson_layout){.halo = {1, 1, solid}, .stride = {1, width, width * height}};
}

POISSON_INLINE double tile_block(const poisson_pass *pass, poisson_precision precision,
                                 int dimensions, int64_t number) {
    union {
        double f64[MAX_TILE_VALUES];
        float f32[MAX_TILE_VALUES];
    } buffer;
    const poisson_box tile = tile_of(pass, number);
    const poisson_layout local = load_tile(pass, tile, (char *)&buffer);
    const int64_t row = local.stride[1], plane = local.stride[2];
    const poisson_form form = pass->stencil.form;
    double part = 0.0;
    FOR_POINTS_OF(tile) {
        const int64_t at = poisson_offset(&local, x - tile.lo[0] + 1, y - tile.lo[1] + 1,
                                          z - tile.lo[2] + local.halo[2]);
        const double term = precision == POISSON_FLOAT32
                                ? poisson_finish_point_f32(
                                      pass, form, dimensions, x, y, z,
                                      poisson_gather_f32(&buffer.f32[at], dimensions, row, plane))
                                : poisson_finish_point_f64(
                                      pass, form, dimensions, x, y, z,
                                      poisson_gather_f64(&buffer.f64[at], dimensions, row, plane));
        part = poisson_combine(pass->measure, part, term);
    }
    return part;
}

DEFINE_BLOCK_WALKS(tile_block)

static bool query(const poisson_request *request, poisson_offer *offer) {
    static const int best[2][3] = {{128, 8, 1}, {64, 4, 4}};
    const bool accepted = offer_block(request, best[request->dimensions == 3], offer);
    offer->partials = MAX_PIECES;
    return accepted;
}

static const char *relax(void *plan, const poisson_pass *pass, int64_t *partials) {
    (void)plan;
    *partials = walk_blocks(pass, index3_count(blocks_over(pass->box, pass->block)),
                            FASTEST_FORM(cpu_capability(), tile_block));
    return NULL;
}

const poisson_strategy cpu_tiled = {.size = sizeof(poisson_strategy),
                                    .name = "tiled",
                                    .summary = "a tile and its halo in the cache for each block",
                                    .backend = POISSON_CPU,
                                    .options = POISSON_USES_BLOCK,
                                    .query = query,
                                    .relax = relax};
