#include "cli/arguments.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/console.h"
#include "poisson_ranks.h"

enum flag {
    SET,
    OUTPUT,
    RESUME,
    PLUGIN,
    JSON,
    QUIET,
    HELP,
    BENCH,
    FLAG_COUNT = BENCH + BENCH_FLAGS
};

static const struct {
    const char *name, *letter;
    const char *value; /* NULL if it takes none. */
    unsigned needs;
} flags[FLAG_COUNT] = {
    [SET] = {"--set", "", "KEY=VALUE", TAKES_FILE},
    [OUTPUT] = {"--output", "-o", "FILE", TAKES_FILE},
    [RESUME] = {"--resume", "", "FILE.h5", TAKES_RESUME},
    [PLUGIN] = {"--plugin", "", "FILE.so", 0},
    [JSON] = {"--json", "", NULL, 0},
    [QUIET] = {"--quiet", "-q", NULL, 0},
    [HELP] = {"--help", "-h", NULL, 0},
    [BENCH + BENCH_CASE] = {"--case", "", "LIST", TAKES_BENCH},
    [BENCH + BENCH_SIZE] = {"--size", "", "LIST", TAKES_BENCH},
    [BENCH + BENCH_PRECISION] = {"--precision", "", "LIST", TAKES_BENCH},
    [BENCH + BENCH_STRATEGY] = {"--strategy", "", "LIST", TAKES_BENCH},
    [BENCH + BENCH_BLOCK] = {"--block", "", "LIST", TAKES_BENCH},
    [BENCH + BENCH_DEPTH] = {"--depth", "", "LIST", TAKES_BENCH},
    [BENCH + BENCH_REPEATS] = {"--repeats", "", "N", TAKES_BENCH},
    [BENCH + BENCH_SECONDS] = {"--seconds", "", "N", TAKES_BENCH},
};

static bool names(const char *word, size_t length, const char *name) {
    return strlen(name) == length && strncmp(word, name, length) == 0;
}

static enum flag find_flag(const char *word, size_t length) {
    enum flag flag = 0;
    while (flag < FLAG_COUNT && !names(word, length, flags[flag].name) &&
           !names(word, length, flags[flag].letter))
        flag++;
    return flag;
}

/* A mistyped flag usually keeps its first letters. */
static int refuse_flag(const char *word, size_t length, unsigned takes) {
    const char *letters = word + strspn(word, "-"), *nearest = NULL;
    const char *command = takes & TAKES_BENCH ? "poisson bench" : "poisson";
    size_t most = 0;
    for (enum flag flag = 0; flag < (takes & TAKES_BENCH ? FLAG_COUNT : BENCH); flag++)
        while (letters[most] && strncmp(letters, flags[flag].name + 2, most + 1) == 0) {
            nearest = flags[flag].name;
            most++;
        }
    if (nearest)
        return complain(EXIT_USAGE, "unknown option %.*s; did you mean %s? See %s --help",
                        (int)length, word, nearest, command);
    return complain(EXIT_USAGE, "unknown option %.*s; see %s --help", (int)length, word, command);
}

static void append(const char **list, const char *item) {
    while (*list)
        list++;
    *list = item;
}

static int take_value(struct arguments *arguments, enum flag flag, const char *value) {
    if (!value || !*value || strncmp(value, "--", 2) == 0)
        return complain(EXIT_USAGE, "%s lacks its value; write %s %s", flags[flag].name,
                        flags[flag].name, flags[flag].value);
    if (flag == SET && (*value == '=' || !strchr(value, '=')))
        return complain(EXIT_USAGE,
                        "--set %s: this is not KEY=VALUE; write, as one word, for example --set "
                        "solver.method=multigrid",
                        value);
    if (flag == RESUME && arguments->resume)
        return complain(EXIT_USAGE, "--resume is given twice; keep one");
    if (flag == RESUME)
        arguments->resume = value;
    else if (flag >= BENCH)
        append(arguments->bench[flag - BENCH], value);
    else if (flag == PLUGIN)
        append(arguments->plugins, value);
    else
        append(flag == SET ? arguments->sets : arguments->outputs, value);
    return 0;
}

/* Moves `*word` on if the flag takes the next one too. */
static int take_flag(struct arguments *arguments, unsigned takes, char ***word) {
    const size_t length = strcspn(**word, "=");
    const char *attached = (**word)[length] ? **word + length + 1 : NULL;
    const enum flag flag = find_flag(**word, length);
    if (flag == FLAG_COUNT)
        return refuse_flag(**word, length, takes);
    if (flags[flag].needs & ~takes)
        return complain(EXIT_USAGE, "this command takes no %s; see poisson --help",
                        flags[flag].name);
    if (flags[flag].value)
        return take_value(arguments, flag, attached ? attached : *++*word);
    if (attached)
        return complain(EXIT_USAGE, "%s takes no value; remove =%s", flags[flag].name, attached);
    arguments->json |= flag == JSON;
    arguments->quiet |= flag == QUIET;
    arguments->help |= flag == HELP;
    return 0;
}

