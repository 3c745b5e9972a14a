/* A sum or a maximum over each isolated part, and the removal of each part's mean.
 *
 * Terms are split into whole numbers, so atomic additions give the same bits in any order. Parts
 * count from 1; an operation on them takes the part for x.
 */
#ifndef KERNELS_OPERATIONS_PART_MEANS_H
#define KERNELS_OPERATIONS_PART_MEANS_H

#include <float.h>
#include <string.h>

#include "atomics.h"
#include "operation.h"
#include "operations/finite_volumes.h"

enum { PART_LIMBS = 3 };

enum part_term {
    TERM_VOLUME,
    TERM_VALUE,
    TERM_VALUE_BY_VOLUME,
    TERM_GROSS /* The values are b: the magnitudes of the source and of each flux in it. */
};

struct part_tally {
    uint64_t *limbs;     /* PART_LIMBS for each part, all 0 between uses. */
    const double *bound; /* Of each part's terms, for a sum; NULL for their largest magnitude. */
    int bits;            /* Of a limb's term. */
};

/* The power of two that brings a part's terms below 2^bits. */
POISSON_INLINE int tally_exponent(const struct part_tally *tally, uint32_t part) {
    return tally->bits - 1 - ilogb(fmax(tally->bound[part], DBL_MIN / DBL_EPSILON));
}

/* ---- Adds terms to the tally. An index stands for a run of points, which saves atomics. ---- */

struct tally_parts_args {
    struct finite_volumes fv;
    const uint32_t *part;
    struct part_tally tally;
    enum part_term term;
    struct array values;
    double scale; /* Of b. */
    int run[2];   /* Along x and y. */
};

POISSON_INLINE double term_at(const struct tally_parts_args *a, struct point p) {
    const struct finite_volumes *fv = &a->fv;
    if (a->term == TERM_VOLUME)
        return fv_volume(fv, p);
    double value = array_get(a->values, fv_offset(fv, p)), fluxes = 0;
    if (a->term != TERM_GROSS)
        return a->term == TERM_VALUE ? value : value * fv_volume(fv, p);
    for (int side = 0; side < 2 * fv->layout.dimensions; side++)
        if (fv->wall[side].kind == WALL_NEUMANN && fv_on_wall(fv, side, p)) {
            const double inflow = a->scale * fv_wall_inflow(fv, side, p);
            value -= inflow;
            fluxes += fabs(inflow);
        }
    return fabs(value) + fluxes;
}

/* What one thread has gathered of one part. */
struct subtotal {
    uint32_t part;
    double factor;
    uint64_t limbs[PART_LIMBS];
};

POISSON_INLINE void subtotal_add(struct subtotal *own, const struct part_tally *tally,
                                 double term) {
    if (!tally->bound) { /* Magnitudes are ordered as their bits are, with NaN on top. */
        uint64_t bits;
        memcpy(&bits, &term, sizeof bits);
        bits &= UINT64_MAX >> 1;
        own->limbs[0] = bits > own->limbs[0] ? bits : own->limbs[0];
        return;
    }
    double rest = own->factor * term;
    for (int limb = 0; limb < PART_LIMBS; limb++) {
        const int64_t whole = (int64_t)rest;
        own->limbs[limb] += (uint64_t)whole;
        rest = (rest - (double)whole) * (double)((int64_t)1 << tally->bits);
    }
}

POISSON_INLINE void subtotal_hand_in(struct subtotal *own, const struct part_tally *tally) {
    for (int limb = 0; limb < PART_LIMBS; limb++) {
        uint64_t *total = tally->limbs + (int64_t)PART_LIMBS * own->part + limb;
        if (own->limbs[limb] && tally->bound)
            shared_add(total, own->limbs[limb]);
        else if (own->limbs[limb])
            shared_raise(total, own->limbs[limb]);
        own->limbs[limb] = 0;
    }
}

