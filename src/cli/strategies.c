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

static json_t *strategies_json(poisson_simulation *simulation) {
    const poisson_strategy_info *info = NULL;
    json_t *list = json_array();
    for (int i = 0; (info = poisson_get_strategy(simulation, i)); i++)
        json_append(&list,
                    json_pack("{ss ss sb sb ss sb}", "name", info->name, "backend",
                              backend_name(info->backend), "uses_block", info->uses_block,
                              "uses_depth", info->uses_depth, "summary",
                              info->summary ? info->summary : "", "available", !info->unavailable));
    return json_pack("{so}", "strategies", list);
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
        return print_json(strategies_json(simulation));
    print_table(simulation);
    return 0;
}
