/* Running on the ranks of an MPI communicator. <poisson_ranks.h> gives the rules. */
#ifndef POISSON_MPI_H
#define POISSON_MPI_H

#include <mpi.h>

#include "poisson_ranks.h"

/** Shares the simulation among the ranks of `communicator`, all of which make this call. The
 * library talks on a private copy, and only from the calling thread. */
static inline poisson_code poisson_use_communicator(poisson_simulation *simulation,
                                                    MPI_Comm communicator) {
    return poisson_use_fortran_communicator(simulation, (int)MPI_Comm_c2f(communicator));
}

#endif
