/* poisson_bench(): its options, the order of its work, and where the results go. */
#include "bench/bench.h"

#include <string.h>

#include "base/clock.h"

enum {
    BUILT_IN_CASES = POISSON_BENCH_TRIAD | POISSON_BENCH_JACOBI | POISSON_BENCH_DIFFUSION |
                     POISSON_BENCH_MULTIGRID,
    BOTH_PRECISIONS = 1 << POISSON_FLOAT64 | 1 << POISSON_FLOAT32,
    DEFAULT_REPEATS = 5,
    DEFAULT_SECONDS = 45, /* What has started by then still ends within a minute. */
    LONGEST_LIST = 256
};

poisson_timing bench_timing(const struct bench *bench, poisson_bench_case kind,
                            poisson_precision precision) {
    return (poisson_timing){.kind = kind,
                            .name = kind == POISSON_BENCH_JACOBI      ? "jacobi"
                                    : kind == POISSON_BENCH_DIFFUSION ? "diffusion"
                                    : kind == POISSON_BENCH_MULTIGRID ? "multigrid"
                                                                      : "problem",
                            .backend = bench->device.backend,
                            .device = bench->device.name,
                            .threads = bench->processor.threads,
                            .precision = precision,
                            .residual = NAN,
                            .seconds = NAN,
                            .spread = NAN,
                            .glups = NAN,
                            .gigabytes_per_second = NAN,
                            .triad_ratio = NAN};
}

bool bench_publish(struct bench *bench, poisson_timing *timing) {
    if (bench->cancelled)
        return true;
    timing->triad_ratio = timing->gigabytes_per_second / bench->triad[timing->precision];
    bench->timed += !timing->skipped && timing->kind != POISSON_BENCH_TRIAD;
    if (timing->failure && bench->wrong.code == POISSON_OK)
        error_set(&bench->wrong, POISSON_ERROR_MACHINE, "%s is wrong on %s: %s",
                  timing->strategy ? timing->strategy : timing->name, timing->device,
                  timing->failure);
    bench->cancelled = bench->callback && bench->callback(bench->context, timing) != 0;
    return drawing_add(&bench->drawing, timing, bench->error);
}

bool bench_skip(struct bench *bench, poisson_timing timing, const struct error *why) {
    if (bench->skip.code == POISSON_OK)
        bench->skip = *why;
    timing.skipped = why->message;
    return bench_publish(bench, &timing);
}

bool bench_is_late(const struct bench *bench, double seconds, struct error *why) {
    if (!bench->cancelled && clock_seconds() + seconds < bench->deadline)
        return false;
    error_set(why, POISSON_ERROR_MACHINE,
              "it does not fit in the limit of %g s; allow more seconds", bench->options.seconds);
    return true;
}

static bool check_list(const void *items, int count, const char *name, struct error *error) {
    return (count >= 0 && count <= LONGEST_LIST && (items || count == 0)) ||
           FAIL_INPUT(error, "give a list of at most %d %s, and its length", LONGEST_LIST, name);
}

static bool check_wishes(const poisson_bench_options *options, struct error *error) {
    for (int i = 0; i < options->depth_count; i++)
        if (options->depths[i] < 1 || options->depths[i] > POISSON_MAX_DEPTH)
            return FAIL_INPUT(error, "there is no depth %d; give one from 1 to %d",
                              options->depths[i], POISSON_MAX_DEPTH);
    for (int i = 0; i < 3 * options->block_count; i++)
        if (options->blocks[i / 3][i % 3] < 0 || options->blocks[i / 3][i % 3] > 65536)
            return FAIL_INPUT(error, "a block cannot be %d long; give lengths from 1 to 65536",
                              options->blocks[i / 3][i % 3]);
    for (int i = 0; i < 3 * options->grid_count; i++) {
        const int64_t nodes = options->grids[i / 3][i % 3];
        if (nodes < 3 && (nodes != 0 || i % 3 != 2))
            return FAIL_INPUT(error, "a grid cannot be %lld long; give each axis 3 nodes or more",
                              (long long)nodes);
    }
    return true;
}

