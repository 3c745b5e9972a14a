/* Our numbers against the C library's, in both directions. */
#include <math.h>
#include <string.h>

#include "base/number.h"
#include "fuzz/fuzz.h"

static bool is_same(double a, double b) {
    return (a == b && signbit(a) == signbit(b)) || (isnan(a) && isnan(b));
}

static void check_round_trip(double value) {
    const struct phrase written = number_phrase(value);
    double parsed = 0;
    REQUIRE(is_same(strtod(written.text, NULL), value));
    REQUIRE(number_parse(written.text, strlen(written.text), &parsed) && is_same(parsed, value));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    double value = 0;
    if (size >= sizeof value) {
        memcpy(&value, data, sizeof value);
        check_round_trip(value);
    }
    const bool is_number = number_parse((const char *)data, size, &value);
    if (!is_number)
        return 0;
    check_round_trip(value);
    char *text = strndup((const char *)data, size);
    REQUIRE(text);
    char *end = NULL;
    const double expected = strtod(text, &end);
    REQUIRE(*end || is_same(value, expected));
    free(text);
    return 0;
}
