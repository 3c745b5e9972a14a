python_tests += tests/mpi/test_ranks.py

if HAVE_MPI
check_PROGRAMS += tests/mpi/same_as_one_rank
tests_mpi_same_as_one_rank_LDADD = $(LDADD) $(MPI_LIBS)
endif
