# One Makefile for the whole tree. Each directory's local.mk adds its files to the lists below.

ACLOCAL_AMFLAGS = -I m4

# The C files of the library, and its CUDA files.
library_sources =
cuda_sources =

# The headers under kernels/operations that define operations.
operations =

# Tests that run once for each back end, and those that run once: on the host or on a GPU. A C test
# is named by its program, and built from the .c file of that name.
c_tests =
c_host_tests =
python_tests =
python_host_tests =
python_gpu_tests =

examplesdir = $(docdir)/examples
completiondir = $(datadir)/bash-completion/completions

check_PROGRAMS =
check_LTLIBRARIES =
noinst_PROGRAMS =
dist_completion_DATA =
dist_doc_DATA =
dist_examples_DATA =
dist_man_MANS =
man_MANS =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = bootstrap build-aux/nvcc-libtool src/libpoisson.map pyproject.toml

# Contraction is off in both compilers, so that every back end gives the same bits.
project_cppflags = -include config.h -I$(srcdir)/src -I$(srcdir)/src/include -I$(srcdir)/kernels \
	-I$(srcdir)/tests
library_cflags = $(LIBCONFIG_CFLAGS) $(ZLIB_CFLAGS) $(JANSSON_CFLAGS) \
	$(HDF5_CFLAGS) $(PNG_CFLAGS) $(TIFF_CFLAGS) $(CAIRO_CFLAGS) $(FFTW_CFLAGS) \
	$(MPI_CFLAGS) $(CMOCKA_CFLAGS) $(CUDA_CFLAGS)
AM_CPPFLAGS = $(project_cppflags) $(patsubst -I%,-isystem %,$(library_cflags))
AM_CFLAGS = -std=c11 -ffp-contract=off -fno-math-errno -fno-semantic-interposition \
	$(OPENMP_CFLAGS) -Wall -Wextra
AM_NVCCFLAGS = -std=c++17 -fmad=false -Xfatbin=-compress-all \
	-Xcompiler=-ffp-contract=off,-Wall,-Wextra,-Wno-missing-field-initializers
if WERROR
AM_CFLAGS += -Werror
AM_NVCCFLAGS += -Werror=all-warnings -Xcompiler=-Werror
endif

# The objects are compiled once, for libpoisson and for the tests' copy that hides no symbol.
noinst_LTLIBRARIES = libinternal.la
libinternal_la_SOURCES = $(library_sources)
libinternal_la_LIBADD = $(LIBCONFIG_LIBS) $(ZLIB_LIBS) $(JANSSON_LIBS) \
	$(HDF5_LIBS) $(PNG_LIBS) $(TIFF_LIBS) $(CAIRO_LIBS) $(FFTW_LIBS) $(MPI_LIBS) $(CUDA_LIBS)
libinternal_la_LIBADD += $(operations:.h=.cpu.lo) $(wavefront_loops)
if HAVE_CUDA
libinternal_la_SOURCES += $(cuda_sources)
libinternal_la_LIBADD += $(operations:.h=.cuda.lo)
endif

lib_LTLIBRARIES = libpoisson.la
libpoisson_la_SOURCES =
libpoisson_la_LIBADD = libinternal.la
libpoisson_la_LDFLAGS = -version-info 2:0:1 -Wl,--version-script=$(srcdir)/src/libpoisson.map
EXTRA_libpoisson_la_DEPENDENCIES = src/libpoisson.map

include_HEADERS = src/include/poisson.h src/include/poisson_strategy.h src/include/poisson_update.h
include_HEADERS += src/include/poisson_strategy.cuh
pkgconfig_DATA = poisson.pc