POISSON_INLINE void tally_parts_point(const struct tally_parts_args *a, int run_x, int run_y,
                                      int z) {
    const int *size = a->fv.layout.size;
    struct subtotal own = {0, 0, {0}};
    for (int y = run_y * a->run[1]; y < (run_y + 1) * a->run[1] && y < size[1]; y++)
        for (int x = run_x * a->run[0]; x < (run_x + 1) * a->run[0] && x < size[0]; x++) {
            const uint32_t part = a->part[poisson_offset(&a->fv.layout, x, y, z)];
            if (!part)
                continue;
            if (part != own.part) {
                subtotal_hand_in(&own, &a->tally);
                own.part = part;
                own.factor = a->tally.bound ? ldexp(1.0, tally_exponent(&a->tally, part)) : 1.0;
            }
            subtotal_add(&own, &a->tally, term_at(a, point_at(x, y, z)));
        }
    subtotal_hand_in(&own, &a->tally);
}

FOR_EACH_POINT(tally_parts)

/* ---- Turns the tally into results, clears it, and gives their greatest and minus least. ---- */

struct read_tally_args {
    struct part_tally tally;
    const double *divisor; /* Of each sum; may be NULL. */
    double *results;
};

POISSON_INLINE void read_tally_point(const struct read_tally_args *a, int part, int y, int z,
                                     double *terms) {
    (void)y, (void)z;
    uint64_t *limbs = a->tally.limbs + (int64_t)PART_LIMBS * part;
    double result = 0;
    if (a->tally.bound) {
        for (int limb = 0; limb < PART_LIMBS; limb++)
            result += ldexp((double)(int64_t)limbs[limb], -limb * a->tally.bits);
        if (a->divisor && result != 0)
            result /= a->divisor[part];
        result = ldexp(result, -tally_exponent(&a->tally, (uint32_t)part));
    } else {
        memcpy(&result, limbs, sizeof result);
    }
    for (int limb = 0; limb < PART_LIMBS; limb++)
        limbs[limb] = 0;
    a->results[part] = terms[0] = result;
    terms[1] = -result;
}

MAX_OVER_POINTS(read_tally, 2)

/* ---- Finds the first part whose net source is too large, and then its figures. ---- */

struct find_unbalanced_args {
    const int64_t *first;
    const double *mean, *gross, *volume; /* The first two are per volume. */
    double share;
    int64_t wanted; /* The first point of the part whose figures are asked for. */
};

enum { UNBALANCED_FIRST, UNBALANCED_NET, UNBALANCED_GROSS, UNBALANCED_TERMS };

POISSON_INLINE void find_unbalanced_point(const struct find_unbalanced_args *a, int part, int y,
                                          int z, double *terms) {
    (void)y, (void)z;
    if (fabs(a->mean[part]) > a->share * a->gross[part])
        terms[UNBALANCED_FIRST] = -(double)a->first[part];
    if (a->first[part] == a->wanted) {
        terms[UNBALANCED_NET] = a->mean[part] * a->volume[part];
        terms[UNBALANCED_GROSS] = a->gross[part] * a->volume[part];
    }
}

MAX_OVER_POINTS(find_unbalanced, UNBALANCED_TERMS)

/* ---- Takes each part's mean off b, and sums what it took. ---- */

struct subtract_part_means_args {
    struct finite_volumes fv;
    const uint32_t *part;
    struct array b;
    const double *mean;
    /* If `rest` is there, all of b goes where it is at most `rounding` times `peak`. */
    const double *rest, *peak;
    double rounding;
};

POISSON_INLINE void subtract_part_means_point(const struct subtract_part_means_args *a, int x,
                                              int y, int z, double *terms) {
    const int64_t at = poisson_offset(&a->fv.layout, x, y, z);
    const uint32_t part = a->part[at];
    if (!part)
        return;
    const double b = array_get(a->b, at);
    const bool cancels = a->rest && a->rest[part] <= a->rounding * a->peak[part];
    terms[0] = cancels ? b : a->mean[part] * fv_volume(&a->fv, point_at(x, y, z));
    array_set(a->b, at, rounded_to(a->b.precision, b - terms[0]) + 0.0);
}

SUM_OVER_POINTS(subtract_part_means, 1)

#endif
