#include "verify/answers.h"

enum known_figure { FIGURE_ITERATIONS, FIGURE_ERROR, FIGURE_LAST_INFLOW_ALONG_X };

static const struct known_answer {
    const char *what, *problem;
    enum known_figure figure;
    double expected, tolerance;
} known_answers[] = {
    /* Each sweep multiplies the residual by cos(pi / 32), and log 1e-6 over its log is 2862.2. */
    {"the count of Jacobi sweeps on a sine mode",
     "grid = { size = [33, 33]; }; equation = { source = \"sin(pi*x)*sin(pi*y)\"; };"
     "solver = { tolerance = 1e-6; max_iterations = 5000; };",
     FIGURE_ITERATIONS, 2863, 0},
    /* Each step multiplies the mode by 1 - step times its eigenvalue on the grid. */
    {"the error of explicit steps on a periodic mode",
     "grid = { size = [32, 32]; }; boundary = { all = { type = \"periodic\"; }; };"
     "equation = { initial = \"sin(2*pi*x)*cos(2*pi*y)\";"
     "  exact = \"sin(2*pi*x)*cos(2*pi*y) * (1 - 2e-4 * 8 * (32*sin(pi/32))^2)^75\"; };"
     "time = { scheme = \"explicit\"; step = 2e-4; steps = 75; };",
     FIGURE_ERROR, 0, 1e-13},
    /* Second differences are exact for a quadratic. */
    {"the error of multigrid on a quadratic in 3D",
     "grid = { size = [33, 24, 29]; }; boundary = { all = \"x^2 + y^2 + z^2\"; };"
     "equation = { source = -6; exact = \"x^2 + y^2 + z^2\"; };"
     "solver = { method = \"multigrid\"; tolerance = 1e-12; max_iterations = 40; };",
     FIGURE_ERROR, 0, 1e-9},
    /* Their resistances add. */
    {"the flow through two layers",
     "grid = { size = [32, 32]; centering = \"cell\"; };"
     "equation = { conductivity = \"x < 0.5 ? 1 : 1000\"; };"
     "boundary = { x_min = 0; x_max = 1; all = { type = \"neumann\"; flux = 0; }; };"
     "solver = { method = \"multigrid\"; tolerance = 1e-12; max_iterations = 40; };",
     FIGURE_LAST_INFLOW_ALONG_X, 1 / (0.5 / 1 + 0.5 / 1000), 1e-6}};

static poisson_code solve(poisson_simulation *simulation, const struct known_answer *answer,
                          const poisson_strategy *strategy, bool added, double *figure) {
    const char *backend = strategy->backend == POISSON_CUDA ? "cuda" : "cpu";
    const poisson_diagnostics *diagnostics = NULL;
    poisson_code code = poisson_read_text(simulation, answer->problem);
    if (code == POISSON_OK && added)
        code = poisson_register_strategy(simulation, strategy);
    if (code == POISSON_OK)
        code = poisson_set(simulation, "kernel.backend", backend);
    if (code == POISSON_OK)
        code = poisson_set(simulation, "kernel.strategy", strategy->name);
    if (code == POISSON_OK)
        code = poisson_solve(simulation);
    if (code == POISSON_OK)
        code = poisson_get_diagnostics(simulation, &diagnostics);
    if (code != POISSON_OK)
        return code;
    if (answer->figure == FIGURE_ITERATIONS)
        *figure = (double)poisson_get_report(simulation)->iterations;
    else
        *figure = answer->figure == FIGURE_ERROR ? diagnostics->error_max : diagnostics->inflows[1];
    return POISSON_OK;
}

poisson_tally check_known_answers(const poisson_strategy *strategy, bool added,
                                  const struct notes *failures) {
    poisson_tally tally = {0};
    for (size_t i = 0; i < sizeof known_answers / sizeof *known_answers; i++) {
        const struct known_answer *answer = &known_answers[i];
        poisson_simulation *simulation = poisson_create();
        double figure = NAN;
        const poisson_code code = solve(simulation, answer, strategy, added, &figure);
        if (fabs(figure - answer->expected) <= answer->tolerance) {
            tally.passed++;
        } else if (added && code == POISSON_ERROR_INPUT) {
            tally.declined++; /* The problems are valid, so only the strategy can refuse them. */
        } else {
            tally.failed++;
            if (code == POISSON_OK)
                note(failures, "%s is %.10g and should be %.10g", answer->what, figure,
                     answer->expected);
            else
                note(failures, "%s: %s", answer->what, poisson_message(simulation));
        }
        poisson_destroy(simulation);
    }
    return tally;
}
