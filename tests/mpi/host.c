/* An MPI program whose last rank runs a shell command, and ends with that command's failure. */
#include <mpi.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    int rank = 0, ranks = 1;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const int status = rank == ranks - 1 ? system(argv[1]) : 0;
    MPI_Finalize();
    return status != 0;
}
