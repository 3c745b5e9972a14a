#include "verify/trial.h"

#include <stdio.h>
#include <string.h>

#include "scramble.h"

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

enum { FORMS = 4, KERNELS = 2 * 2 * FORMS /* Precisions, dimensions and forms. */ };
enum { MATERIAL_TRIALS = 2 * 2 * 2 * 4 /* Precisions, shifts, rims and measures. */ };

/* Around the widths of vectors, warps and tiles, and as thin as can be. */
static const int awkward_sizes[2][12][3] = {{{1, 1, 1},
                                             {17, 33, 1},
                                             {2, 2, 1},
                                             {129, 67, 1},
                                             {1, 300, 1},
                                             {32, 32, 1},
                                             {700, 1, 1},
                                             {15, 31, 1},
                                             {64, 65, 1},
                                             {3, 3, 1},
                                             {257, 40, 1},
                                             {31, 130, 1}},
                                            {{1, 1, 1},
                                             {17, 9, 11},
                                             {2, 2, 2},
                                             {65, 18, 7},
                                             {1, 3, 90},
                                             {16, 16, 16},
                                             {150, 2, 1},
                                             {7, 33, 5},
                                             {32, 8, 20},
                                             {3, 70, 3},
                                             {130, 5, 9},
                                             {31, 20, 17}}};

/* Enough for several tiles on each of a few processors. */
static const int medium_sizes[2][3] = {{1100, 131, 1}, {70, 45, 27}};

/* Likewise for strips, which are far wider. */
static const int wide_size[3] = {2900, 250, 1};

/* Enough to fill a GPU. */
static const int large_sizes[2][6][3] = {{{301, 283, 1},
                                          {1022, 1022, 1},
                                          {2503, 2311, 1},
                                          {700, 901, 1},
                                          {1399, 1410, 1},
                                          {9001, 530, 1}},
                                         {{61, 67, 59},
                                          {127, 127, 127},
                                          {203, 197, 190},
                                          {520, 130, 33},
                                          {96, 100, 104},
                                          {30, 70, 600}}};

static const int blocks[][3] = {{0, 0, 0},  {32, 8, 1},   {1, 1, 1},  {7, 3, 1},  {32, 32, 1},
                                {5, 3, 2},  {1024, 1, 1}, {8, 4, 4},  {1, 64, 1}, {33, 5, 1},
                                {64, 4, 1}, {2, 1, 64},   {16, 16, 1}};

/* From `low` to `high`, both included. */
static int draw(uint64_t *state, int low, int high) {
    return low + (int)(random_bits(++*state) % (uint64_t)(high - low + 1));
}

static bool one_in(uint64_t *state, int count) {
    return draw(state, 1, count) == 1;
}

static void draw_range(uint64_t *state, poisson_box *box, int axis, bool large) {
    const int size = box->hi[axis], spare = large ? size / 8 : size - 1;
    box->lo[axis] = one_in(state, 4) ? 0 : draw(state, 0, one_in(state, 2) && size > 5 ? 5 : spare);
    const int left = size - 1 - box->lo[axis], most = left < spare ? left : spare;
    box->hi[axis] -= one_in(state, 4) ? 0 : draw(state, 0, one_in(state, 2) && most > 5 ? 5 : most);
}

static poisson_box box_of(const int size[3]) {
    return (poisson_box){{0, 0, 0}, {size[0], size[1], size[2]}};
}

/* Slabs often start a few points from a side, so that the side lies inside their halo. */
static void draw_layout(uint64_t *state, struct trial *trial, bool large) {
    const int slowest = trial->dimensions - 1;
    const bool plain = trial->entry != TRIAL_RELAX || one_in(state, 3);
    trial->owned = box_of(trial->unknowns);
    for (int axis = 0; axis < trial->dimensions; axis++)
        trial->periodic[axis] = !plain && one_in(state, 3);
    if (!plain && one_in(state, 2))
        draw_range(state, &trial->owned, slowest, large);
    trial->box = box_of(trial->unknowns);
    trial->box.hi[slowest] = trial->owned.hi[slowest] - trial->owned.lo[slowest];
    const bool cut = !plain && one_in(state, 2);
    for (int axis = 0; axis < trial->dimensions; axis++)
        if (cut && (axis == slowest || one_in(state, 2)))
            draw_range(state, &trial->box, axis, large);
}

