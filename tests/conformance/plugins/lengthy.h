/* The simplest strategy that takes long passes. */
#ifndef TESTS_CONFORMANCE_PLUGINS_LENGTHY_H
#define TESTS_CONFORMANCE_PLUGINS_LENGTHY_H

#include <stdlib.h>
#include <string.h>

#include "conformance/plugins/plain.h"

static bool always_long(void *plan) {
    (void)plan;
    return true;
}

static void copy_box(const poisson_pass *pass, void *to, const void *from) {
    const size_t bytes = pass->stencil.precision == POISSON_FLOAT32 ? 4 : 8;
    for (int z = 0; z < pass->box.hi[2]; z++)
        for (int y = 0; y < pass->box.hi[1]; y++) {
            const size_t at = (size_t)poisson_offset(&pass->stencil.layout, 0, y, z) * bytes;
            memcpy((char *)to + at, (const char *)from + at, (size_t)pass->box.hi[0] * bytes);
        }
}

/* Sweeps from a field of its own, since neither `out` nor `scratch` has zeros beyond the sides. */
static const char *lengthy_relax(void *plan, const poisson_pass *pass, int64_t *partials) {
    if (!pass->scratch || *pass->stop)
        return plain_relax(plan, pass, partials);
    const size_t plane = (size_t)pass->stencil.layout.stride[2];
    double *memory = calloc(plane * ((size_t)pass->box.hi[2] + 4), sizeof *memory);
    if (!memory)
        return "out of memory";
    double *own = memory + 2 * plane;
    poisson_pass single = *pass;
    for (int sweep = 0; sweep < pass->sweeps; sweep++) {
        plain_relax(plan, &single, partials);
        copy_box(pass, own, pass->out);
        single.in = own;
    }
    /* Whatever relied on it must show. */
    copy_box(pass, pass->scratch, pass->source);
    free(memory);
    return NULL;
}

#endif
