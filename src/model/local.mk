library_sources += src/model/model.c
