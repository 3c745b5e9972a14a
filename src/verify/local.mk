library_sources += src/verify/conformance.c
library_sources += src/verify/fixture.c
library_sources += src/verify/reference.c
library_sources += src/verify/trial.c
