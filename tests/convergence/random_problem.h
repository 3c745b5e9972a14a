/* Small seeded problems with every kind of side, field and region. */
#ifndef TESTS_CONVERGENCE_RANDOM_PROBLEM_H
#define TESTS_CONVERGENCE_RANDOM_PROBLEM_H

#include <stdbool.h>

#include "client.h"

enum { MAX_POINTS = 150, MAX_REGIONS = 2 };

enum side_kind { DIRICHLET, NEUMANN, ROBIN, PERIODIC };

/* A value for every point, x fastest. A side's data count only on that side. */
struct samples {
    bool uniform;
    double at[MAX_POINTS];
};

struct random_problem {
    int dimensions, size[3], points;
    double lower[3], upper[3];
    bool cells;
    struct samples source, conductivity, reaction, capacity, initial;
    struct {
        enum side_kind kind;
        struct samples data, transfer;
    } sides[6];
    int region_count;
    struct {
        struct samples where, value;
    } regions[MAX_REGIONS];
};

/* Free it with free(). */
struct random_problem *random_problem(uint64_t seed);

/* The simulation borrows the problem's arrays. */
poisson_simulation *simulation_of(struct random_problem *problem);

#endif
