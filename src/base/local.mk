library_sources += src/base/error.c
library_sources += src/base/names.c
library_sources += src/base/origin.c
library_sources += src/base/text.c
