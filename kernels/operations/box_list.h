/* A few boxes whose points are numbered one after another, so that one launch serves them all. */
#ifndef KERNELS_OPERATIONS_BOX_LIST_H
#define KERNELS_OPERATIONS_BOX_LIST_H

#include <limits.h>

#include "operations/view.h"

enum { MOST_LISTED_BOXES = 16 };

/* All zeros is an empty list. */
struct box_list {
    int count;
    int first[MOST_LISTED_BOXES + 1]; /* The number of each box's first point; then the total. */
    poisson_box box[MOST_LISTED_BOXES];
};

POISSON_INLINE int box_list_points(const struct box_list *list) {
    return list->first[list->count];
}

/* False if there is no room for it. */
POISSON_INLINE bool box_list_add(struct box_list *list, poisson_box box) {
    const int64_t total = box_list_points(list) + box_points(box);
    if (list->count == MOST_LISTED_BOXES || total > INT_MAX / 2)
        return false;
    list->box[list->count++] = box;
    list->first[list->count] = (int)total;
    return true;
}

struct listed_point {
    int box, x, y, z;
};

POISSON_INLINE struct listed_point box_list_point(const struct box_list *list, int number) {
    int which = 0;
    while (number >= list->first[which + 1])
        which++;
    const poisson_box *box = &list->box[which];
    const int width = box->hi[0] - box->lo[0], height = box->hi[1] - box->lo[1];
    const int within = number - list->first[which], row = within / width;
    const int plane = row < height ? 0 : row / height;
    const struct listed_point point = {which, box->lo[0] + within - row * width,
                                       box->lo[1] + row - plane * height, box->lo[2] + plane};
    return point;
}

/* A point's number in the first box that holds it; or -1. */
POISSON_INLINE int box_list_number(const struct box_list *list, int x, int y, int z) {
    for (int which = 0; which < list->count; which++) {
        const poisson_box *box = &list->box[which];
        if (!box_contains(box, x, y, z))
            continue;
        const int row = (z - box->lo[2]) * (box->hi[1] - box->lo[1]) + y - box->lo[1];
        return list->first[which] + row * (box->hi[0] - box->lo[0]) + x - box->lo[0];
    }
    return -1;
}

#endif
