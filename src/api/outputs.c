#include "api/outputs.h"

#include <stdlib.h>
#include <string.h>

/* The numbered frames of one file. Only rank 0 opens the series. */
struct frames {
    const char *path;
    bool continues, failed;
    struct series *series;
};

/* Takes the simulation's error if `ok` is false. Only the first is returned, so others are noted.
 */
static bool keep_failure(struct outputs *outputs, bool ok) {
    const poisson_simulation *simulation = outputs->simulation;
    if (ok)
        return true;
    if (outputs->failure.code == POISSON_OK)
        outputs->failure = simulation->error;
    else
        note(&simulation->notes, "%s", simulation->error.message);
    return false;
}

void outputs_begin(struct outputs *outputs, poisson_simulation *simulation) {
    const int64_t iterations = simulation->run.iterations;
    *outputs = (struct outputs){
        .simulation = simulation, .framed = iterations, .continues = iterations > 0};
}

static bool has_frames(const struct settings *settings) {
    return settings->output.every > 0 && settings->output.files.count > 0;
}

static bool keeps_history(const struct outputs *outputs) {
    return outputs->simulation->settings->output.history && !outputs->history_lost;
}

int64_t outputs_next(const struct outputs *outputs) {
    const poisson_simulation *simulation = outputs->simulation;
    const int64_t every = simulation->settings->output.every;
    const int64_t frame = has_frames(simulation->settings)
                              ? (simulation->run.iterations / every + 1) * every
                              : INT64_MAX;
    const int64_t record = keeps_history(outputs) ? next_record(simulation) : INT64_MAX;
    return frame < record ? frame : record;
}

static bool write_frame(void *context, const struct snapshot *snapshot, struct error *error) {
    struct frames *frames = context;
    if (!frames->series)
        frames->series = series_open(frames->path, frames->continues, error);
    return frames->series && series_write(frames->series, snapshot, error);
}

static bool open_frames(struct outputs *outputs) {
    poisson_simulation *simulation = outputs->simulation;
    const struct names *files = &simulation->settings->output.files;
    struct frames *frames = allocate((size_t)files->count, sizeof *frames, &simulation->error);
    if (!comm_agree(&simulation->comm, frames != NULL, &simulation->error) || !frames) {
        free(frames);
        return false;
    }
    for (int i = 0; i < files->count; i++)
        frames[i] = (struct frames){.path = files->items[i], .continues = outputs->continues};
    outputs->frames = frames;
    return true;
}

static void write_frames(struct outputs *outputs) {
    poisson_simulation *simulation = outputs->simulation;
    struct solution solution;
    outputs->framed = simulation->run.iterations;
    if (!keep_failure(outputs, (outputs->frames || open_frames(outputs)) &&
                                   find_solution(simulation, &solution)))
        return;
    for (int i = 0; i < simulation->settings->output.files.count; i++) {
        struct frames *frames = &outputs->frames[i];
        if (frames->failed)
            continue;
        frames->failed = !keep_failure(
            outputs, write_snapshot(simulation, &solution, frames->path, write_frame, frames));
        if (frames->failed)
            note(&simulation->notes,
                 "%s: a frame could not be written; the run goes on without "
                 "them",
                 frames->path);
    }
}

static void for_each_series(struct outputs *outputs, bool (*act)(struct series *, struct error *)) {
    poisson_simulation *simulation = outputs->simulation;
    struct error *error = &simulation->error;
    for (int i = 0; outputs->frames && i < simulation->settings->output.files.count; i++) {
        struct series *series = outputs->frames[i].series;
        keep_failure(outputs, comm_agree(&simulation->comm, !series || act(series, error), error));
    }
}

static void close_frames(struct outputs *outputs) {
    for_each_series(outputs, series_close);
    free(outputs->frames);
    outputs->frames = NULL;
}

void outputs_write_due(struct outputs *outputs) {
    poisson_simulation *simulation = outputs->simulation;
    const struct settings *settings = simulation->settings;
    const int64_t iterations = simulation->run.iterations;
    if (keeps_history(outputs))
        outputs->history_lost = !keep_failure(outputs, keep_record(simulation));
    if (has_frames(settings) && iterations > outputs->framed &&
        iterations % settings->output.every == 0)
        write_frames(outputs);
}

/* A later checkpoint may yet succeed, so the run has not failed. */
void outputs_write_checkpoint(struct outputs *outputs) {
    poisson_simulation *simulation = outputs->simulation;
    for_each_series(outputs, series_flush);
    if (!write_checkpoint(simulation))
        note(&simulation->notes, "%s; the run goes on", simulation->error.message);
}

static bool write_whole(void *context, const struct snapshot *snapshot, struct error *error) {
    return output_write(*(const char **)context, snapshot, error);
}

static bool write_file(poisson_simulation *simulation, const char *path) {
    struct solution solution;
    return find_solution(simulation, &solution) &&
           write_snapshot(simulation, &solution, path, write_whole, &path);
}

static bool write_history(poisson_simulation *simulation) {
    const bool ok = simulation->comm.rank > 0 ||
                    history_write(simulation->settings->output.history, &simulation->history,
                                  simulation->work.transient, &simulation->error);
    return comm_agree(&simulation->comm, ok, &simulation->error);
}

void outputs_write_final(struct outputs *outputs) {
    poisson_simulation *simulation = outputs->simulation;
    const struct settings *settings = simulation->settings;
    close_frames(outputs);
    if (keeps_history(outputs))
        keep_failure(outputs, keep_record(simulation));
    /* First, since it alone lets the run go on if the process is about to be killed. */
    if (settings->output.checkpoint)
        keep_failure(outputs, write_checkpoint(simulation));
    for (int i = 0; i < settings->output.files.count; i++)
        keep_failure(outputs, write_file(simulation, settings->output.files.items[i]));
    if (settings->output.history)
        keep_failure(outputs, write_history(simulation));
}

bool outputs_end(struct outputs *outputs) {
    poisson_simulation *simulation = outputs->simulation;
    close_frames(outputs);
    book_time(simulation, &simulation->timing.output);
    simulation->answers.report.seconds_output = simulation->timing.output;
    if (outputs->failure.code == POISSON_OK)
        return true;
    simulation->error = outputs->failure;
    return false;
}

void outputs_abandon(struct outputs *outputs) {
    const struct error cause = outputs->simulation->error;
    close_frames(outputs);
    outputs->simulation->error = cause;
}

/* Writes one file; or, if `path` is NULL, all that the settings name. */
static poisson_code write_now(poisson_simulation *simulation, const char *path) {
    call_begin(simulation);
    if (!require_results(simulation) ||
        !(path ? check_output(simulation, path) : check_outputs(simulation)))
        return call_end(simulation, false);
    struct outputs outputs;
    outputs_begin(&outputs, simulation);
    if (path)
        keep_failure(&outputs, write_file(simulation, path));
    else
        outputs_write_final(&outputs);
    return call_end(simulation, outputs_end(&outputs));
}

poisson_code poisson_write(poisson_simulation *simulation, const char *path) {
    return call_needs(simulation, path, "path") ? write_now(simulation, path)
                                                : call_code(simulation, false);
}

poisson_code poisson_write_outputs(poisson_simulation *simulation) {
    return simulation ? write_now(simulation, NULL) : POISSON_ERROR_MACHINE;
}
