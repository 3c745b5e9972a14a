/* A material on a grid of cells, made into a matrix without the layers above the solver. */
#ifndef TESTS_MULTIGRID_MATERIAL_H
#define TESTS_MULTIGRID_MATERIAL_H

#include "solve/conjugate_gradients.h"

/* Arrays cover the whole grid, with x fastest. */
struct material {
    int dimensions, size[3];
    bool periodic[3];
    double coupling[3]; /* Multiplies the faces of each axis. */
    double sides[3][2]; /* 1 for a side that is held at 0, 0 for an insulated one, or between. */
    double shift;
    double *conductivity; /* 0 in a void, and negative at a point that is held at 0. */
};

int material_points(const struct material *material);
/* The point beyond a face, or -1. A face's number is twice its axis, plus 1 for the upper one. */
int material_neighbour(const struct material *material, int point, int face);
/* It has few digits, so that products with simple values are exact. */
double material_face(const struct material *material, int point, int face);

/* Conjugate gradients on a material, from a first guess of 0. */
struct material_solver {
    struct partition partition;
    struct memory_pool pool;
    struct matrix matrix;
    struct norms norms;
    struct preconditioner *preconditioner;
    struct conjugate_gradients cg;
    struct array solution;
};

void material_solver_open(struct material_solver *solver, const struct material *material,
                          const double *source, poisson_precision precision,
                          struct backend *backend, const struct comm *comm);
void material_solver_close(struct material_solver *solver);
void material_solver_iterate(struct material_solver *solver);

/* Give every rank the whole grid's iterate, and its preconditioned residual. */
void material_solver_field(struct material_solver *solver, double *field);
void material_solver_estimate(struct material_solver *solver, double *estimate);

#endif
