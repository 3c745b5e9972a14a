/* Ranks, slabs, halos and levels. It also runs under a launcher, on any number of ranks. */
#include "support/support.h"

#include <stdlib.h>
#include <string.h>

#include "matrix.h"
#include "mesh/halo.h"
#include "mesh/level.h"
#include "poisson_ranks.h"

static struct comm world;
static struct backend *backend;
static struct error error;

static void test_slabs_cover_the_grid_evenly(void **state) {
    (void)state;
    const bool periodic[3] = {false};
    for (int ranks = 1; ranks <= 9; ranks++)
        for (int slices = ranks; slices <= 30; slices++) {
            const struct comm comm = {.count = ranks};
            struct partition partition;
            assert_true(
                partition_split(&partition, &comm, 3, (int[]){4, 5, slices}, periodic, &error));
            int next = 0;
            for (int rank = 0; rank < ranks; rank++) {
                const poisson_box slab = partition_slab(&partition, rank);
                assert_int_equal(slab.lo[2], next);
                assert_in_range(slab.hi[2] - next, partition.thinnest, partition.thickest);
                next = slab.hi[2];
            }
            assert_int_equal(next, slices);
            assert_in_range(partition.thickest - partition.thinnest, 0, 1);
        }
}

static void test_too_many_ranks_are_refused(void **state) {
    (void)state;
    const struct comm comm = {.count = 4};
    struct partition partition;
    assert_false(partition_split(&partition, &comm, 2, (int[]){9, 3, 1}, (bool[3]){0}, &error));
    assert_int_equal(error.code, POISSON_ERROR_INPUT);
    assert_contains(error.message, "4 ranks");
    assert_contains(error.message, "are 3 along y");
}

static void test_ranks_reduce_in_order(void **state) {
    (void)state;
    enum { LONG = 700 };
    double values[LONG];
    for (int i = 0; i < LONG; i++)
        values[i] = 1.0 / (1 + i + world.rank);
    comm_sum(&world, values, LONG);
    for (int i = 0; i < LONG; i++) {
        double sum = 0;
        for (int rank = 0; rank < world.count; rank++)
            sum += 1.0 / (1 + i + rank);
        assert_near(values[i], sum, 0);
    }
    double extremes[2] = {world.rank, world.rank == world.count / 2 ? NAN : 1.0};
    comm_max(&world, extremes, 2);
    assert_near(extremes[0], world.count - 1, 0);
    assert_true(isnan(extremes[1]));
}

static void test_ranks_agree_on_the_first_failure(void **state) {
    (void)state;
    const int first = world.count / 2;
    assert_true(comm_agree(&world, true, &error));
    error_set(&error, POISSON_ERROR_INPUT, "%d", world.rank);
    assert_false(comm_agree(&world, world.rank < first, &error));
    assert_int_equal(strtol(error.message, NULL, 10), first);
}

/* The same on every rank. Axes may be shorter than the halo. */
static struct partition random_partition(uint64_t *seed, const struct comm *comm, int depth) {
    const int dimensions = random_integer(seed, 2, 3);
    int unknowns[3];
    bool periodic[3];
    for (int axis = 0; axis < 3; axis++) {
        unknowns[axis] = random_integer(seed, 1, 9);
        periodic[axis] = random_integer(seed, 0, 1);
    }
    unknowns[dimensions - 1] =
        world.count * random_integer(seed, 1, 9) + random_integer(seed, 0, 4);
    struct partition partition;
    assert_true(partition_split(&partition, comm, dimensions, unknowns, periodic, &error));
    assert_true(partition_open(&partition, backend, depth, &error));
    return partition;
}

static poisson_box with_halo(const poisson_layout *layout) {
    poisson_box box = layout_box(layout);
    for (int axis = 0; axis < 3; axis++) {
        box.lo[axis] -= layout->halo[axis];
        box.hi[axis] += layout->halo[axis];
    }
    return box;
}

/* A value for each unknown of the whole grid and of the layer beyond its sides, and 0 further out.
 * `*mine` says whether this rank holds it before any halo is filled. */
static uint64_t label(const struct partition *partition, const int at[3], bool *mine) {
    uint64_t seed = 1;
    *mine = true;
    for (int axis = 0; axis < 3; axis++) {
        const int count = partition->unknowns[axis];
        int index = at[axis] + partition->owned.lo[axis], nearest = index;
        if (partition->periodic[axis])
            index = (index % count + count) % count;
        else if (index < -1 || index > count)
            return 0;
        else
            nearest = index < 0 ? 0 : index < count ? index : count - 1;
        *mine &= nearest >= partition->owned.lo[axis] && nearest < partition->owned.hi[axis];
        seed = 1000 * seed + (uint64_t)(index + 1);
    }
    return (random_word(&seed) & 0x3f3f3f3f3f3f3f3fU) | 0x0101010101010101U;
}

