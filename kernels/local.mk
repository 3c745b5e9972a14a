library_sources += kernels/array.c
library_sources += kernels/backend.c
library_sources += kernels/launch.c
library_sources += kernels/matrix.c
