/* Lines of KEY=VALUE, or of a bare KEY for its default. A line that fails must change nothing. */
#include "fuzz/listing.h"

static void set_line(struct settings *settings, char *line) {
    struct error error;
    char *value = strchr(line, '=');
    if (value)
        *value++ = '\0';
    char *before = settings_describe(settings, &error);
    if (settings_set(settings, "--set", line, value, &error)) {
        free(settings_get(settings, line, &error));
    } else {
        REQUIRE(error.code == POISSON_ERROR_INPUT);
        char *after = settings_describe(settings, &error);
        REQUIRE(before && after && strcmp(before, after) == 0);
        free(after);
    }
    free(before);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (may_include(data, size))
        return 0;
    struct error error;
    struct settings *settings = settings_create(&error);
    char *text = text_copy((const char *)data, size, &error);
    REQUIRE(settings && text && settings_set(settings, NULL, "grid.size", "[5, 5]", &error));
    char *rest = text;
    for (int count = 0; rest && count < 20; count++)
        set_line(settings, strsep(&rest, "\n"));
    free(text);
    require_faithful_listing(settings);
    return 0;
}