static void draw_shape(uint64_t *state, struct trial *trial, unsigned options, int round) {
    if (options & POISSON_USES_BLOCK)
        memcpy(trial->block, blocks[round % COUNT(blocks)], sizeof trial->block);
    /* 7 has no factor in common with 32, so every depth comes in turn. */
    if (options & POISSON_USES_DEPTH && round % 3)
        trial->depth = 1 + (round - round / 3) * 7 % POISSON_MAX_DEPTH;
    trial->max_sweeps = one_in(state, 5) ? draw(state, 1, 6) : POISSON_MAX_DEPTH;
    trial->sweeps =
        one_in(state, 4) ? draw(state, 1, one_in(state, 2) ? 4 : 24) : POISSON_MAX_DEPTH;
}

static bool may_take_strips(const struct trial *trial) {
    return trial->entry == TRIAL_RELAX && trial->dimensions == 2;
}

/* A strategy may have special kernels for whole passes at round depths, and at its greatest. */
static void take_whole_passes(struct trial *trial, int turn) {
    static const int depths[] = {8, 12, 16, 20, POISSON_MAX_DEPTH};
    trial->depth = depths[turn % COUNT(depths)];
    trial->sweeps = trial->max_sweeps = POISSON_MAX_DEPTH;
    trial->weights_alike = trial->form == POISSON_FORM_VARIABLE && turn % 7 != 6;
}

/* The Jacobi form reads only a point's neighbours, so a lone one forgets its NaN in a sweep. */
static bool keeps_a_nan(const struct trial *trial) {
    return trial->form != POISSON_FORM_JACOBI || box_points(box_of(trial->unknowns)) > 1;
}

static void draw_data(uint64_t *state, struct trial *trial, bool large) {
    trial->measure = (poisson_measure)draw(state, POISSON_MEASURE_NONE, POISSON_MEASURE_MAX_CHANGE);
    trial->equal_spacing = one_in(state, 2);
    trial->rows_differ = one_in(state, 2);
    trial->shift = one_in(state, 2);
    trial->fixed_points = trial->form >= POISSON_FORM_SCALED && one_in(state, 2);
    trial->source_inside = trial->entry != TRIAL_RELAX || !one_in(state, 3);
    trial->stopped = one_in(state, 24);
    trial->guarded = !one_in(state, 4);
    if (trial->entry == TRIAL_RELAX && !large && one_in(state, 8))
        trial->data = DATA_DENORMAL;
    else if (trial->entry == TRIAL_RELAX && trial->measure && !trial->fixed_points &&
             one_in(state, 16) && keeps_a_nan(trial))
        trial->data = DATA_WITH_NAN;
    trial->materials = trial->form == POISSON_FORM_VARIABLE && !one_in(state, 4);
}

static void draw_transfer(uint64_t *state, struct trial *trial) {
    const bool all = !one_in(state, 3);
    for (int axis = 0; axis < trial->dimensions; axis++)
        trial->halved[axis] = trial->unknowns[axis] > 1 && (all || one_in(state, 2));
    trial->form = POISSON_FORM_DAMPED;
    trial->depth = 0;
    trial->sweeps = trial->max_sweeps = draw(state, 1, trial->dimensions == 3 ? 4 : 8);
}

static void draw_size(uint64_t *state, struct trial *trial, int round) {
    const int solid = trial->dimensions == 3;
    memcpy(trial->unknowns, awkward_sizes[solid][round / 2 % COUNT(awkward_sizes[0])],
           sizeof trial->unknowns);
    for (int axis = 0; round % 2 && axis < trial->dimensions; axis++)
        trial->unknowns[axis] = draw(state, 1, solid ? (axis ? 20 : 70) : (axis ? 80 : 200));
}

/* Each round has a trial for every kernel. */
struct rounds {
    int small, medium, large;
};

static bool fuses_on_gpu(const poisson_strategy *strategy) {
    return strategy->backend == POISSON_CUDA && strategy->options & POISSON_USES_DEPTH;
}

