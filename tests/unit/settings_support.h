/* Shorthands for the tests of the settings. */
#ifndef TESTS_SETTINGS_SUPPORT_H
#define TESTS_SETTINGS_SUPPORT_H

#include <stdlib.h>
#include <string.h>

#include "settings/settings.h"
#include "support/support.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* The resolved settings of a file called a.cfg; or NULL. */
static inline struct settings *try_bytes(const char *bytes, size_t size, struct error *error) {
    struct settings *settings = settings_create(error);
    assert_non_null(settings);
    if (settings_read_text(settings, "a.cfg", bytes, size, error) &&
        settings_resolve(settings, NULL, error))
        return settings;
    settings_free(settings);
    return NULL;
}

static inline struct settings *read_bytes(const char *bytes, size_t size) {
    struct error error;
    struct settings *settings = try_bytes(bytes, size, &error);
    if (!settings)
        fail_msg("%s\nin\n%s", error.message, bytes);
    return settings;
}

static inline struct settings *read_text(const char *text) {
    return read_bytes(text, strlen(text));
}

/* Frees the settings. */
static inline char *listing_of(struct settings *settings) {
    struct error error;
    assert_true(settings_resolve(settings, NULL, &error));
    char *listing = settings_describe(settings, &error);
    assert_non_null(listing);
    settings_free(settings);
    return listing;
}

/* Frees the settings. */
static inline void assert_means(struct settings *settings, const char *clean) {
    char *actual = listing_of(settings);
    char *expected = listing_of(read_text(clean));
    assert_string_equal(actual, expected);
    free(actual);
    free(expected);
}

#endif
