# bin_PROGRAMS = poisson
# poisson_SOURCES = src/cli/main.c
# poisson_LDADD = libpoisson.la
