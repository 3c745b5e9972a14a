/* Sweeps a level up to the first iterate that meets the tolerance. */
#ifndef SOLVE_JACOBI_SEARCH_H
#define SOLVE_JACOBI_SEARCH_H

#include "solve/jacobi/error_bound.h"
#include "solve/jacobi/forecast.h"
#include "solve/jacobi/stall.h"
#include "solve/jacobi/sweep_queue.h"

struct jacobi {
    struct level *level;
    struct norms norms;
    struct sweep_queue queue;
    double rise; /* The most that sweeps can raise the norm by, as a factor. */
    struct stall stall;
    struct forecast forecast;
    struct error_bound bound;
};

/* What a pass measures in order to follow a norm. */
poisson_measure measure_for(enum solver_norm norm);

/* As a method's `iterate`, for any norm but the error. */
bool search_for_tolerance(struct jacobi *jacobi, struct run *run, int64_t until,
                          struct error *error);

#endif
