/* Multigrid by aggregation, on materials whose exact solution is known. It runs on any rank count.
 *
 * The solution is chosen first, with so few digits that its source is exact. As in a real problem,
 * it varies within a good conductor by no more than the flows from outside can make it.
 */
#include "support/support.h"

#include <stdlib.h>
#include <string.h>

#include "multigrid/material.h"
#include "poisson_ranks.h"

static struct comm world;
static struct backend *backend;

struct sample {
    struct material material;
    int points;
    double *exact, *source;
    int *part;     /* For each point of a part that nothing holds, the part's first; else -1. */
    double *field; /* Room for a result. */
};

static void *zeroed(int count, size_t bytes) {
    void *memory = calloc((size_t)count, bytes);
    assert_non_null(memory);
    return memory;
}

/* A conductivity of 1, held at both ends of x. */
static struct sample sample_of_size(int x, int y, int z) {
    struct sample sample = {
        .material = {z ? 3 : 2, {x, y, z ? z : 1}, .coupling = {1, 1, 1}, .sides = {{1, 1}}}};
    sample.points = material_points(&sample.material);
    double *room = sample.material.conductivity = zeroed(4 * sample.points, sizeof *room);
    sample.exact = room + sample.points;
    sample.source = sample.exact + sample.points;
    sample.field = sample.source + sample.points;
    sample.part = zeroed(sample.points, sizeof *sample.part);
    for (int point = 0; point < sample.points; point++)
        room[point] = 1;
    return sample;
}

static void sample_release(struct sample *sample) {
    free(sample->material.conductivity);
    free(sample->part);
}

static void scatter(struct sample *sample, double share, double conductivity, uint64_t seed) {
    for (int point = 0; point < sample->points; point++)
        if (random_real(&seed, 0, 1) < share)
            sample->material.conductivity[point] = conductivity;
}

/* Gives each point that conducts better than `floor` the first of those connected to it. */
static void label_clusters(const struct sample *sample, double floor, int *label) {
    const struct material *material = &sample->material;
    int *queue = zeroed(sample->points, sizeof *queue);
    memset(label, -1, (size_t)sample->points * sizeof *label);
    for (int first = 0; first < sample->points; first++) {
        if (label[first] >= 0 || material->conductivity[first] <= floor)
            continue;
        queue[0] = label[first] = first;
        for (int done = 0, count = 1; done < count; done++)
            for (int face = 0; face < 2 * material->dimensions; face++) {
                const int other = material_neighbour(material, queue[done], face);
                if (other >= 0 && label[other] < 0 && material->conductivity[other] > floor)
                    label[queue[count++] = other] = first;
            }
    }
    free(queue);
}

static double wave_at(const struct material *material, int point) {
    const int *size = material->size;
    const int x = point % size[0], y = point / size[0] % size[1], z = point / size[0] / size[1];
    const double wave = cos(2.0 * x / size[0] + 3.0 * y / size[1] + 1.0 * z / size[2]);
    return round(256 * (1 + wave)) / 512;
}

/* Chooses the solution, between 0 and about 1, and finds its source and the parts. */
static void sample_complete(struct sample *sample) {
    const struct material *material = &sample->material;
    const double *conductivity = material->conductivity;
    int *cluster = sample->part;
    label_clusters(sample, 1, cluster);
    for (int point = 0; point < sample->points; point++)
        if (conductivity[point] > 0)
            sample->exact[point] = wave_at(material, point) / conductivity[point] +
                                   (cluster[point] < 0 ? 0 : wave_at(material, cluster[point]));
    label_clusters(sample, 0, sample->part);
    bool *held = zeroed(sample->points, sizeof *held);
    for (int point = 0; point < sample->points; point++) {
        if (conductivity[point] <= 0)
            continue;
        double sink = material->shift, flow = 0;
        for (int face = 0; face < 2 * material->dimensions; face++) {
            const int other = material_neighbour(material, point, face);
            const double weight = material_face(material, point, face);
            if (other < 0 || conductivity[other] <= 0)
                sink += weight;
            else
                flow += weight * (sample->exact[point] - sample->exact[other]);
        }
        sample->source[point] = flow + sink * sample->exact[point];
        held[sample->part[point]] |= sink > 0;
    }
    for (int point = 0; point < sample->points; point++)
        if (sample->part[point] >= 0 && held[sample->part[point]])
            sample->part[point] = -1;
    free(held);
}

