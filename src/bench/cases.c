/* The problems that are timed, and the grids that they are timed on. */
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "bench/bench.h"

/* By their points, so that each tells how long the next will take. */
static const int64_t usual_grids[][3] = {{256, 256},    {64, 64, 64},    {1024, 1024},
                                         {4096, 4096},  {256, 256, 256}, {512, 512, 512},
                                         {16384, 16384}};
enum { CPU_GRIDS = 5, GPU_GRIDS = sizeof usual_grids / sizeof *usual_grids };

/* A source of 1 makes room for the random one. Sides held at 1 keep a field from decaying to 0. */
static const struct built_in {
    poisson_bench_case kind;
    const char *text;
} built_ins[] = {
    {POISSON_BENCH_JACOBI, "equation = { source = 1; };"},
    {POISSON_BENCH_DIFFUSION, "equation = { capacity = \"1 + x*y\"; }; boundary = { all = 1; };"
                              "time = { steps = 1; };"},
    {POISSON_BENCH_MULTIGRID, "equation = { source = 1; }; solver = { method = \"multigrid\"; };"}};

void wish_for(poisson_simulation *simulation, const char *strategy, const int block[3], int depth) {
    struct settings *settings = simulation->settings;
    settings->kernel.strategy = (char *)strategy;
    memcpy(settings->kernel.block, block, sizeof settings->kernel.block);
    settings->kernel.depth = depth;
    settings->changed |= CHANGED_KERNEL;
}

static bool set_up_and_time(struct contest *contest) {
    poisson_simulation *simulation = contest->simulation;
    const bool multigrid = solver_kind_of(simulation->settings) == SOLVER_MULTIGRID;
    /* Sweeps share one set-up, whose periodic halos must serve the deepest pass. */
    wish_for(simulation, multigrid ? "auto" : "fused", (const int[3]){0},
             multigrid ? 0 : POISSON_MAX_DEPTH);
    if (start_run(simulation, START_INITIAL))
        return list_variants(contest) && (multigrid ? time_solves : time_sweeps)(contest);
    const struct demand *demand = &simulation->work.demand;
    if (contest->blank.kind != POISSON_BENCH_PROBLEM && demand->needed > demand->available)
        return bench_skip(contest->bench, contest->blank, &simulation->error);
    *contest->bench->error = simulation->error;
    return false;
}

/* Borrows the simulation's `kernel` group, and leaves the simulation without a run. */
static bool hold_contest(struct bench *bench, poisson_simulation *simulation,
                         poisson_timing blank) {
    struct settings *settings = simulation->settings;
    const struct settings before = *settings;
    const struct notes notes = simulation->notes;
    struct contest contest = {bench, simulation, .blank = blank};
    simulation->notes = (struct notes){0};
    settings->kernel.backend = blank.backend == POISSON_CUDA ? BACKEND_CUDA : BACKEND_CPU;
    call_begin(simulation);
    const bool ok = set_up_and_time(&contest);
    const bool sound = call_end(simulation, true) == POISSON_OK;
    if (ok && !sound)
        *bench->error = simulation->error;
    free(contest.variants);
    simulation_reset(simulation);
    simulation->notes = notes;
    settings->kernel = before.kernel;
    return ok && sound;
}

bool time_own_problem(struct bench *bench) {
    const struct settings *settings = bench->owner->settings;
    poisson_timing blank = bench_timing(bench, POISSON_BENCH_PROBLEM, settings->solver.precision);
    blank.dimensions = settings->grid.dimensions;
    for (int axis = 0; axis < 3; axis++)
        blank.size[axis] = settings->grid.size[axis];
    return bench->cancelled || hold_contest(bench, bench->owner, blank);
}

/* Cells are square, whatever the grid's shape. */
static bool describe_case(const struct bench *bench, poisson_simulation *simulation,
                          const char *text, const poisson_timing *blank) {
    static const char *const axes[] = {"grid.x", "grid.y", "grid.z"};
    const struct settings *wishes = bench->owner->settings;
    const bool single = blank->precision == POISSON_FLOAT32;
    const double size[] = {(double)blank->size[0], (double)blank->size[1], (double)blank->size[2]};
    const double longest = fmax(size[0], fmax(size[1], size[2]));
    bool ok = !poisson_read_text(simulation, text) &&
              !poisson_set_numbers(simulation, "grid.size", size, blank->dimensions) &&
              !poisson_set(simulation, "solver.precision", single ? "float32" : "float64") &&
              !poisson_set_number(simulation, "solver.tolerance", single ? 1e-3 : 1e-8) &&
              !poisson_set_number(simulation, "kernel.threads", wishes->kernel.threads) &&
              !poisson_set_number(simulation, "kernel.device", bench->processor.device);
    for (int axis = 0; ok && axis < blank->dimensions; axis++)
        ok = !poisson_set_numbers(simulation, axes[axis],
                                  (const double[]){0, (size[axis] - 1) / (longest - 1)}, 2);
    if (!ok)
        error_set(bench->error, simulation ? simulation->error.code : POISSON_ERROR_MACHINE, "%s",
                  poisson_message(simulation));
    return ok;
}

static bool time_case(struct bench *bench, const char *text, poisson_timing blank) {
    poisson_simulation *simulation = poisson_create();
    bool ok = describe_case(bench, simulation, text, &blank);
    if (ok) {
        simulation->registry = bench->owner->registry;
        ok = hold_contest(bench, simulation, blank);
        simulation->registry = (struct registry){0};
    }
    poisson_destroy(simulation);
    return ok;
}

/* `pace` is the seconds that this case took for each point of its last grid. */
static bool time_on_grid(struct bench *bench, const struct built_in *built_in,
                         poisson_precision precision, const int64_t grid[3], double *pace) {
    poisson_timing blank = bench_timing(bench, built_in->kind, precision);
    blank.dimensions = grid[2] ? 3 : 2;
    double points = 1;
    for (int axis = 0; axis < 3; axis++) {
        blank.size[axis] = axis < blank.dimensions ? grid[axis] : 1;
        points *= (double)blank.size[axis];
    }
    struct error why;
    if (bench_is_late(bench, *pace * points, &why))
        return bench_skip(bench, blank, &why);
    const double start = clock_seconds() - bench->padding;
    const bool ok = time_case(bench, built_in->text, blank);
    *pace = (clock_seconds() - bench->padding - start) / points;
    return ok;
}

bool time_built_in_cases(struct bench *bench) {
    enum { CASES = sizeof built_ins / sizeof *built_ins };
    const poisson_bench_options *options = &bench->options;
    const int64_t(*grids)[3] = options->grid_count ? options->grids : usual_grids;
    const int usual_count = bench->device.backend == POISSON_CUDA ? GPU_GRIDS : CPU_GRIDS;
    double paces[CASES] = {0};
    for (int grid = 0; grid < (options->grid_count ? options->grid_count : usual_count); grid++)
        for (poisson_precision precision = 0; precision <= POISSON_FLOAT32; precision++)
            for (int i = 0; i < CASES; i++)
                if (options->cases & built_ins[i].kind && options->precisions >> precision & 1 &&
                    !time_on_grid(bench, &built_ins[i], precision, grids[grid], &paces[i]))
                    return false;
    return true;
}