static struct rounds count_rounds(const poisson_strategy *strategy, enum trial_effort effort) {
    static const struct rounds on_cpu[] = {{8, 0, 0}, {26, 1, 0}, {52, 1, 0}};
    static const struct rounds on_gpu[] = {{8, 0, 1}, {26, 0, 3}, {52, 0, 6}};
    /* A GPU's fused strategy has several kernels for each of ours. */
    static const struct rounds fusing_on_gpu[] = {{8, 10, 1}, {26, 20, 6}, {156, 70, 12}};
    if (fuses_on_gpu(strategy))
        return fusing_on_gpu[effort];
    return strategy->backend == POISSON_CUDA ? on_gpu[effort] : on_cpu[effort];
}

static struct trial trial_of_kernel(uint64_t seed, int kernel) {
    return (struct trial){.seed = seed,
                          .precision = (poisson_precision)(kernel % 2),
                          .dimensions = 2 + kernel / 2 % 2,
                          .form = (poisson_form)(kernel / 4 % FORMS)};
}

/* Small grids, and then those that fill a GPU's registers. */
static bool long_trial_at(const poisson_strategy *strategy, enum trial_effort effort, int index,
                          uint64_t seed, struct trial *trial) {
    static const int small_rounds[] = {2, 8, 24}, large_rounds[] = {1, 2, 4};
    static const int filling_sizes[4][3] = {
        {301, 283, 1}, {1022, 1022, 1}, {510, 510, 1}, {700, 901, 1}};
    const int round = index / KERNELS, large_round = round - small_rounds[effort];
    if (large_round >= (strategy->backend == POISSON_CUDA ? large_rounds[effort] : 0))
        return false;
    uint64_t state = random_bits(seed);
    *trial = trial_of_kernel(seed, index % KERNELS);
    draw_size(&state, trial, 3 * round);
    if (large_round >= 0 && trial->dimensions == 2)
        memcpy(trial->unknowns, filling_sizes[large_round], sizeof trial->unknowns);
    trial->box = trial->owned = box_of(trial->unknowns);
    trial->is_long = trial->weights_alike = true;
    trial->max_sweeps = POISSON_MAX_DEPTH;
    trial->sweeps = draw(&state, POISSON_MAX_DEPTH + 1, 3 * POISSON_MAX_DEPTH);
    draw_data(&state, trial, large_round >= 0);
    trial->guarded &= effort != EFFORT_BRIEF;
    return true;
}

/* Deep passes through materials have loops for each of these, which chance would not all reach. */
static struct trial material_trial(int index, enum trial_effort effort) {
    static const int size[3] = {1100, 250, 1};
    struct trial trial = {.seed = (uint64_t)index,
                          .precision = (poisson_precision)(index % 2),
                          .shift = index / 2 % 2,
                          .rows_differ = index / 4 % 2,
                          .measure = (poisson_measure)(index / 8 % 4),
                          .form = POISSON_FORM_VARIABLE,
                          .dimensions = 2,
                          .processors = 2 + index % 3,
                          .depth = 16,
                          .sweeps = 16,
                          .max_sweeps = POISSON_MAX_DEPTH,
                          .fixed_points = true,
                          .source_inside = true,
                          .weights_alike = true,
                          .materials = true,
                          .guarded = effort != EFFORT_BRIEF};
    memcpy(trial.unknowns, size, sizeof size);
    trial.box = trial.owned = box_of(size);
    return trial;
}

