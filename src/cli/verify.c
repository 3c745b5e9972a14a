/* poisson verify */
#include <stdio.h>

#include "cli/commands.h"
#include "cli/console.h"
#include "poisson_verify.h"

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
    bool *failure_shown = context;
    *failure_shown |= verdict->failure != NULL;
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
    console_flush();
}

static int verify_as_json(poisson_simulation *simulation) {
    int printed = 0;
    fputs("{\"strategies\": [", stdout);
    const poisson_code code = poisson_verify(simulation, print_object, &printed);
    printf("], \"verified\": %s}\n", code == POISSON_OK ? "true" : "false");
    return complain_of(simulation, code);
}

int command_verify(const struct arguments *arguments, poisson_simulation *simulation) {
    if (arguments->json)
        return verify_as_json(simulation);
    bool failure_shown = false;
    const poisson_code code =
        poisson_verify(simulation, arguments->quiet ? NULL : print_line, &failure_shown);
    if (failure_shown)
        return complain(EXIT_MACHINE,
                        "do not use the strategies marked WRONG; first check that "
                        "they were compiled with contraction off and without -ffast-math");
    return complain_of(simulation, code);
}
