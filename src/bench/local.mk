library_sources += src/bench/bench.c
library_sources += src/bench/drawing.c
library_sources += src/bench/solves.c
library_sources += src/bench/sweeps.c
library_sources += src/bench/timing.c
library_sources += src/bench/triads.c
library_sources += src/bench/variants.c
include_HEADERS += src/include/poisson_bench.h
