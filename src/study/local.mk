library_sources += src/study/explicit.c
library_sources += src/study/implicit.c
library_sources += src/study/schedule.c
library_sources += src/study/stepper.c
