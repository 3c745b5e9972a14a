/* A .cfg file is refused with its line, or read faithfully. */
#include "fuzz/listing.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (may_include(data, size))
        return 0;
    struct error error;
    struct settings *settings = settings_create(&error);
    REQUIRE(settings);
    if (!settings_read_text(settings, "a.cfg", (const char *)data, size, &error)) {
        REQUIRE(error.code == POISSON_ERROR_INPUT && prefix_length(error.message, "a.cfg:"));
        REQUIRE(is_digit(error.message[strlen("a.cfg:")]));
    }
    require_faithful_listing(settings);
    return 0;
}
