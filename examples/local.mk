# Example programs and plugins.

dist_examples_DATA += examples/solve.c examples/projection.cu
check_PROGRAMS += examples/solve
examples_solve_LDADD = libpoisson.la
if HAVE_CUDA
check_PROGRAMS += examples/projection
examples_projection_SOURCES = examples/projection.cu
examples_projection_LDADD = libpoisson.la $(CUDA_LIBS)
endif
