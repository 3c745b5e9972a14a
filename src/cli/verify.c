/* poisson verify */
#include <stdio.h>

#include "cli/commands.h"
#include "cli/console.h"
#include "poisson_verify.h"

static json_t *tally_json(poisson_tally tally) {
    return json_pack("{si si si}", "passed", tally.passed, "failed", tally.failed, "declined",
                     tally.declined);
}

static void append_verdict(void *list, const poisson_verdict *verdict) {
    json_append(list,
                json_pack("{ss ss ss? ss? so so ss?}", "name", verdict->strategy, "backend",
                          backend_name(verdict->backend), "device", verdict->device, "unavailable",
                          verdict->unavailable, "passes", tally_json(verdict->passes), "answers",
                          tally_json(verdict->answers), "failure", verdict->failure));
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
    json_t *list = json_array();
    const poisson_code code = poisson_verify(simulation, append_verdict, &list);
    const int unprinted = print_json(json_pack("{so sb}", "strategies", list, "verified", !code));
    return code ? complain_of(simulation, code) : unprinted;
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
