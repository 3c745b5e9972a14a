/* poisson FILE.cfg */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/report.h"
#include "cli/signals.h"

/* In seconds. A log gets few lines; under a launcher, a terminal looks like a log too. */
#define LOOK_EVERY 0.1
#define TERMINAL_DELAY 0.5
#define LAUNCHER_EVERY 10.0
#define LOG_EVERY 60.0

struct progress_timer {
    double next, every; /* When to show progress, in seconds of solving. */
};

static void show_progress(const poisson_progress *progress) {
    char norm[40] = "";
    char time[40] = "";
    char left[80] = "";
    if (!isnan(progress->norm))
        snprintf(norm, sizeof norm, "  norm %.2e", progress->norm);
    if (progress->time > 0)
        snprintf(time, sizeof time, "  t = %.4g", progress->time);
    if (isfinite(progress->seconds_left))
        snprintf(left, sizeof left, "  %s left", duration_figure(progress->seconds_left).text);
    char line[320];
    snprintf(line, sizeof line, "%s %" PRId64 "%s%s  %s GLUP/s%s", *time ? "step" : "iteration",
             progress->iterations, time, norm, rate_figure(progress->glups).text, left);
    console_status(line);
}

static int on_progress(void *context, const poisson_progress *progress) {
    struct progress_timer *timer = context;
    if (progress->seconds >= timer->next) {
        timer->next = progress->seconds + timer->every;
        show_progress(progress);
    }
    return signals_poll();
}

static struct progress_timer choose_timer(bool quiet) {
    if (quiet)
        return (struct progress_timer){INFINITY, 0};
    if (console_is_terminal())
        return (struct progress_timer){TERMINAL_DELAY, LOOK_EVERY};
    const double every = console_ranks() > 1 ? LAUNCHER_EVERY : LOG_EVERY;
    return (struct progress_timer){every, every};
}

static int print_results(const struct arguments *arguments, poisson_simulation *simulation,
                         bool outputs_written) {
    const char *json = NULL;
    poisson_code code = POISSON_OK;
    if (arguments->json)
        code = poisson_get_json(simulation, &json);
    else if (!arguments->quiet)
        code = print_report(simulation, outputs_written);
    if (json && code == POISSON_OK)
        puts(json);
    return complain_of(simulation, code);
}

static int verdict_status(const poisson_report *report) {
    if (report->status == POISSON_CONVERGED || report->status == POISSON_COMPLETED)
        return 0;
    const int number = report->status == POISSON_INTERRUPTED ? signals_agree() : 0;
    return complain(number ? EXIT_SIGNAL + number : EXIT_NOT_MET, "%s%s%s",
                    poisson_status_name(report->status), *report->explanation ? ": " : "",
                    report->explanation);
}

int command_solve(const struct arguments *arguments, poisson_simulation *simulation) {
    const char *checkpoint = *arguments->values[FLAG_RESUME];
    struct progress_timer timer = choose_timer(arguments->quiet);
    signals_catch();
    poisson_code code = poisson_on_progress(simulation, on_progress, &timer, LOOK_EVERY);
    if (!code && checkpoint)
        code = poisson_resume(simulation, checkpoint);
    if (code)
        return complain_of(simulation, code);
    code = checkpoint ? poisson_finish(simulation) : poisson_solve(simulation);
    console_status(NULL);
    const int failure = complain_of(simulation, code);
    if (!poisson_get_report(simulation))
        return failure;
    const int unprinted = print_results(arguments, simulation, code == POISSON_OK);
    /* A device that has failed since takes the report with it. */
    const poisson_report *report = poisson_get_report(simulation);
    const int verdict = report ? verdict_status(report) : 0;
    return failure ? failure : unprinted ? unprinted : verdict;
}
