/* hypre's BoomerAMG under PCG on the pores of an image, set-up included, with each of several
 * settings. The pores are held at 1 before the first slice along x, and at 0 after the last.
 * usage: mpirun boomeramg FILE NX NY NZ, where the file has a byte for each voxel, 1 in a pore. */
#include <HYPRE.h>
#include <HYPRE_parcsr_ls.h>
#include <math.h>
#include <mpi.h>

#include "problem.h"

static const double TOLERANCE = 1e-8;
enum { MOST_CYCLES = 200 };

static const struct amg_setting {
    int aggressive_levels;
    double threshold;
} settings[] = {{0, 0.25}, {0, 0.5}, {1, 0.25}, {2, 0.25}}; /* The first is hypre's default. */

struct pores {
    int size[3];
    HYPRE_BigInt *row;       /* For each voxel; -1 in the solid. */
    HYPRE_BigInt first, end; /* This rank's rows. */
    HYPRE_ParCSRMatrix matrix;
    HYPRE_ParVector b, u;
};

static void add_row(const struct pores *pores, int64_t voxel, HYPRE_IJMatrix matrix,
                    HYPRE_IJVector b) {
    HYPRE_BigInt columns[7] = {pores->row[voxel]};
    double entries[7] = {0}, source = 0;
    HYPRE_Int count = 1;
    int64_t stride = 1;
    for (int axis = 0; axis < 3; stride *= pores->size[axis++])
        for (int by = -1; by <= 1; by += 2) {
            const int64_t index = voxel / stride % pores->size[axis] + by;
            if (index < 0 || index == pores->size[axis]) {
                entries[0] += axis == 0 ? 2 : 0;
                source += axis == 0 && by < 0 ? 2 : 0;
            } else if (pores->row[voxel + by * stride] >= 0) {
                entries[0] += 1;
                columns[count] = pores->row[voxel + by * stride];
                entries[count++] = -1;
            }
        }
    HYPRE_IJMatrixSetValues(matrix, 1, &count, columns, columns, entries);
    HYPRE_IJVectorSetValues(b, 1, columns, &source);
}

static void make_system(struct pores *pores, int64_t voxels) {
    const HYPRE_BigInt first = pores->first, last = pores->end - 1;
    HYPRE_IJMatrix matrix;
    HYPRE_IJVector vectors[2];
    HYPRE_IJMatrixCreate(MPI_COMM_WORLD, first, last, first, last, &matrix);
    HYPRE_IJMatrixSetObjectType(matrix, HYPRE_PARCSR);
    HYPRE_IJMatrixInitialize(matrix);
    for (int i = 0; i < 2; i++) {
        HYPRE_IJVectorCreate(MPI_COMM_WORLD, first, last, &vectors[i]);
        HYPRE_IJVectorSetObjectType(vectors[i], HYPRE_PARCSR);
        HYPRE_IJVectorInitialize(vectors[i]);
    }
    for (int64_t voxel = 0; voxel < voxels; voxel++)
        if (pores->row[voxel] >= first && pores->row[voxel] <= last)
            add_row(pores, voxel, matrix, vectors[0]);
    HYPRE_IJMatrixAssemble(matrix);
    HYPRE_IJMatrixGetObject(matrix, (void **)&pores->matrix);
    for (int i = 0; i < 2; i++) {
        HYPRE_IJVectorAssemble(vectors[i]);
        HYPRE_IJVectorGetObject(vectors[i], (void **)(i ? &pores->u : &pores->b));
    }
}

/* The seconds of set-up and solve, the same on all ranks; infinite if it does not converge. */
static double solve(const struct pores *pores, const struct amg_setting *setting,
                    HYPRE_Int *cycles) {
    HYPRE_Solver amg, pcg;
    HYPRE_BoomerAMGCreate(&amg);
    HYPRE_BoomerAMGSetMaxIter(amg, 1);
    HYPRE_BoomerAMGSetTol(amg, 0);
    HYPRE_BoomerAMGSetAggNumLevels(amg, setting->aggressive_levels);
    HYPRE_BoomerAMGSetStrongThreshold(amg, setting->threshold);
    HYPRE_ParCSRPCGCreate(MPI_COMM_WORLD, &pcg);
    HYPRE_ParCSRPCGSetMaxIter(pcg, MOST_CYCLES);
    HYPRE_ParCSRPCGSetTol(pcg, TOLERANCE);
    HYPRE_ParCSRPCGSetTwoNorm(pcg, 1);
    HYPRE_ParCSRPCGSetPrecond(pcg, HYPRE_BoomerAMGSolve, HYPRE_BoomerAMGSetup, amg);
    HYPRE_ParVectorSetConstantValues(pores->u, 0);
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    HYPRE_ParCSRPCGSetup(pcg, pores->matrix, pores->b, pores->u);
    HYPRE_ParCSRPCGSolve(pcg, pores->matrix, pores->b, pores->u);
    double seconds = MPI_Wtime() - start;
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    HYPRE_ParCSRPCGGetNumIterations(pcg, cycles);
    HYPRE_ParCSRPCGDestroy(pcg);
    HYPRE_BoomerAMGDestroy(amg);
    HYPRE_ClearAllErrors();
    return *cycles < MOST_CYCLES ? seconds : HUGE_VAL;
}

static void report(const struct pores *pores, const struct amg_setting *setting) {
    double seconds[REPEATS], answer[2];
    HYPRE_Int cycles;
    for (int repeat = 0; repeat < REPEATS; repeat++)
        seconds[repeat] = solve(pores, setting, &cycles);
    HYPRE_ParVectorInnerProd(pores->u, pores->b, &answer[0]);
    HYPRE_ParVectorInnerProd(pores->u, pores->u, &answer[1]);
    char note[96];
    snprintf(note, sizeof note, "%d cycles, %d aggressive levels, threshold %g", (int)cycles,
             setting->aggressive_levels, setting->threshold);
    if (pores->first == 0)
        print_result("hypre PCG + BoomerAMG", seconds, answer, note);
}

/* Numbers the pores, and gives each rank an even run of them. */
static void read_pores(struct pores *pores, FILE *file, int64_t voxels) {
    int rank, ranks;
    int64_t count = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (int64_t voxel = 0; voxel < voxels; voxel++)
        pores->row[voxel] = getc(file) == 1 ? (HYPRE_BigInt)count++ : -1;
    pores->first = (HYPRE_BigInt)(count * rank / ranks);
    pores->end = (HYPRE_BigInt)(count * (rank + 1) / ranks);
}

int main(int argc, char **argv) {
    struct pores pores = {0};
    int64_t voxels = 1;
    FILE *file = argc == 5 ? fopen(argv[1], "rb") : NULL;
    if (!file) {
        fputs("usage: mpirun boomeramg FILE NX NY NZ\n", stderr);
        return 2;
    }
    for (int axis = 0; axis < 3; axis++) {
        pores.size[axis] = (int)strtol(argv[2 + axis], NULL, 10);
        voxels *= pores.size[axis];
    }
    MPI_Init(&argc, &argv);
    HYPRE_Init();
    pores.row = calloc((size_t)voxels, sizeof *pores.row);
    if (pores.row)
        read_pores(&pores, file, voxels);
    fclose(file);
    if (!pores.row)
        return MPI_Abort(MPI_COMM_WORLD, 1);
    make_system(&pores, voxels);
    free(pores.row);
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++)
        report(&pores, &settings[i]);
    HYPRE_Finalize();
    return MPI_Finalize();
}
