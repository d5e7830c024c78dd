AC_INIT([user], [1])
AC_PROG_CC
AC_PROG_CPP
dnl These two leak, and the next declare functions with false prototypes.
AC_FUNC_MALLOC
AC_FUNC_REALLOC
AC_CHECK_FUNCS([malloc free memcpy printf strlcpy cfree])
AC_CHECK_SIZEOF([long])
AC_OUTPUT
