/* poisson verify */
#include <stdio.h>

#include "cli/commands.h"
#include "cli/console.h"
#include "poisson_verify.h"

static void print_text_member(const char *name, const char *text) {
    printf(", \"%s\": ", name);
    if (text)
        print_json_string(text);
    else
        fputs("null", stdout);
}

static void print_tally_member(const char *name, poisson_tally tally) {
    printf(", \"%s\": {\"passed\": %d, \"failed\": %d, \"declined\": %d}", name, tally.passed,
           tally.failed, tally.declined);
}

static void print_object(void *context, const poisson_verdict *verdict) {
    int *printed = context;
    printf("%s{\"name\": ", (*printed)++ ? ", " : "");
    print_json_string(verdict->strategy);
    print_text_member("backend", backend_name(verdict->backend));
    print_text_member("device", verdict->device);
    print_text_member("unavailable", verdict->unavailable);
    print_tally_member("passes", verdict->passes);
    print_tally_member("answers", verdict->answers);
    print_text_member("failure", verdict->failure);
    putchar('}');
}

static void print_tally(poisson_tally tally, const char *cases) {
    printf("%d of %d %s", tally.passed, tally.passed + tally.failed, cases);
    if (tally.declined)
        printf(" (%d more declined)", tally.declined);
}

static void print_line(void *context, const poisson_verdict *verdict) {
    (void)context;
    const char *word = verdict->unavailable ? "skipped" : verdict->failure ? "WRONG" : "right";
    printf("%-7s  %-4s  %-10s  ", word, backend_name(verdict->backend), verdict->strategy);
    if (verdict->unavailable) {
        puts(verdict->unavailable);
        return;
    }
    print_tally(verdict->passes, "passes");
    fputs(", ", stdout);
    print_tally(verdict->answers, "known answers");
    printf(", on %s\n", verdict->device);
    if (verdict->failure)
        printf("         %s\n", verdict->failure);
    fflush(stdout);
}

int command_verify(const struct arguments *arguments, poisson_simulation *simulation) {
    if (!arguments->json)
        return complain_of(simulation,
                           poisson_verify(simulation, arguments->quiet ? NULL : print_line, NULL));
    int printed = 0;
    fputs("{\"strategies\": [", stdout);
    const poisson_code code = poisson_verify(simulation, print_object, &printed);
    printf("], \"verified\": %s}\n", code == POISSON_OK ? "true" : "false");
    return complain_of(simulation, code);
}
