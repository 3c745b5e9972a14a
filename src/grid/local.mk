library_sources += src/grid/halo.c
library_sources += src/grid/level.c
library_sources += src/grid/partition.c
