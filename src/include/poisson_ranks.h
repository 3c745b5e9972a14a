/* Running on several MPI ranks, for programs that do not use MPI themselves.
 *
 * This header needs no <mpi.h>, and its functions are there in every build. Programs that have
 * their own communicator use <poisson_mpi.h>.
 *
 * Once a simulation has ranks, all of them make the same calls on it, in the same order and with
 * the same settings, and destroy it before MPI ends. A run refuses settings that differ, other than
 * `kernel.device`, `kernel.threads` and the values in arrays. Each rank holds one slab of the grid,
 * which poisson_get_grid() describes. Reports, and failures of set-up and of runs, are the same on
 * all.
 */
#ifndef POISSON_RANKS_H
#define POISSON_RANKS_H

#include "poisson.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Starts MPI if a launcher such as mpirun or srun started this process as one of several. Gives
 * this process's rank and their number: 0 and 1 without a launcher, or if an MPI program started
 * it. It fails, with the launcher's figures, if this build has no MPI or not the launcher's. If
 * Open MPI has bound the process to one core unasked, the calling thread gets the launcher's cores
 * back. */
poisson_code poisson_ranks_start(int *rank, int *count);

/** Makes a failure on some ranks known to all. Every rank calls it, and gets the code of the lowest
 * rank that failed; `message`, which holds `size` bytes, then has that rank's text. */
poisson_code poisson_ranks_agree(poisson_code code, char *message, size_t size);

/** Ends MPI, if it runs. Every rank calls it, last. */
void poisson_ranks_finish(void);

/** Shares the simulation among all ranks of the job. Without MPI running it changes nothing. */
poisson_code poisson_use_all_ranks(poisson_simulation *simulation);

/** Shares it among the ranks of a communicator, given by its Fortran handle: what `MPI_Comm_c2f`
 * or mpi4py's `py2f` returns. The library talks on a private copy. */
poisson_code poisson_use_fortran_communicator(poisson_simulation *simulation, int handle);

#ifdef __cplusplus
}
#endif

#endif
