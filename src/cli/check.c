/* poisson check FILE.cfg. The plain output is itself a .cfg file, with the findings as comments. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "cli/commands.h"
#include "cli/console.h"

static void print_plan(const poisson_plan *plan) {
    printf("%s\n", plan->settings);
    printf("# device: %s, %s\n", backend_name(plan->backend), plan->device);
    if (plan->strategy && *plan->strategy)
        printf("# strategy: %s, block %s, depth %d\n", plan->strategy,
               block_figure(plan->block).text, plan->depth);
    printf("# memory needed: %s%s, of %s free\n", bytes_figure((double)plan->memory_needed).text,
           console_ranks() > 1 ? " on this rank" : "",
           bytes_figure((double)plan->memory_available).text);
    /* With fewer digits it could round up to a step that is refused. */
    if (isfinite(plan->stable_step))
        printf("# stable explicit step: up to %.14g\n", plan->stable_step);
    if (plan->time_steps > 0)
        printf("# time steps: %" PRId64 " of %.6g\n", plan->time_steps, plan->time_step);
    if (*plan->advice)
        printf("# advice: %s\n", plan->advice);
}

static void print_number_member(const char *name, double number) {
    printf(", \"%s\": ", name);
    printf(isfinite(number) ? "%.17g" : "null", number);
}

static void print_plan_json(const poisson_plan *plan) {
    printf("{\"backend\": \"%s\"", backend_name(plan->backend));
    print_text_member("device", plan->device);
    print_text_member("strategy", plan->strategy);
    printf(", \"block\": [%d, %d, %d]", plan->block[0], plan->block[1], plan->block[2]);
    print_number_member("depth", plan->depth);
    print_number_member("memory_needed", (double)plan->memory_needed);
    print_number_member("memory_available", (double)plan->memory_available);
    print_number_member("stable_step", plan->stable_step);
    print_number_member("time_step", plan->time_step);
    print_number_member("time_steps", (double)plan->time_steps);
    print_text_member("advice", plan->advice);
    print_text_member("settings", plan->settings);
    puts("}");
}

int command_check(const struct arguments *arguments, poisson_simulation *simulation) {
    const poisson_plan *plan = NULL;
    const poisson_code code = poisson_check(simulation, &plan);
    if (plan && arguments->json)
        print_plan_json(plan);
    else if (plan && !arguments->quiet)
        print_plan(plan);
    return complain_of(simulation, code);
}