# libtool gives the command no run path for a directory that the loader's cache covers.
install-exec-hook:
	if test -z '$(DESTDIR)' && test -w /etc/ld.so.cache && \
		grep -qsx '$(libdir)' /etc/ld.so.conf /etc/ld.so.conf.d/*; then /sbin/ldconfig; fi

# For a plugin that is built but not installed: DIRECTORY/.libs/NAME.so.
plugin_ldflags = -module -avoid-version -shared -rpath $(abs_builddir)

SUFFIXES = .cu
nvcc_verbose = $(nvcc_verbose_@AM_V@)
nvcc_verbose_ = $(nvcc_verbose_@AM_DEFAULT_V@)
nvcc_verbose_0 = @echo "  NVCC    " $@;
nvcc_arguments = -I. $(project_cppflags) $(CPPFLAGS) $(AM_NVCCFLAGS) $(CUDA_ARCH_FLAGS) \
	$(NVCCFLAGS) -MD -MP -MT $@ -MF $@.d -c $< -o $@
nvcc_libtool = $(LIBTOOL) $(AM_V_lt) --tag=CC --mode=compile $(srcdir)/build-aux/nvcc-libtool $(NVCC)

.cu.lo:
	$(nvcc_verbose)$(MKDIR_P) $(@D) && $(nvcc_libtool) $(nvcc_arguments)

.cu.o:
	$(nvcc_verbose)$(MKDIR_P) $(@D) && $(NVCC) $(nvcc_arguments)

# Each header of operations is compiled once for each back end.
this_header = -DOPERATIONS='"operations/$*.h"'
kernels/operations/%.cpu.lo: kernels/cpu/operations.c kernels/operations/%.h
	$(AM_V_CC)$(MKDIR_P) $(@D) && $(LTCOMPILE) $(this_header) -MD -MP -MT $@ -MF $@.d -c $< -o $@
kernels/operations/%.cuda.lo: kernels/cuda/operations.cu kernels/operations/%.h
	$(nvcc_verbose)$(MKDIR_P) $(@D) && $(nvcc_libtool) $(this_header) $(nvcc_arguments)
CLEANFILES += kernels/operations/*.lo kernels/operations/*.o kernels/operations/.libs/*.o

# $(call below,DIRECTORIES,PATTERNS): the matching files, up to three levels down.
below = $(wildcard $(foreach level,/ /*/ /*/*/ /*/*/*/,$(foreach p,$(2),$(addsuffix $(level)$(p),$(1)))))

# Automake tracks the headers of its own rules; these files do so for the rules above.
dependency_files = $(call below,kernels examples tests,*.lo.d *.o.d)
-include $(dependency_files)
CLEANFILES += $(dependency_files)

# Headers, scripts and the tests' data are distributed without being listed.
EXTRA_DIST += $(call below,$(addprefix $(srcdir)/,config doc examples kernels src tests), \
	*.h *.cuh *.c *.cu *.f90 *.py *.sh *.cfg *.md *.txt *.csv *.png *.npy)

# `make tidy` lints every C file, and `make src/base/error.c.tidy` one.
CLANG_TIDY = clang-tidy
# $(call sources,PATTERNS): the matching source files, named from the top of the tree.
sources = $(patsubst $(srcdir)/%,%,$(call below,$(addprefix $(srcdir)/,examples kernels src tests),$(1)))
tidy_flags = -I. $(AM_CPPFLAGS) -std=c11 $(OPENMP_CFLAGS) -isystem /usr/include/hypre
tidy: $(addsuffix .tidy,$(filter-out kernels/cpu/operations.c,$(call sources,*.c)) $(operations))
%.c.tidy: %.c $(BUILT_SOURCES)
	$(AM_V_GEN)$(CLANG_TIDY) --quiet $< -- $(tidy_flags)
kernels/operations/%.h.tidy: kernels/cpu/operations.c
	$(AM_V_GEN)$(CLANG_TIDY) --quiet $< -- $(tidy_flags) $(this_header)

# `make tidy` also checks that each C header compiles on its own, and `make headers` only that.
tidy: headers
headers: $(addsuffix .alone,$(call sources,*.h))
%.h.alone: %.h $(BUILT_SOURCES)
	$(AM_V_GEN)$(COMPILE) -fsyntax-only -include $< -x c /dev/null
.PHONY: headers
.PHONY: tidy

# For scripts: `make -s print-prefix`.
print-%:
	@echo $($*)

include $(srcdir)/config/local.mk
include $(srcdir)/doc/local.mk
include $(srcdir)/examples/local.mk
include $(srcdir)/kernels/local.mk
include $(srcdir)/src/local.mk
include $(srcdir)/tests/local.mk
