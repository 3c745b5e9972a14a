#include "strategies.h"

#include <ctype.h>
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const poisson_strategy *const built_ins[] = {
    &cpu_per_row,  &cpu_per_entry,  &cpu_tiled,  &cpu_fused,
#ifdef HAVE_CUDA
    &cuda_per_row, &cuda_per_entry, &cuda_tiled, &cuda_fused,
#endif
};

enum { BUILT_INS = sizeof built_ins / sizeof(void *), LONGEST_NAME = 63 };

struct added_strategy {
    poisson_strategy table;
    void *library; /* In the first table of a plugin: its handle. */
    struct added_strategy *next;
};

const poisson_strategy *registry_at(const struct registry *registry, int index) {
    if (index < BUILT_INS)
        return index < 0 ? NULL : built_ins[index];
    const struct added_strategy *added = registry ? registry->added : NULL;
    for (index -= BUILT_INS; added && index > 0; index--)
        added = added->next;
    return added ? &added->table : NULL;
}

static int fold(char letter) {
    return letter == '-' || letter == ' ' ? '_' : tolower((unsigned char)letter);
}

static bool same_name(const char *a, const char *b) {
    while (*a && fold(*a) == fold(*b))
        a++, b++;
    return *a == *b;
}

static const char *backend_word(poisson_backend backend) {
    return backend == POISSON_CUDA ? "cuda" : "cpu";
}

static const poisson_strategy *lookup(const struct registry *registry, const char *name,
                                      poisson_backend backend) {
    const poisson_strategy *table;
    for (int index = 0; (table = registry_at(registry, index)); index++)
        if (table->backend == backend && same_name(table->name, name))
            break;
    return table;
}

bool registry_find(const struct registry *registry, const char *name, poisson_backend backend,
                   const poisson_strategy **found, struct error *error) {
    *found = lookup(registry, name, backend);
    if (*found || same_name(name, "auto"))
        return true;
    char names[1024] = "auto";
    const poisson_strategy *table;
    for (int index = 0; (table = registry_at(registry, index)); index++)
        if (table->backend == backend)
            snprintf(names + strlen(names), sizeof names - strlen(names), ", %s", table->name);
    const poisson_backend other = backend == POISSON_CPU ? POISSON_CUDA : POISSON_CPU;
    if (lookup(registry, name, other))
        return FAIL_INPUT(error,
                          "strategy \"%s\" does not run on %s; set kernel.backend = \"%s\", or use "
                          "one of %s",
                          name, backend_word(backend), backend_word(other), names);
    return FAIL_INPUT(error, "unknown strategy \"%.100s\"; use one of %s, or load its plugin", name,
                      names);
}

static bool is_word(const char *name) {
    const size_t length = name ? strlen(name) : 0;
    for (size_t at = 0; at < length; at++)
        if (!isalnum((unsigned char)name[at]) && name[at] != '_' && name[at] != '-')
            return false;
    return length > 0 && length <= LONGEST_NAME;
}

static bool check_table(const struct registry *registry, const poisson_strategy *table,
                        struct error *error) {
    if (table->size != sizeof *table)
        return FAIL_INPUT(error,
                          "a strategy's table must start with `.size = sizeof(poisson_strategy)`; "
                          "if it does, it was built for another release, so rebuild it");
    if (!is_word(table->name))
        return FAIL_INPUT(error, "a strategy needs a name of 1 to %d letters, digits, _ and -",
                          LONGEST_NAME);
    if (table->backend != POISSON_CPU && table->backend != POISSON_CUDA)
        return FAIL_INPUT(error,
                          "strategy \"%s\" has an unknown back end; use POISSON_CPU or "
                          "POISSON_CUDA",
                          table->name);
    if (!table->query || !table->relax)
        return FAIL_INPUT(error, "strategy \"%s\" has no `%s` entry; fill it in", table->name,
                          table->query ? "relax" : "query");
    if (table->fuses_transfers && !(table->descend && table->ascend))
        return FAIL_INPUT(error,
                          "strategy \"%s\" has `fuses_transfers`, so it needs both `descend` and "
                          "`ascend`",
                          table->name);
    /* A built-in's name is taken on every back end, whether or not this build has it. */
    if (same_name(table->name, "auto") || lookup(NULL, table->name, POISSON_CPU) ||
        lookup(registry, table->name, table->backend))
        return FAIL_INPUT(error, "the name \"%s\" is taken on %s; give the strategy another",
                          table->name, backend_word(table->backend));
    return true;
}

static struct added_strategy **end_of(struct registry *registry) {
    struct added_strategy **end = &registry->added;
    while (*end)
        end = &(*end)->next;
    return end;
}

bool registry_add(struct registry *registry, const poisson_strategy *strategy,
                  struct error *error) {
    if (!check_table(registry, strategy, error))
        return false;
    struct added_strategy *added = allocate(1, sizeof *added, error);
    if (!added)
        return false;
    added->table = *strategy;
    *end_of(registry) = added;
    return true;
}

static void remove_from(struct added_strategy **link) {
    while (*link) {
        struct added_strategy *added = *link;
        *link = added->next;
        if (added->library)
            dlclose(added->library);
        free(added);
    }
}

void registry_close(struct registry *registry) {
    remove_from(&registry->added);
}

/* On success the registry owns the handle. */
static bool add_plugin(struct registry *registry, void *library, struct error *error) {
    const poisson_plugin *plugin = dlsym(library, "poisson_plugin_entry");
    if (!plugin)
        return FAIL_INPUT(error, "it has no symbol `poisson_plugin_entry`; define that with "
                                 "POISSON_PLUGIN(&table) from <poisson_strategy.h>");
    if (plugin->abi != POISSON_STRATEGY_ABI)
        return FAIL_INPUT(error,
                          "it was built for strategy ABI version %d, and this library has version "
                          "%d; rebuild it with this library's headers",
                          plugin->abi, POISSON_STRATEGY_ABI);
    struct added_strategy **first = end_of(registry);
    for (const poisson_strategy *const *table = plugin->strategies; table && *table; table++)
        if (!registry_add(registry, *table, error)) {
            remove_from(first);
            return false;
        }
    if (!*first)
        return FAIL_INPUT(error, "it lists no strategy; name the tables in POISSON_PLUGIN");
    (*first)->library = library;
    return true;
}

static bool is_loaded(const struct registry *registry, const void *library) {
    for (const struct added_strategy *added = registry->added; added; added = added->next)
        if (added->library == library)
            return true;
    return false;
}

bool registry_load(struct registry *registry, const char *path, struct error *error) {
    /* The loader would search the system's directories for a bare name. */
    char file[PATH_MAX + 2];
    snprintf(file, sizeof file, "%s%s", strchr(path, '/') ? "" : "./", path);
    /* A plugin may bring a run time whose threads outlive it, so its code stays mapped. */
    void *library = dlopen(file, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    if (!library)
        return FAIL_INPUT(error, "%s: cannot load the plugin: %s", path, dlerror());
    const bool known = is_loaded(registry, library);
    if (!known && add_plugin(registry, library, error))
        return true;
    dlclose(library);
    if (!known)
        error_prefix(error, "%s: cannot use the plugin: ", path);
    return known;
}
