/* For the targets of the settings. */
#ifndef TESTS_FUZZ_LISTING_H
#define TESTS_FUZZ_LISTING_H

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "fuzz/fuzz.h"
#include "settings/settings.h"

/* An input must not make the target read the machine's files. UTF-16 hides the word, not the @. */
static inline bool may_include(const uint8_t *data, size_t size) {
    return size > 0 && memchr(data, '@', size);
}

/* Settings that resolve must list as a file which reads as the same settings. Frees them. */
static inline void require_faithful_listing(struct settings *settings) {
    struct error error;
    if (settings_resolve(settings, NULL, &error)) {
        char *first = settings_describe(settings, &error);
        struct settings *copy = settings_create(&error);
        REQUIRE(first && copy);
        if (settings_read_text(copy, "listing", first, strlen(first), &error)) {
            REQUIRE(settings_resolve(copy, NULL, &error));
            char *second = settings_describe(copy, &error);
            REQUIRE(second && strcmp(first, second) == 0);
            free(second);
        } else { /* An absolute path is longer than the one given, and a setter's has any bytes. */
            REQUIRE(strstr(error.message, "limit") || !is_utf8(first));
        }
        free(first);
        settings_free(copy);
    }
    settings_free(settings);
}

#endif
