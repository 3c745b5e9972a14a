#include "io/plot/colours.h"

enum { STOPS = 9, NOT_FINITE = 0xFF00FF };

/* Even samples of the viridis and coolwarm maps. */
static const uint32_t sequential[STOPS] = {0x440154, 0x472D7B, 0x3B528B, 0x2C728E, 0x21918C,
                                           0x28AE80, 0x5EC962, 0xADDC30, 0xFDE725};
static const uint32_t diverging[STOPS] = {0x3B4CC0, 0x6282EA, 0x8DB0FE, 0xB8D0F9, 0xDDDDDD,
                                          0xF5C4AD, 0xF49A7B, 0xDE604D, 0xB40426};

struct colour_scale colour_scale_over(struct plot_extent values) {
    /* A trace of the other sign, such as rounding leaves, is no change of sign. */
    const double trace = 1e-4 * values.high - 1e-4 * values.low;
    return (struct colour_scale){axis_over(values, false, "u"),
                                 trace > 0 && values.low < -trace && values.high > trace};
}

static double position_on(const struct colour_scale *scale, double value) {
    if (!scale->diverging)
        return axis_fraction(&scale->range, value);
    return 0.5 + 0.5 * value / fmax(-scale->range.low, scale->range.high);
}

uint32_t colour_of(const struct colour_scale *scale, double value, double emphasis) {
    if (!isfinite(value))
        return NOT_FINITE;
    const uint32_t *stops = scale->diverging ? diverging : sequential;
    const double position = (STOPS - 1) * fmax(0, fmin(1, position_on(scale, value)));
    const int stop = position < STOPS - 1 ? (int)position : STOPS - 2;
    const double contrast = scale->diverging ? 0 : 255;
    uint32_t colour = 0;
    for (int shift = 0; shift < 24; shift += 8) {
        const double from = stops[stop] >> shift & 255;
        const double to = stops[stop + 1] >> shift & 255;
        const double channel = from + (to - from) * (position - stop);
        colour |= (uint32_t)lround(channel + (contrast - channel) * emphasis) << shift;
    }
    return colour;
}
