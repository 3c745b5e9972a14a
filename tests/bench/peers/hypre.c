/* hypre's PFMG, alone and under PCG, each with the best of several settings.
 * usage: mpirun hypre NODES DIMENSIONS */
#include <HYPRE_struct_ls.h>
#include <math.h>
#include <mpi.h>
#include <stdbool.h>

#include "problem.h"

static const double TOLERANCE = 1e-8;
enum { MOST_CYCLES = 60, WEIGHTED_JACOBI = 1, RED_BLACK = 2 };

static const struct setting {
    bool
        constant; /* The matrix is stored as one stencil, not as a symmetric half for each point. */
    int non_galerkin, smoother, sweeps, skip;
} settings[] = {
    /* The fastest of 20 combinations of these, at 1025^2 and 129^3, and hypre's default. */
    {true, 1, RED_BLACK, 1, 0},       {true, 1, RED_BLACK, 1, 1},
    {true, 1, RED_BLACK, 2, 0},       {true, 1, RED_BLACK, 2, 1},
    {true, 1, WEIGHTED_JACOBI, 1, 1}, {false, 0, WEIGHTED_JACOBI, 1, 1}};

/* This rank's box of unknowns. They are numbered as nodes, so that coarse grids keep the sides. */
struct system {
    int nodes, dimensions;
    HYPRE_Int lo[3], hi[3];
    int64_t count;
    double *source, *values;
    HYPRE_StructGrid grid;
    HYPRE_StructMatrix matrices[2]; /* By `constant`. */
    HYPRE_StructVector b, u;
};

static void take_box(struct system *system) {
    int rank, ranks, cuts[3] = {1, 0, 0};
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Dims_create(ranks, system->dimensions, cuts); /* Rows stay whole. */
    system->count = 1;
    for (int axis = 0; axis < system->dimensions; axis++) {
        const int place = rank % cuts[axis];
        rank /= cuts[axis];
        system->lo[axis] = 1 + (system->nodes - 2) * place / cuts[axis];
        system->hi[axis] = (system->nodes - 2) * (place + 1) / cuts[axis];
        system->count *= system->hi[axis] - system->lo[axis] + 1;
    }
    HYPRE_StructGridCreate(MPI_COMM_WORLD, system->dimensions, &system->grid);
    HYPRE_StructGridSetExtents(system->grid, system->lo, system->hi);
    HYPRE_StructGridAssemble(system->grid);
}

static int index_along(const struct system *system, int axis, int64_t point) {
    for (int before = 0; before < axis; before++)
        point /= system->hi[before] - system->lo[before] + 1;
    return system->lo[axis] + (int)(point % (system->hi[axis] - system->lo[axis] + 1));
}

/* Entry 0 is the centre; then come the lower neighbours, and the upper ones if they are stored. */
static HYPRE_StructMatrix make_matrix(struct system *system, bool constant) {
    const int dimensions = system->dimensions, count = 1 + (constant ? 2 : 1) * dimensions;
    HYPRE_Int entries[] = {0, 1, 2, 3, 4, 5, 6};
    double weights[] = {2.0 * dimensions, -1, -1, -1, -1, -1, -1};
    HYPRE_StructStencil stencil;
    HYPRE_StructStencilCreate(dimensions, count, &stencil);
    for (int entry = 0; entry < count; entry++) {
        HYPRE_Int offset[3] = {0};
        if (entry > 0)
            offset[(entry - 1) % dimensions] = entry <= dimensions ? -1 : 1;
        HYPRE_StructStencilSetElement(stencil, entry, offset);
    }
    HYPRE_StructMatrix matrix;
    HYPRE_StructMatrixCreate(MPI_COMM_WORLD, system->grid, stencil, &matrix);
    HYPRE_StructMatrixSetSymmetric(matrix, !constant);
    if (constant)
        HYPRE_StructMatrixSetConstantEntries(matrix, count, entries);
    HYPRE_StructMatrixInitialize(matrix);
    if (constant)
        HYPRE_StructMatrixSetConstantValues(matrix, count, entries, weights);
    for (int entry = 0; !constant && entry < count; entry++) {
        for (int64_t i = 0; i < system->count; i++)
            system->values[i] =
                entry && index_along(system, entry - 1, i) == 1 ? 0 : weights[entry];
        HYPRE_StructMatrixSetBoxValues(matrix, system->lo, system->hi, 1, &entries[entry],
                                       system->values);
    }
    HYPRE_StructMatrixAssemble(matrix);
    HYPRE_StructStencilDestroy(stencil);
    return matrix;
}

static HYPRE_StructVector make_vector(struct system *system) {
    HYPRE_StructVector vector;
    HYPRE_StructVectorCreate(MPI_COMM_WORLD, system->grid, &vector);
    HYPRE_StructVectorInitialize(vector);
    HYPRE_StructVectorSetBoxValues(vector, system->lo, system->hi, system->source);
    HYPRE_StructVectorAssemble(vector);
    return vector;
}

static void make_system(struct system *system) {
    for (int64_t i = 0; i < system->count; i++) {
        int64_t node = 0;
        for (int axis = system->dimensions - 1; axis >= 0; axis--)
            node = node * system->nodes + index_along(system, axis, i);
        system->source[i] = source_at(node);
    }
    system->b = make_vector(system);
    system->u = make_vector(system);
    system->matrices[false] = make_matrix(system, false);
    system->matrices[true] = make_matrix(system, true);
}

