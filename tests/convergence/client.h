/* The public interface, with every call asserted to work. */
#ifndef TESTS_CONVERGENCE_CLIENT_H
#define TESTS_CONVERGENCE_CLIENT_H

#include "poisson.h"
#include "support/support.h"

#define assert_ok(simulation, call) check_ok(simulation, call, __FILE__, __LINE__)
void check_ok(poisson_simulation *simulation, poisson_code code, const char *file, int line);

/* A simulation on the back end under test, from .cfg text. */
__attribute__((format(printf, 1, 2))) poisson_simulation *problem_from(const char *format, ...);

__attribute__((format(printf, 3, 4))) void set_key(poisson_simulation *simulation, const char *key,
                                                   const char *format, ...);

/* Solves, and expects the run to have converged or completed. */
const poisson_report *solve(poisson_simulation *simulation);

const poisson_diagnostics *diagnostics_of(poisson_simulation *simulation);

/* Dense, with x fastest. Free it with free(). */
double *field_of(poisson_simulation *simulation, size_t *count);

/* Solves and destroys both, and expects the same field, bit for bit, and the same count. */
void assert_same_solution(poisson_simulation *first, poisson_simulation *second);

extern const char *const side_keys[6]; /* "boundary.x_min" and so on. */

#endif
