library_sources += src/base/error.c