bool trial_at(const poisson_strategy *strategy, enum trial_effort effort, int index,
              struct trial *trial) {
    /* In each round the transfers follow, in both precisions and dimensions. */
    const int per_round = KERNELS + (strategy->fuses_transfers ? 2 * 2 * 2 : 0);
    const int round = index / per_round, kernel = index % per_round;
    const struct rounds rounds = count_rounds(strategy, effort);
    const int large_round = round - rounds.small - rounds.medium;
    const int beyond = index - per_round * (rounds.small + rounds.medium + rounds.large);
    const int of_materials = fuses_on_gpu(strategy) ? MATERIAL_TRIALS : 0;
    if (beyond >= of_materials)
        return strategy->takes_long_passes &&
               long_trial_at(strategy, effort, beyond - of_materials,
                             (uint64_t)(index - of_materials), trial);
    if (beyond >= 0) {
        *trial = material_trial(index, effort);
        return true;
    }

    uint64_t state = random_bits((uint64_t)index);
    *trial = trial_of_kernel((uint64_t)index, kernel);
    if (kernel >= KERNELS)
        trial->entry = kernel / 4 % 2 ? TRIAL_ASCEND : TRIAL_DESCEND;
    const bool large = round >= rounds.small;
    const int solid = trial->dimensions == 3;
    const bool whole_passes = large && large_round < 0 && round % 2 && may_take_strips(trial) &&
                              strategy->options & POISSON_USES_DEPTH;
    if (!large) {
        draw_size(&state, trial, round);
    } else if (large_round >= 0) {
        memcpy(trial->unknowns, large_sizes[solid][large_round % COUNT(large_sizes[0])],
               sizeof trial->unknowns);
    } else {
        memcpy(trial->unknowns, whole_passes ? wide_size : medium_sizes[solid],
               sizeof trial->unknowns);
        trial->processors =
            strategy->backend == POISSON_CUDA ? (whole_passes ? 3 : 1) + round % 3 : 0;
    }
    draw_layout(&state, trial, large);
    /* A large grid takes any shape, and half of the time the strategy's own. */
    const int shape = !large ? round + kernel : one_in(&state, 2) ? 0 : draw(&state, 1, 1000);
    draw_shape(&state, trial, strategy->options, shape);
    trial->weights_alike = large_round >= 0 && trial->form == POISSON_FORM_VARIABLE;
    if (whole_passes)
        take_whole_passes(trial, round / 2);
    if (trial->entry != TRIAL_RELAX)
        draw_transfer(&state, trial);
    draw_data(&state, trial, large);
    trial->guarded &= effort != EFFORT_BRIEF;
    return true;
}

bool trial_weigh_source(struct trial *trial) {
    if (trial->entry != TRIAL_RELAX || trial->is_long || trial->form == POISSON_FORM_JACOBI ||
        trial->data == DATA_WITH_NAN)
        return false;
    trial->weighs_source = true;
    trial->weights_alike = false;
    trial->measure = POISSON_MEASURE_NONE;
    return true;
}

static const char *flag(bool set, const char *text) {
    return set ? text : "";
}

void trial_describe(const struct trial *trial, char *text, size_t size) {
    static const char *const entries[] = {"relax", "descend", "ascend"};
    static const char *const forms[] = {"Jacobi", "damped", "scaled", "variable"};
    static const char *const measures[] = {"none", "residual", "change", "max_change"};
    const int *n = trial->unknowns, *lo = trial->box.lo, *hi = trial->box.hi;
    const int slowest = trial->dimensions - 1;
    snprintf(
        text, size,
        "case %llu: %s, %s, %s form, %dD, %d x %d x %d unknowns, slab %d to %d, box (%d, %d, "
        "%d) to (%d, %d, %d), block [%d, %d, %d], depth %d, max_sweeps %d, %d sweeps, measure "
        "%s%s%s%s%s%s%s%s%s%s%s%s%s%s%s%s%s%s",
        (unsigned long long)trial->seed, trial->is_long ? "long pass" : entries[trial->entry],
        trial->precision == POISSON_FLOAT32 ? "float32" : "float64", forms[trial->form],
        trial->dimensions, n[0], n[1], n[2], trial->owned.lo[slowest], trial->owned.hi[slowest],
        lo[0], lo[1], lo[2], hi[0], hi[1], hi[2], trial->block[0], trial->block[1], trial->block[2],
        trial->depth, trial->max_sweeps, trial->sweeps, measures[trial->measure],
        flag(trial->periodic[0], ", periodic in x"), flag(trial->periodic[1], ", periodic in y"),
        flag(trial->periodic[2], ", periodic in z"), flag(trial->halved[0], ", x halved"),
        flag(trial->halved[1], ", y halved"), flag(trial->halved[2], ", z halved"),
        flag(trial->equal_spacing, ", equal spacing"), flag(trial->rows_differ, ", rows differ"),
        flag(trial->shift, ", a shift"), flag(trial->fixed_points, ", fixed points"),
        flag(trial->weights_alike, ", weights alike"), flag(trial->materials, ", materials"),
        flag(!trial->source_inside, ", no source inside"),
        flag(trial->weighs_source, ", weighs its source"),
        flag(trial->data == DATA_DENORMAL, ", denormals"),
        flag(trial->data == DATA_WITH_NAN, ", a NaN"), flag(trial->stopped, ", stopped"));
}
