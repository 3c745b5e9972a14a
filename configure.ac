AC_PREREQ([2.69])
AC_INIT([poisson], [2.0.0])
AC_CONFIG_SRCDIR([src/include/poisson.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.15 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

# The kernels rely on the vectoriser, which -O2 does not run in full.
: "${CFLAGS=-O3 -g}"
AC_PROG_CC
POISSON_FORTRAN
AM_PROG_AR
LT_INIT([disable-static])
AS_IF([test "$enable_shared" = no],
      [AC_MSG_ERROR([plugins and the Python package need the shared library; drop --disable-shared])])
AC_DEFINE([_GNU_SOURCE], [1], [Declare the POSIX and GNU functions under -std=c11.])

AC_OPENMP
AS_IF([test "$ac_cv_prog_c_openmp" = unsupported],
      [AC_MSG_ERROR([$CC has no OpenMP; use GCC, or install libomp for Clang])])
AC_SEARCH_LIBS([fma], [m])
AC_SEARCH_LIBS([dlopen], [dl])
AC_SEARCH_LIBS([pthread_create], [pthread])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AM_CONDITIONAL([WERROR], [test "$enable_werror" = yes])

m4_ifndef([PKG_PROG_PKG_CONFIG], [m4_fatal([install pkg-config, then run autoreconf again])])
PKG_PROG_PKG_CONFIG
PKG_INSTALLDIR
POISSON_REQUIRE([LIBCONFIG], [libconfig], [libconfig-dev])
POISSON_REQUIRE([ZLIB], [zlib], [zlib1g-dev])
POISSON_REQUIRE([JANSSON], [jansson], [libjansson-dev])
POISSON_OPTIONAL([hdf5], [HDF5], [hdf5-serial hdf5], [.h5 files and checkpoints])
POISSON_OPTIONAL([png], [PNG], [libpng], [.png pictures])
POISSON_OPTIONAL([tiff], [TIFF], ["libtiff-4 >= 4.5"], [.tif images])
POISSON_OPTIONAL([cairo], [CAIRO], [cairo], [axes and labels in pictures])
POISSON_FFTW
POISSON_LAPACK
POISSON_MPI
POISSON_CUDA
POISSON_PYTHON

PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])

# So that programs find the library under any prefix, without LD_LIBRARY_PATH.
AS_IF([test "$prefix" != /usr], [pc_rpath='-Wl,-rpath,${libdir}'])
AC_SUBST([pc_rpath])

AC_CONFIG_FILES([Makefile poisson.pc src/fortran/poisson-fortran.pc])
AC_OUTPUT

cat <<SUMMARY

$PACKAGE_STRING
  prefix     $prefix
  compiler   $CC $CFLAGS
  CUDA       $cuda_summary
  MPI        $have_mpi
  HDF5       $have_hdf5
  libpng     $have_png
  libtiff    $have_tiff
  Cairo      $have_cairo
  FFTW       $have_fftw
  LAPACK     $LAPACK_LIBRARY, loaded when it is needed
  Fortran    $fortran_summary
  Python     $python_summary
  tests      cmocka $have_cmocka, pytest $have_pytest

SUMMARY
