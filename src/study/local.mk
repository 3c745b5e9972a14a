library_sources += src/study/explicit.c
library_sources += src/study/implicit.c
library_sources += src/study/moving.c
library_sources += src/study/schedule.c
library_sources += src/study/steady.c
library_sources += src/study/stepping.c
library_sources += src/study/studies.c
library_sources += src/study/study.c
