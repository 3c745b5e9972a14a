/* What `solver.method` and `solver.norm` can name. */
#ifndef SOLVE_CHOICES_H
#define SOLVE_CHOICES_H

/* A method is a folder that defines `const struct method NAME_method`, and one line here: its name,
 * and its default for `solver.max_iterations`. */
#define FOR_EACH_METHOD(X)                                                                         \
    X(jacobi, 10000000)                                                                            \
    X(multigrid, 200)

/* Checkpoints hold these numbers. */
enum solver_norm { NORM_RESIDUAL, NORM_CHANGE, NORM_MAX_CHANGE, NORM_ERROR };

#endif
