/* Prints the middle of the solution for a unit source on 5 by 5 points. */
#include <poisson.h>
#include <stdio.h>

int main(void) {
    double u[5][5] = {{0}};
    poisson_array field = {.data = u, .size = {5, 5}};
    poisson_simulation *simulation = poisson_create();
    int failed = poisson_read_file(simulation, "problem.cfg") || poisson_solve(simulation) ||
                 poisson_get_field(simulation, &field);
    if (failed)
        fprintf(stderr, "%s\n", poisson_message(simulation));
    else
        printf("%.17g\n", u[2][2]);
    poisson_destroy(simulation);
    return failed;
}