static HYPRE_StructSolver make_pfmg(const struct setting *setting, bool under_pcg) {
    HYPRE_StructSolver pfmg;
    HYPRE_StructPFMGCreate(MPI_COMM_WORLD, &pfmg);
    HYPRE_StructPFMGSetMaxIter(pfmg, under_pcg ? 1 : MOST_CYCLES);
    HYPRE_StructPFMGSetTol(pfmg, under_pcg ? 0 : TOLERANCE);
    HYPRE_StructPFMGSetZeroGuess(pfmg);
    HYPRE_StructPFMGSetRAPType(pfmg, setting->non_galerkin);
    /* PCG needs the symmetric red-black smoother; alone, the one after it converges sooner. */
    HYPRE_StructPFMGSetRelaxType(pfmg, setting->smoother +
                                           (setting->smoother == RED_BLACK && !under_pcg));
    HYPRE_StructPFMGSetNumPreRelax(pfmg, setting->sweeps);
    HYPRE_StructPFMGSetNumPostRelax(pfmg, setting->sweeps);
    HYPRE_StructPFMGSetSkipRelax(pfmg, setting->skip);
    return pfmg;
}

/* The seconds of the solve alone, the same on all ranks; infinite if it does not converge. */
static double solve(const struct system *system, const struct setting *setting, bool under_pcg,
                    HYPRE_Int *cycles) {
    HYPRE_StructMatrix matrix = system->matrices[setting->constant];
    HYPRE_StructSolver pfmg = make_pfmg(setting, under_pcg), solver = pfmg;
    if (under_pcg) {
        HYPRE_StructPCGCreate(MPI_COMM_WORLD, &solver);
        HYPRE_StructPCGSetMaxIter(solver, MOST_CYCLES);
        HYPRE_StructPCGSetTol(solver, TOLERANCE);
        HYPRE_StructPCGSetTwoNorm(solver, 1);
        HYPRE_StructPCGSetPrecond(solver, HYPRE_StructPFMGSolve, HYPRE_StructPFMGSetup, pfmg);
    }
    HYPRE_StructVectorSetConstantValues(system->u, 0);
    (under_pcg ? HYPRE_StructPCGSetup : HYPRE_StructPFMGSetup)(solver, matrix, system->b,
                                                               system->u);
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    (under_pcg ? HYPRE_StructPCGSolve : HYPRE_StructPFMGSolve)(solver, matrix, system->b,
                                                               system->u);
    double seconds = MPI_Wtime() - start;
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    (under_pcg ? HYPRE_StructPCGGetNumIterations : HYPRE_StructPFMGGetNumIterations)(solver,
                                                                                     cycles);
    if (under_pcg)
        HYPRE_StructPCGDestroy(solver);
    HYPRE_StructPFMGDestroy(pfmg);
    HYPRE_ClearAllErrors();
    return *cycles < MOST_CYCLES ? seconds : HUGE_VAL;
}

static void report_best(struct system *system, bool under_pcg) {
    const struct setting *best = settings;
    double least = HUGE_VAL, seconds[REPEATS], answer[2] = {0, 0};
    HYPRE_Int cycles;
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++) {
        const double taken = solve(system, &settings[i], under_pcg, &cycles);
        best = taken < least ? &settings[i] : best;
        least = fmin(least, taken);
    }
    for (int repeat = 0; repeat < REPEATS; repeat++)
        seconds[repeat] = solve(system, best, under_pcg, &cycles);
    HYPRE_StructVectorGetBoxValues(system->u, system->lo, system->hi, system->values);
    for (int64_t i = 0; i < system->count; i++) {
        answer[0] += system->values[i] * system->source[i];
        answer[1] += system->values[i] * system->values[i];
    }
    MPI_Allreduce(MPI_IN_PLACE, answer, 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    char note[160];
    snprintf(note, sizeof note, "%d cycles V(%d,%d), %s, %s, %s storage, skip %d", (int)cycles,
             best->sweeps, best->sweeps, best->smoother == RED_BLACK ? "red-black" : "Jacobi",
             best->non_galerkin ? "non-Galerkin" : "Galerkin",
             best->constant ? "constant" : "symmetric", best->skip);
    if (system->lo[1] == 1 && system->lo[2] <= 1)
        print_result(under_pcg ? "hypre PCG + PFMG" : "hypre PFMG", seconds, answer, note);
}

int main(int argc, char **argv) {
    struct system system = {.nodes = argc == 3 ? (int)strtol(argv[1], NULL, 10) : 0,
                            .dimensions = argc == 3 && argv[2][0] == '3' ? 3 : 2};
    if (system.nodes < 3) {
        fputs("usage: mpirun hypre NODES DIMENSIONS\n", stderr);
        return 2;
    }
    MPI_Init(&argc, &argv);
    HYPRE_Init();
    take_box(&system);
    double *const memory = calloc(2 * (size_t)system.count, sizeof(double));
    if (!memory)
        return MPI_Abort(MPI_COMM_WORLD, 1);
    system.source = memory;
    system.values = memory + system.count;
    make_system(&system);
    report_best(&system, false);
    report_best(&system, true);
    free(memory);
    HYPRE_Finalize();
    return MPI_Finalize();
}