/* The largest size of the values, once each part that nothing holds has a mean of 0. */
static double largest_of(const struct sample *sample, const double *values) {
    double *sums = zeroed(2 * sample->points, sizeof *sums), *counts = sums + sample->points;
    double largest = 0;
    for (int point = 0; point < sample->points; point++)
        if (sample->part[point] >= 0) {
            sums[sample->part[point]] += values[point];
            counts[sample->part[point]]++;
        }
    for (int point = 0; point < sample->points; point++) {
        const int part = sample->part[point];
        const double size = fabs(values[point] - (part < 0 ? 0 : sums[part] / counts[part]));
        assert_true(isfinite(size));
        largest = fmax(largest, size);
    }
    free(sums);
    return largest;
}

static double error_of(const struct sample *sample, struct material_solver *solver) {
    material_solver_field(solver, sample->field);
    for (int point = 0; point < sample->points; point++)
        sample->field[point] -= sample->exact[point];
    return largest_of(sample, sample->field);
}

static double estimate_of(const struct sample *sample, struct material_solver *solver) {
    material_solver_estimate(solver, sample->field);
    return largest_of(sample, sample->field);
}

static void open_solver(struct material_solver *solver, const struct sample *sample,
                        poisson_precision precision, const struct comm *comm) {
    material_solver_open(solver, &sample->material, sample->source, precision, backend, comm);
}

/* The cycles to an estimate of `tolerance`. Each estimate on the way must be near the error. */
static int cycles_to(const struct sample *sample, double tolerance, const struct comm *comm) {
    struct material_solver solver;
    open_solver(&solver, sample, POISSON_FLOAT64, comm);
    assert_string_equal(solver.preconditioner->type->name, "aggregation");
    int cycles = 0;
    for (;; cycles++) {
        const double estimate = estimate_of(sample, &solver), error = error_of(sample, &solver);
        if (error > 3.5 * estimate || estimate > 3.5 * error || cycles == 100)
            fail_msg("cycle %d has an error of %g, estimated as %g", cycles, error, estimate);
        if (estimate <= tolerance)
            break;
        material_solver_iterate(&solver);
    }
    material_solver_close(&solver);
    return cycles;
}

/* Takes the sample over. */
static void assert_converges(struct sample sample, double tolerance, int most_cycles) {
    sample_complete(&sample);
    const int cycles = cycles_to(&sample, tolerance, &world);
    assert_in_range(cycles, 1, most_cycles);
    if (world.count > 1) {
        int alone = world.rank == 0 ? cycles_to(&sample, tolerance, &comm_alone) : 0;
        comm_broadcast(&world, &alone, sizeof alone, 0);
        assert_in_range(cycles, 1, alone + 3);
    }
    sample_release(&sample);
}

static struct sample mixture(struct sample sample, double share, double conductivity) {
    scatter(&sample, share, conductivity, 1);
    return sample;
}

static struct sample wrapped(struct sample sample) {
    for (int axis = 0; axis < sample.material.dimensions; axis++)
        sample.material.periodic[axis] = true;
    return sample;
}

/* These are near percolation, with thousands of separate parts. On several ranks, the first graph
 * of the larger ones stays spread. */
static void pores_take_at_most_25_cycles(void **state) {
    (void)state;
    assert_converges(mixture(sample_of_size(301, 290, 0), 0.38, 0), 1e-6, 25);
    assert_converges(mixture(sample_of_size(44, 41, 43), 0.67, 0), 1e-6, 25);
    assert_converges(wrapped(mixture(sample_of_size(45, 44, 47), 0.6, 0)), 1e-6, 25);
}

static void contrasts_to_1e8_take_at_most_40_cycles(void **state) {
    (void)state;
    assert_converges(mixture(sample_of_size(150, 131, 0), 0.5, 0x1p13), 1e-9, 40);
    assert_converges(wrapped(mixture(sample_of_size(230, 251, 0), 0.59, 0x1p27)), 1e-9, 40);
    assert_converges(mixture(mixture(sample_of_size(31, 30, 33), 0.5, 0x1p27), 0.25, 0), 1e-9, 40);
}