static int take_file(struct arguments *arguments, unsigned takes, const char *word) {
    if (!(takes & TAKES_FILE))
        return complain(EXIT_USAGE, "this command takes no file, but got `%s`; remove it", word);
    if (arguments->file && strchr(word, '='))
        return complain(EXIT_USAGE, "`%s` follows no flag; put --set before each setting", word);
    if (arguments->file)
        return complain(EXIT_USAGE,
                        "both `%s` and `%s` stand for the .cfg file; give one, after check or "
                        "bench if you mean those commands, and quote a value that has spaces",
                        arguments->file, word);
    if (strcmp(word, "-") == 0 && console_ranks() > 1)
        return complain(EXIT_USAGE, "only one rank can read standard input; name a file");
    arguments->file = word;
    return 0;
}

static int take_chart(struct arguments *arguments) {
    if (arguments->outputs[0] && arguments->outputs[1])
        return complain(EXIT_USAGE, "bench draws one chart; give --output once");
    arguments->chart = arguments->outputs[0];
    arguments->outputs[0] = NULL;
    return 0;
}

int arguments_read(struct arguments *arguments, unsigned takes, int argc, char **argv) {
    *arguments =
        (struct arguments){.sets = calloc((3 + BENCH_FLAGS) * (size_t)argc, sizeof(char *))};
    if (!arguments->sets)
        return complain(EXIT_MACHINE, "out of memory");
    arguments->outputs = arguments->sets + argc;
    arguments->plugins = arguments->outputs + argc;
    for (int flag = 0; flag < BENCH_FLAGS; flag++)
        arguments->bench[flag] = arguments->plugins + (ptrdiff_t)(flag + 1) * argc;
    bool flags_ended = false;
    for (char **word = argv + 1; word < argv + argc; word++) {
        int status = 0;
        if (flags_ended || (*word)[0] != '-' || !(*word)[1])
            status = take_file(arguments, takes, *word);
        else if (strcmp(*word, "--") == 0)
            flags_ended = true;
        else
            status = take_flag(arguments, takes, &word);
        if (status)
            return status;
    }
    if (takes & TAKES_BENCH)
        return take_chart(arguments);
    if (takes & TAKES_FILE && !arguments->file && !arguments->help)
        return complain(EXIT_USAGE, "no .cfg file is named; give one, or see poisson --help");
    return 0;
}

void arguments_free(struct arguments *arguments) {
    free(arguments->sets);
}

static poisson_code apply_setting(poisson_simulation *simulation, const char *setting) {
    const char *equals = strchr(setting, '=');
    char key[512];
    int length = (int)(equals - setting);
    while (length > 0 && setting[length - 1] == ' ')
        length--;
    snprintf(key, sizeof key, "%.*s", length, setting);
    return poisson_set_from(simulation, "--set", key, equals + 1 + strspn(equals + 1, " "));
}

/* The paths as a .cfg list, to be freed with free(); or NULL. */
static char *quoted_list(const char *const *paths) {
    size_t size = sizeof "[]";
    for (const char *const *path = paths; *path; path++)
        size += 2 * strlen(*path) + sizeof "\"\",";
    char *list = calloc(size, 1);
    if (!list)
        return NULL;
    char *end = stpcpy(list, "[");
    for (const char *const *path = paths; *path; path++) {
        *end++ = '"';
        for (const char *c = *path; *c; *end++ = *c++)
            if (*c == '"' || *c == '\\')
                *end++ = '\\';
        end = stpcpy(end, "\",");
    }
    *end = ']';
    return list;
}

static poisson_code apply_here(const struct arguments *arguments, const char *outputs,
                               poisson_simulation *simulation) {
    poisson_code code = poisson_on_note(simulation, arguments->quiet ? NULL : console_note, NULL);
    for (const char **plugin = arguments->plugins; !code && *plugin; plugin++)
        code = poisson_load_plugin(simulation, *plugin);
    if (!code && arguments->file)
        code = poisson_read_file(simulation, strcmp(arguments->file, "-") == 0 ? "/dev/stdin"
                                                                               : arguments->file);
    for (const char **setting = arguments->sets; !code && *setting; setting++)
        code = apply_setting(simulation, *setting);
    if (!code && *arguments->outputs)
        code = poisson_set_from(simulation, "--output", "output.files", outputs);
    return code;
}

int arguments_apply(const struct arguments *arguments, poisson_simulation *simulation) {
    char message[2048] = "out of memory";
    char *outputs = quoted_list(arguments->outputs);
    poisson_code code = POISSON_ERROR_MACHINE;
    if (outputs) {
        code = apply_here(arguments, outputs, simulation);
        snprintf(message, sizeof message, "%s", poisson_message(simulation));
    }
    free(outputs);
    code = poisson_ranks_agree(code, message, sizeof message);
    if (code)
        return complain((int)code, "%s", message);
    return complain_of(simulation, poisson_use_all_ranks(simulation));
}
