library_sources += src/parallel/launcher.c
include_HEADERS += src/include/poisson_ranks.h

if HAVE_MPI
library_sources += src/parallel/mpi.c
include_HEADERS += src/include/poisson_mpi.h
else
library_sources += src/parallel/no_mpi.c
endif