static void write_labels(const struct partition *partition, size_t bytes, bool all, char *origin) {
    const poisson_box box = with_halo(&partition->layout);
    for (int z = box.lo[2]; z < box.hi[2]; z++)
        for (int y = box.lo[1]; y < box.hi[1]; y++)
            for (int x = box.lo[0]; x < box.hi[0]; x++) {
                bool mine = false;
                const uint64_t value = label(partition, (int[]){x, y, z}, &mine);
                if (all || mine)
                    memcpy(origin + poisson_offset(&partition->layout, x, y, z) * (int64_t)bytes,
                           &value, bytes);
            }
}

static void test_halos_hold_what_lies_beyond(void **state) {
    (void)state;
    for (uint64_t round = 0, seed = 1; round < 80; round++) {
        const int depth = random_integer(&seed, 1, 7);
        struct partition partition = random_partition(&seed, &world, depth);
        const size_t bytes = (size_t)1 << round % 4, lead = layout_lead(&partition.layout) * bytes;
        const size_t length = layout_length(&partition.layout) * bytes;
        char *actual = calloc(length, 1), *expected = calloc(length, 1);
        char *array = backend_allocate(backend, length, &error);
        assert_true(actual && expected && array);
        write_labels(&partition, bytes, false, actual + lead);
        write_labels(&partition, bytes, true, expected + lead);

        backend->type->copy(backend, array, actual, length);
        halo_fill_elements(&partition, array + lead, bytes, partition.depth);
        assert_true(backend_fetch(backend, actual, array, length, &error));
        assert_memory_equal(actual, expected, length);
        backend->type->release(backend, array);
        free(actual);
        free(expected);
        partition_close(&partition);
    }
}

/* A level of Laplace's operator plus a shift, with a pseudo-random source. */
struct rig {
    struct partition partition;
    struct plan plan;
    struct level level;
    double *host; /* One array's worth. */
};

static void load_source(struct rig *rig) {
    const poisson_layout *layout = &rig->partition.layout;
    for (int z = 0; z < layout->size[2]; z++)
        for (int y = 0; y < layout->size[1]; y++)
            for (int x = 0; x < layout->size[0]; x++) {
                bool mine = false;
                rig->host[(int64_t)layout_lead(layout) + poisson_offset(layout, x, y, z)] =
                    (double)(label(&rig->partition, (int[]){x, y, z}, &mine) % 1001);
            }
    backend->type->copy(backend, (double *)rig->level.source.origin - layout_lead(layout),
                        rig->host, layout_length(layout) * sizeof(double));
    halo_fill(&rig->partition, rig->level.source);
    assert_true(backend_wait(backend, &error));
}

static void open_rig(struct rig *rig, uint64_t seed, const struct comm *comm, const char *strategy,
                     int depth) {
    rig->partition = random_partition(&seed, comm, depth);
    const poisson_layout *layout = &rig->partition.layout;
    const poisson_strategy *named = NULL;
    poisson_request request = partition_request(&rig->partition, &backend->device);
    request.form = POISSON_FORM_DAMPED;
    request.depth = depth;
    struct level *level = &rig->level;
    assert_true(registry_find(NULL, strategy, test_backend(), &named, &error) &&
                plan_choose(&rig->plan, named, &request, NULL, &error) &&
                plan_create(&rig->plan, &error) &&
                level_open(level, &rig->partition, &rig->plan, &error));
    struct array *arrays[] = {&level->current, &level->spare, &level->source};
    for (int i = 0; i < 3; i++)
        assert_true(array_allocate(arrays[i], backend, layout, POISSON_FLOAT64, &error));
    const struct matrix_axis axis = {1, 1, 1, 1, 1};
    const struct matrix matrix = {*layout, {axis, axis, axis}, .shift_per_volume = 1e-3};
    level->stencil = matrix_stencil(&matrix, POISSON_FLOAT64, request.form, (struct array){0}, 0);
    level->source_inside = true;
    level->weight = 0.1;
    rig->host = calloc(layout_length(layout), sizeof(double));
    assert_non_null(rig->host);
    load_source(rig);
}

