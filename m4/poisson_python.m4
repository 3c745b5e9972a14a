# POISSON_PYTHON
# Sets PYTHON, pythondir and python_summary. The first python3 on PATH need not be the one that the
# system's NumPy serves, so the candidates are asked what they can import.
AC_DEFUN([POISSON_PYTHON], [
for modules in "numpy, scipy, h5py, PIL, pytest, vtkmodules" "numpy, pytest" numpy; do
    for candidate in /usr/bin/python3 python3; do
        AS_IF([test -z "$PYTHON" && $candidate -c "import $modules" 2>/dev/null],
              [PYTHON=$(command -v $candidate)])
    done
done
AM_PATH_PYTHON([3.9], [python_summary=$PYTHON], [PYTHON=: python_summary=no])
# Debian's Python searches dist-packages, where automake would install into site-packages.
AS_IF([test "$PYTHON" != :], [
    searched=$($PYTHON -c 'import site, sys
prefix = sys.argv[[1]].rstrip("/")
for path in site.getsitepackages() + [[site.getusersitepackages()]]:
    if path.startswith(prefix + "/lib"):
        print(path[[len(prefix):]])
        break' "$(test "$prefix" = NONE && echo "$ac_default_prefix" || echo "$prefix")")
    AS_IF([test -n "$searched"], [pythondir='${prefix}'$searched])
])
AM_CONDITIONAL([HAVE_PYTHON], [test "$PYTHON" != :])
AS_IF([test "$PYTHON" != : && $PYTHON -c "import numpy, pytest" 2>/dev/null],
      [have_pytest=yes], [have_pytest=no])
AC_SUBST([have_pytest])
])
