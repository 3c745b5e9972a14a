library_sources += src/methods/cruise.c
library_sources += src/methods/forecast.c
library_sources += src/methods/gauge.c
library_sources += src/methods/jacobi.c
library_sources += src/methods/method.c
library_sources += src/methods/stall.c