static bool take_options(poisson_bench_options *options, const poisson_bench_options *given,
                         struct error *error) {
    if (given && given->size < offsetof(poisson_bench_options, chart) + sizeof given->chart)
        return FAIL_INPUT(error, "the options must start with `.size = sizeof options`");
    if (given)
        memcpy(options, given, given->size < sizeof *options ? given->size : sizeof *options);
    if (options->cases & ~(unsigned)(BUILT_IN_CASES | POISSON_BENCH_PROBLEM) ||
        options->precisions & ~(unsigned)BOTH_PRECISIONS)
        return FAIL_INPUT(error, "the options name a case or a precision that this release lacks");
    if (options->repeats < 0 || options->repeats > MOST_REPEATS || !(options->seconds >= 0))
        return FAIL_INPUT(error, "give 1 to %d repeats, and a limit above 0 seconds", MOST_REPEATS);
    options->cases = options->cases ? options->cases : BUILT_IN_CASES;
    options->precisions = options->precisions ? options->precisions : BOTH_PRECISIONS;
    options->repeats = options->repeats ? options->repeats : DEFAULT_REPEATS;
    if (options->seconds == 0)
        options->seconds = options->grid_count ? HUGE_VAL : DEFAULT_SECONDS;
    return check_list(options->grids, options->grid_count, "grids", error) &&
           check_list(options->strategies, options->strategy_count, "strategies", error) &&
           check_list(options->blocks, options->block_count, "blocks", error) &&
           check_list(options->depths, options->depth_count, "depths", error) &&
           check_wishes(options, error);
}

/* All that can be refused is refused before the first timing. */
static bool prepare(struct bench *bench) {
    poisson_simulation *owner = bench->owner;
    const poisson_bench_options *options = &bench->options;
    if (owner->comm.count > 1)
        return FAIL_INPUT(bench->error,
                          "bench times one processor, but runs as %d ranks; start it without the "
                          "launcher, or time ranks by solving with --json",
                          owner->comm.count);
    if ((options->cases & POISSON_BENCH_PROBLEM &&
         !settings_resolve(owner->settings, NULL, bench->error)) ||
        !processor_choose(&bench->processor, owner->settings, &owner->registry, &owner->comm,
                          &owner->notes, bench->error))
        return false;
    const poisson_strategy *found;
    for (int i = 0; i < options->strategy_count; i++)
        if (!registry_find(&owner->registry, options->strategies[i] ? options->strategies[i] : "",
                           bench->processor.backend, &found, bench->error))
            return false;
    return !options->chart || drawing_check(options->chart, bench->error);
}

static bool time_machine(struct bench *bench) {
    struct backend *backend =
        processor_open(&bench->processor, bench->owner->settings, bench->error);
    if (!backend)
        return false;
    bench->device = backend->device;
    backend->type->enter(backend, NULL);
    bool ok = true;
    for (poisson_precision precision = 0; ok && precision <= POISSON_FLOAT32; precision++)
        if (bench->options.cases & POISSON_BENCH_TRIAD &&
            bench->options.precisions >> precision & 1)
            ok = time_triads(bench, backend, precision);
    backend->type->leave(backend, NULL);
    backend->type->close(backend);
    return ok;
}

static bool conclude(struct bench *bench) {
    const poisson_bench_options *options = &bench->options;
    if (bench->timed == 0 && bench->skip.code != POISSON_OK && !bench->cancelled) {
        error_set(bench->error, bench->skip.code, "nothing could be timed: %s",
                  bench->skip.message);
        return false;
    }
    const bool drawn =
        !options->chart || drawing_write(&bench->drawing, options->chart, bench->error);
    if (bench->wrong.code != POISSON_OK)
        *bench->error = bench->wrong;
    return drawn && bench->wrong.code == POISSON_OK;
}

static bool run_bench(struct bench *bench) {
    bench->deadline = clock_seconds() + bench->options.seconds;
    return prepare(bench) && time_machine(bench) &&
           (!(bench->options.cases & POISSON_BENCH_PROBLEM) || time_own_problem(bench)) &&
           time_built_in_cases(bench) && conclude(bench);
}

poisson_code poisson_bench(poisson_simulation *simulation, const poisson_bench_options *options,
                           poisson_timing_callback callback, void *context) {
    if (!simulation)
        return POISSON_ERROR_MACHINE;
    struct error error = {0};
    struct bench bench = {.owner = simulation,
                          .callback = callback,
                          .context = context,
                          .error = &error,
                          .backend_given = simulation->settings->kernel.backend != BACKEND_AUTO,
                          .triad = {NAN, NAN}};
    fenv_t callers_mode;
    fegetenv(&callers_mode);
    fesetenv(FE_DFL_ENV);
    const bool ok = take_options(&bench.options, options, &error) && run_bench(&bench);
    drawing_release(&bench.drawing);
    fesetenv(&callers_mode);
    return ok ? POISSON_OK : simulation_fail(simulation, &error);
}