static void an_enclosed_conductor_shows_in_the_estimate(void **state) {
    (void)state;
    for (int exponent = 10; exponent <= 40; exponent += 10) {
        struct sample sample = sample_of_size(96, 96, 0);
        for (int point = 0; point < sample.points; point++) {
            const int x = point % 96 - 48, y = point / 96 - 48;
            if (fabs(hypot(x, y) - 29) > 4)
                sample.material.conductivity[point] = ldexp(1, exponent);
        }
        assert_converges(sample, 1e-7, 25);
    }
}

static void a_weak_hold_shows_in_the_estimate(void **state) {
    (void)state;
    struct sample by_side = mixture(sample_of_size(90, 70, 0), 0.2, 0);
    by_side.material.sides[0][0] = 0x1p-30;
    by_side.material.sides[0][1] = 0;
    assert_converges(by_side, 1e-6, 25);
    /* The other parts hang on the shift alone. */
    struct sample by_shift = mixture(sample_of_size(90, 70, 0), 0.42, 0);
    by_shift.material.shift = 0x1p-28;
    assert_converges(by_shift, 1e-6, 25);
}

static void stretched_cells_take_at_most_40_cycles(void **state) {
    (void)state;
    for (int exponent = -12; exponent <= 12; exponent += 8) {
        struct sample flat = mixture(sample_of_size(120, 110, 0), 0.1, 0);
        struct sample solid = mixture(sample_of_size(24, 22, 25), 0.3, 0x1p10);
        flat.material.coupling[1] = solid.material.coupling[2] = ldexp(1, exponent);
        assert_converges(flat, 1e-6, 40);
        assert_converges(solid, 1e-6, 40);
    }
}

static struct sample random_sample(uint64_t seed, int most_exponent) {
    const bool solid = random_integer(&seed, 0, 1);
    int size[3] = {0};
    for (int axis = 0; axis < 2 + solid; axis++)
        size[axis] = random_integer(&seed, 0, 3) ? random_integer(&seed, 5, solid ? 20 : 70)
                                                 : random_integer(&seed, 1, 3);
    size[1 + solid] += world.count - 1;
    struct sample sample = sample_of_size(size[0], size[1], size[2]);
    struct material *material = &sample.material;
    for (int axis = 0; axis < material->dimensions; axis++) {
        material->periodic[axis] = random_integer(&seed, 0, 2) == 0;
        material->coupling[axis] = ldexp(1, random_integer(&seed, -2, 2));
        for (int upper = 0; upper < 2; upper++)
            material->sides[axis][upper] = random_integer(&seed, 0, 3) == 0;
    }
    material->shift = random_integer(&seed, 0, 3) ? 0 : ldexp(1, random_integer(&seed, -8, 4));
    const double good = ldexp(1, random_integer(&seed, 6, most_exponent));
    const double shares[3] = {random_real(&seed, 0, 0.8), random_real(&seed, -0.3, 0.7),
                              random_real(&seed, -0.04, 0.02)};
    const double kinds[3] = {good, 0, -1};
    for (int kind = 0; kind < 3; kind++)
        scatter(&sample, shares[kind], kinds[kind], random_word(&seed));
    sample_complete(&sample);
    return sample;
}

/* The error must come below `floor`, and stay there through many more cycles. */
static void assert_settles(const struct sample *sample, poisson_precision precision, double floor,
                           int seed) {
    struct material_solver solver;
    open_solver(&solver, sample, precision, &world);
    double worst = 0;
    for (int cycle = 1; cycle <= 120; cycle++) {
        material_solver_iterate(&solver);
        if (cycle >= 80 && cycle % 4 == 0)
            worst = fmax(worst, error_of(sample, &solver));
    }
    if (worst > floor)
        fail_msg("sample %d has an error of %g", seed, worst);
    material_solver_close(&solver);
}

static void random_materials_reach_the_rounding_floor(void **state) {
    (void)state;
    for (int seed = 0; seed < (world.count == 1 ? 60 : 12); seed++) {
        const bool narrow = seed % 3 == 0;
        struct sample sample = random_sample(seed, narrow ? 13 : seed % 3 == 1 ? 27 : 40);
        assert_settles(&sample, narrow ? POISSON_FLOAT32 : POISSON_FLOAT64, narrow ? 1e-5 : 1e-12,
                       seed);
        sample_release(&sample);
    }
}

