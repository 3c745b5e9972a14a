/* The records behind `output.history`.
 *
 * A record needs a pause, so only the first thousand iterations all get one. After that the count
 * keeps three digits: every tenth iteration up to 10,000, every hundredth up to 100,000, and so on.
 * Multiples of `output.every` and the last iteration are recorded too.
 */
#include "api/outputs.h"

enum { DENSE_RECORDS = 1000 };

static int64_t next_multiple(int64_t from, int64_t stride) {
    return divide_up(from, stride) * stride;
}

static int64_t first_due(const struct settings *settings, int64_t from) {
    int64_t stride = 1;
    while (from / stride >= DENSE_RECORDS)
        stride *= 10;
    const int64_t due = next_multiple(from, stride), every = settings->output.every;
    return every > 0 && next_multiple(from, every) < due ? next_multiple(from, every) : due;
}

static bool is_recorded(const poisson_simulation *simulation) {
    const struct history *history = &simulation->history;
    if (history->records == 0 || history->probes != simulation->settings->output.probe_count)
        return false;
    const double *last = history->values + (history->records - 1) * history_columns(history);
    return last[HISTORY_ITERATION] == (double)simulation->run.iterations;
}

int64_t next_record(const poisson_simulation *simulation) {
    return first_due(simulation->settings, simulation->run.iterations + is_recorded(simulation));
}

static bool read_probes(poisson_simulation *simulation, double *values) {
    struct problem *problem = &simulation->work.problem;
    struct solution solution = {workspace_field(&simulation->work), 0};
    return (!problem->singular || find_solution(simulation, &solution)) &&
           problem_probe(problem, &solution, values, &simulation->error);
}

bool keep_record(poisson_simulation *simulation) {
    const struct run *run = &simulation->run;
    struct history *history = &simulation->history;
    if (is_recorded(simulation) || (!run->stopped && next_record(simulation) > run->iterations))
        return true;
    if (history->probes != simulation->settings->output.probe_count) {
        history_release(history);
        history->probes = simulation->settings->output.probe_count;
    }
    const int64_t records = history->records;
    double *record = history_append(history, &simulation->error);
    if (!comm_agree(&simulation->comm, record != NULL, &simulation->error) || !record ||
        (history->probes > 0 && !read_probes(simulation, record + HISTORY_FIRST_PROBE))) {
        history->records = records;
        return false;
    }
    record[HISTORY_ITERATION] = (double)run->iterations;
    record[HISTORY_NORM] = run->norm;
    record[HISTORY_SECONDS] = simulation->timing.earlier_seconds + simulation->timing.solve;
    record[HISTORY_TIME] = run_time(simulation);
    return true;
}
