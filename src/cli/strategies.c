/* poisson strategies */
#include <stdio.h>
#include <string.h>

#include "cli/commands.h"
#include "cli/console.h"

static const char *options_of(const poisson_strategy_info *info) {
    if (info->uses_depth)
        return info->uses_block ? "block, depth" : "depth";
    return info->uses_block ? "block" : "none";
}

static void print_json(poisson_simulation *simulation) {
    const poisson_strategy_info *info = NULL;
    fputs("{\"strategies\": [", stdout);
    for (int i = 0; (info = poisson_get_strategy(simulation, i)); i++) {
        printf("%s{\"name\": ", i ? ", " : "");
        print_json_string(info->name);
        printf(", \"backend\": \"%s\", \"uses_block\": %s, \"uses_depth\": %s, \"summary\": ",
               backend_name(info->backend), info->uses_block ? "true" : "false",
               info->uses_depth ? "true" : "false");
        print_json_string(info->summary ? info->summary : "");
        printf(", \"available\": %s}", info->unavailable ? "false" : "true");
    }
    puts("]}");
}

static void print_table(poisson_simulation *simulation) {
    const poisson_strategy_info *info = NULL;
    int width = (int)strlen("strategy");
    for (int i = 0; (info = poisson_get_strategy(simulation, i)); i++)
        if ((int)strlen(info->name) > width)
            width = (int)strlen(info->name);
    printf("%-*s  back end  runs here  options       traversal\n", width, "strategy");
    for (int i = 0; (info = poisson_get_strategy(simulation, i)); i++)
        printf("%-*s  %-8s  %-9s  %-12s  %s\n", width, info->name, backend_name(info->backend),
               info->unavailable ? "no" : "yes", options_of(info),
               info->summary ? info->summary : "");
    puts("\nauto, the default, takes the fastest of these for the problem and the device.");
    if (poisson_count_devices(simulation) == 0)
        printf("cuda cannot run here: %s\n", poisson_message(simulation));
}

int command_strategies(const struct arguments *arguments, poisson_simulation *simulation) {
    if (arguments->json)
        print_json(simulation);
    else
        print_table(simulation);
    return 0;
}