/* No iterate can remove it, and conjugate gradients would diverge in trying. */
static void a_net_source_of_rounding_does_no_harm(void **state) {
    (void)state;
    for (int narrow = 0; narrow < 2; narrow++)
        for (int voids = 1; voids <= 6; voids++) {
            struct sample sample = wrapped(mixture(sample_of_size(50, 45, 0), 0.1 * voids, 0));
            sample_complete(&sample);
            const double rounding = narrow ? 0x1p-23 : 0x1p-52;
            double net = 0;
            for (int point = 0; point < sample.points; point++) {
                const double excess = 4 * rounding * fabs(sample.source[point]);
                sample.source[point] += excess;
                net += excess;
            }
            /* Wherever that flows, it meets a resistance of no more than some tens. */
            assert_settles(&sample, narrow ? POISSON_FLOAT32 : POISSON_FLOAT64, 30 * net, voids);
            sample_release(&sample);
        }
}

static void runs_repeat_to_the_bit_on_any_threads(void **state) {
    (void)state;
    struct sample sample = mixture(mixture(sample_of_size(400, 380, 0), 0.6, 0x1p12), 0.1, 0);
    sample_complete(&sample);
    double *fields[2] = {sample.field, sample.exact};
    for (int run = 0; run < 2; run++) {
        struct error error;
        struct backend *own = test_backend() == POISSON_CPU ? cpu_backend_open(1 + 2 * run, &error)
                                                            : open_test_backend();
        assert_non_null(own);
        struct material_solver solver;
        material_solver_open(&solver, &sample.material, sample.source, POISSON_FLOAT64, own,
                             &world);
        for (int cycle = 0; cycle < 2; cycle++)
            material_solver_iterate(&solver);
        material_solver_field(&solver, fields[run]);
        material_solver_close(&solver);
        own->type->close(own);
    }
    assert_true(largest_of(&sample, fields[0]) > 0.5);
    assert_memory_equal(fields[0], fields[1], (size_t)sample.points * sizeof(double));
    sample_release(&sample);
}

/* Takes the sample over. */
static void assert_chooses(struct sample sample, const char *name) {
    struct material_solver solver;
    open_solver(&solver, &sample, POISSON_FLOAT64, &world);
    assert_string_equal(solver.preconditioner->type->name, name);
    material_solver_close(&solver);
    sample_release(&sample);
}

static void the_matrix_chooses_the_preconditioner(void **state) {
    (void)state;
    struct sample smooth = sample_of_size(60, 60, 0), layers = sample_of_size(60, 60, 0);
    struct sample one_void = sample_of_size(60, 60, 0);
    for (int point = 0; point < smooth.points; point++) {
        smooth.material.conductivity[point] = exp(12 * wave_at(&smooth.material, point));
        layers.material.conductivity[point] = point / 60 % 2 ? 1e3 : 1;
    }
    one_void.material.conductivity[100] = 0;
    assert_chooses(smooth, "geometric");
    assert_chooses(mixture(sample_of_size(60, 60, 0), 0.5, 10), "geometric");
    assert_chooses(mixture(sample_of_size(60, 60, 0), 0.1, -1), "geometric");
    assert_chooses(mixture(sample_of_size(6, 6, 6), 0.5, 1e3), "aggregation");
    assert_chooses(layers, "aggregation");
    assert_chooses(one_void, "aggregation");
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pores_take_at_most_25_cycles),
        cmocka_unit_test(contrasts_to_1e8_take_at_most_40_cycles),
        cmocka_unit_test(an_enclosed_conductor_shows_in_the_estimate),
        cmocka_unit_test(a_weak_hold_shows_in_the_estimate),
        cmocka_unit_test(stretched_cells_take_at_most_40_cycles),
        cmocka_unit_test(random_materials_reach_the_rounding_floor),
        cmocka_unit_test(a_net_source_of_rounding_does_no_harm),
        cmocka_unit_test(runs_repeat_to_the_bit_on_any_threads),
        cmocka_unit_test(the_matrix_chooses_the_preconditioner),
    };
    select_backend(argc, argv);
    struct error error;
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
