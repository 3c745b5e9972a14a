library_sources += src/formula/emit.c
library_sources += src/formula/events.c
library_sources += src/formula/formula.c
library_sources += src/formula/graph.c
library_sources += src/formula/parse.c
library_sources += src/formula/scope.c
library_sources += src/formula/separate.c
library_sources += src/formula/tokens.c