static void close_rig(struct rig *rig) {
    struct array *arrays[] = {&rig->level.current, &rig->level.spare, &rig->level.source};
    for (int i = 0; i < 3; i++)
        array_release(arrays[i], backend, &rig->partition.layout);
    level_close(&rig->level);
    plan_destroy(&rig->plan);
    partition_close(&rig->partition);
    free(rig->host);
}

static const double *fetch(struct rig *rig) {
    const poisson_layout *layout = &rig->partition.layout;
    assert_true(backend_fetch(backend, rig->host,
                              (double *)rig->level.current.origin - layout_lead(layout),
                              layout_length(layout) * sizeof(double), &error));
    return rig->host + layout_lead(layout);
}

static void assert_same_field(struct rig *slab, struct rig *whole) {
    const double *part = fetch(slab), *all = fetch(whole);
    const poisson_layout *layout = &slab->partition.layout;
    const int *start = slab->partition.owned.lo;
    for (int z = 0; z < layout->size[2]; z++)
        for (int y = 0; y < layout->size[1]; y++)
            assert_memory_equal(
                part + poisson_offset(layout, 0, y, z),
                all + poisson_offset(&whole->partition.layout, 0, y + start[1], z + start[2]),
                layout->size[0] * sizeof(double));
}

static void sweep_singly(struct rig *rig, int sweeps, const double *weights) {
    for (int sweep = 0; sweep < sweeps; sweep++)
        level_relax(&rig->level, 1, weights ? weights + sweep : NULL);
}

/* Four strides of nine sweeps, of which one is taken back and one is stopped. */
static void take_strides(struct rig *rig) {
    struct stride stride = {.sweeps = 9, .measure = POISSON_MEASURE_CHANGE, .recurs = true};
    const struct monitor stops_at_once = {.threshold = HUGE_VAL};
    stride.monitor = backend_allocate(backend, sizeof(struct monitor), &error);
    assert_true(stride.monitor && array_allocate(&stride.scratch, backend, &rig->partition.layout,
                                                 POISSON_FLOAT64, &error));
    level_stride(&rig->level, &stride);
    level_swap(&rig->level);
    level_stride(&rig->level, &stride);
    backend->type->copy(backend, stride.monitor, &stops_at_once, sizeof stops_at_once);
    level_stride(&rig->level, &stride);
    level_stride(&rig->level, &stride);
    level_swap(&rig->level);
    assert_true(backend_wait(backend, &error));
    array_release(&stride.scratch, backend, &rig->partition.layout);
    backend->type->release(backend, stride.monitor);
}

static void test_levels_sweep_alike_in_any_passes(void **state) {
    (void)state;
    const double weights[] = {0.9, 0.5, 1.1, 0.7, 0.6, 1.0, 0.3};
    for (int seed = 1; seed <= 12; seed++) {
        struct rig slab, whole;
        const int depth = 1 + seed % 4, recorded = 2 * 32 * depth + 3;
        open_rig(&slab, seed, &world, "fused", depth);
        open_rig(&whole, seed, &comm_alone, "per_entry", 1);
        level_relax(&slab.level, 7, weights);
        sweep_singly(&whole, 7, weights);
        assert_same_field(&slab, &whole);

        take_strides(&slab);
        sweep_singly(&whole, 18, NULL);
        assert_same_field(&slab, &whole);

        /* The second run must not replay the first one's weight. */
        for (int turn = 1; turn <= 2; turn++) {
            slab.level.weight = whole.level.weight = 0.01 * turn;
            level_advance(&slab.level, recorded);
            sweep_singly(&whole, recorded, NULL);
            assert_same_field(&slab, &whole);
        }
        close_rig(&slab);
        close_rig(&whole);
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_slabs_cover_the_grid_evenly),
        cmocka_unit_test(test_too_many_ranks_are_refused),
        cmocka_unit_test(test_ranks_reduce_in_order),
        cmocka_unit_test(test_ranks_agree_on_the_first_failure),
        cmocka_unit_test(test_halos_hold_what_lies_beyond),
        cmocka_unit_test(test_levels_sweep_alike_in_any_passes),
    };
    select_backend(argc, argv);
    int rank = 0, ranks = 1;
    if (poisson_ranks_start(&rank, &ranks) != POISSON_OK || !comm_open_world(&world, &error))
        return EXIT_FAILURE;
    backend = open_test_backend();
    backend->type->enter(backend, NULL);
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    backend->type->leave(backend, NULL);
    backend->type->close(backend);
    comm_close(&world);
    poisson_ranks_finish();
    return failures;
}
