/* Boxes of points, the chunks that they are streamed in, and views of memory that holds them. */
#ifndef ASSEMBLE_BOXES_H
#define ASSEMBLE_BOXES_H

#include "operations/view.h"

poisson_box box_intersection(poisson_box a, poisson_box b);
/* The box with `sign` times `by` added to its indices. */
poisson_box box_moved(poisson_box box, const int by[3], int sign);

/* Steps `*chunk`, which starts zeroed, through a box in whole rows of at most `capacity` values
 * in all. Returns false after the last. */
bool next_chunk(poisson_box box, int64_t capacity, poisson_box *chunk);

/* Values with these strides, whose first belongs to the lowest corner of the box. */
struct view view_strided(struct array values, poisson_box box, const int64_t stride[3]);
/* Doubles without gaps. They repeat along any axis on which the box is one point long. */
struct view view_packed(double *values, poisson_box box);
struct view view_of_level(struct array array, const poisson_layout *layout);

static inline struct view view_constant(double value) {
    return (struct view){.constant = value};
}

/* Copies between views of host memory. Its threads round to nearest and keep denormals, whatever
 * mode the calling program left them in. */
void host_copy(int threads, poisson_box box, const struct view *from, const struct view *to);

#endif
