library_sources += src/formula/formula.c
library_sources += src/formula/syntax.c
library_sources += src/formula/tokens.c
