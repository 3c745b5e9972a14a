# POISSON_FORTRAN
# Sets FC and fortran_summary. It must come before LT_INIT, so that libtool can link Fortran.
AC_DEFUN([POISSON_FORTRAN], [
AC_ARG_WITH([fortran],
    [AS_HELP_STRING([--without-fortran], [build without the Fortran module (default: with, if there is a compiler)])])
AC_REQUIRE([AC_PROG_FC])
fortran_summary=no
AS_IF([test "$with_fortran" != no && test -n "$FC"], [
    AC_LANG_PUSH([Fortran])
    AC_MSG_CHECKING([whether $FC knows enough of Fortran 2018])
    AC_LINK_IFELSE([[
      subroutine s(a, text) bind(c)
      use iso_c_binding
      real(c_double), pointer, intent(in) :: a(:)
      character(kind=c_char, len=*) :: text
      error stop text
      end
      end]], [fortran_summary="$FC $FCFLAGS"])
    AC_MSG_RESULT([$fortran_summary])
    AC_LANG_POP([Fortran])
])
AS_IF([test "$fortran_summary" = no && test "${with_fortran-no}" != no],
      [AC_MSG_ERROR([--with-fortran was given, but no compiler serves; install gfortran 12 or later, or set FC])])
AM_CONDITIONAL([HAVE_FORTRAN], [test "$fortran_summary" != no])
])
