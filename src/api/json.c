/* The report as one JSON object. Numbers read back as the same bits; those not finite are null. */
#include <stdlib.h>

#include "api/simulation.h"
#include "base/number.h"
#include "base/text.h"

struct json {
    FILE *stream;
    bool first; /* No item has come since the last bracket. */
};

static void put_quoted(FILE *stream, const char *text) {
    fputc('"', stream);
    for (; *text; text++) {
        if (*text == '"' || *text == '\\')
            fprintf(stream, "\\%c", *text);
        else if ((unsigned char)*text < ' ')
            fprintf(stream, "\\u%04x", (unsigned)*text);
        else
            fputc(*text, stream);
    }
    fputc('"', stream);
}

/* Starts an item. Those of a list have no name. */
static void put_name(struct json *json, const char *name) {
    if (!json->first)
        fputs(", ", json->stream);
    json->first = false;
    if (name) {
        put_quoted(json->stream, name);
        fputs(": ", json->stream);
    }
}

static void open_bracket(struct json *json, const char *name, char bracket) {
    put_name(json, name);
    fputc(bracket, json->stream);
    json->first = true;
}

static void close_bracket(struct json *json, char bracket) {
    fputc(bracket, json->stream);
    json->first = false;
}

static void put_text(struct json *json, const char *name, const char *text) {
    put_name(json, name);
    put_quoted(json->stream, text);
}

static void put_real(struct json *json, const char *name, double value) {
    put_name(json, name);
    fputs(isfinite(value) ? number_phrase(value).text : "null", json->stream);
}

static void put_count(struct json *json, const char *name, int64_t count) {
    put_name(json, name);
    fprintf(json->stream, "%lld", (long long)count);
}

static void put_verdict(struct json *json, const poisson_report *report) {
    put_text(json, "status", poisson_status_name(report->status));
    if (report->explanation[0])
        put_text(json, "explanation", report->explanation);
    put_count(json, "iterations", report->iterations);
    put_real(json, "norm", report->norm);
    put_real(json, "residual", report->residual);
    put_text(json, "method", report->method);
    put_text(json, "precision", report->precision == POISSON_FLOAT32 ? "float32" : "float64");
    open_bracket(json, "size", '[');
    for (int axis = 0; axis < report->dimensions; axis++)
        put_count(json, NULL, report->size[axis]);
    close_bracket(json, ']');
    put_count(json, "ranks", report->ranks);
    put_real(json, "time", report->time);
    if (report->scheme) {
        put_text(json, "scheme", report->scheme);
        put_real(json, "time_step", report->time_step);
        put_count(json, "inner_iterations", report->inner_iterations);
    }
    put_real(json, "removed_mean", report->removed_mean);
}

static void put_kernel(struct json *json, const poisson_report *report) {
    put_text(json, "strategy", report->strategy);
    put_text(json, "backend", report->backend == POISSON_CUDA ? "cuda" : "cpu");
    put_count(json, "device", report->device_index);
    put_text(json, "device_name", report->device);
    open_bracket(json, "block", '[');
    for (int axis = 0; axis < (report->block[2] > 1 ? 3 : report->dimensions); axis++)
        put_count(json, NULL, report->block[axis]);
    close_bracket(json, ']');
    put_count(json, "depth", report->depth);
    put_count(json, "threads", report->threads);
}

static void put_cost(struct json *json, const poisson_report *report) {
    open_bracket(json, "seconds", '{');
    put_real(json, "setup", report->seconds_setup);
    put_real(json, "solve", report->seconds_solve);
    put_real(json, "output", report->seconds_output);
    close_bracket(json, '}');
    put_real(json, "glups", report->glups);
    put_real(json, "gigabytes_per_second", report->gigabytes_per_second);
    put_count(json, "memory", (int64_t)report->memory);
}

static void put_diagnostics(struct json *json, const poisson_diagnostics *found, bool has_exact) {
    if (has_exact) {
        open_bracket(json, "error", '{');
        put_real(json, "max", found->error_max);
        put_real(json, "l2", found->error_l2);
        close_bracket(json, '}');
    }
    open_bracket(json, "inflow", '{');
    for (int i = 0; i < found->inflow_count; i++)
        put_real(json, found->inflow_names[i], found->inflows[i]);
    close_bracket(json, '}');
    put_real(json, "source", found->source);
    put_real(json, "reaction", found->reaction);
    put_real(json, "imbalance", found->imbalance);
    open_bracket(json, "probes", '[');
    for (int i = 0; i < found->probe_count; i++)
        put_real(json, NULL, found->probes[i]);
    close_bracket(json, ']');
}

char *make_json(poisson_simulation *simulation) {
    const struct answers *answers = &simulation->answers;
    struct draft draft;
    if (!make_diagnostics(simulation) || !draft_open(&draft, &simulation->error))
        return NULL;
    struct json json = {draft.stream, true};
    open_bracket(&json, NULL, '{');
    put_verdict(&json, &answers->report);
    put_kernel(&json, &answers->report);
    put_cost(&json, &answers->report);
    put_diagnostics(&json, &answers->diagnostics,
                    simulation->settings->equation.exact.origin.given);
    close_bracket(&json, '}');
    return draft_close(&draft, &simulation->error);
}

poisson_code poisson_get_json(poisson_simulation *simulation, const char **json) {
    if (!call_needs(simulation, json, "json"))
        return call_code(simulation, false);
    struct answers *answers = &simulation->answers;
    call_begin(simulation);
    const bool has_run =
        require_results(simulation) &&
        (answers->has_report || FAIL_INPUT(&simulation->error, "the last run failed, so there "
                                                               "is no report; solve again"));
    free(answers->json);
    *json = answers->json = has_run ? make_json(simulation) : NULL;
    return call_end(simulation, *json != NULL);
}
