AC_DEFUN([TG_WARNINGS],
[AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])], [], [enable_werror=no])
WARNING_CFLAGS="-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes \
-Wold-style-definition -Wformat=2 -Wundef -Wvla -Wwrite-strings -Wpointer-arith"
WARNING_NVCCFLAGS="--compiler-options=-Wall,-Wextra,-Wshadow"
AS_IF([test "$enable_werror" = yes],
      [WARNING_CFLAGS="$WARNING_CFLAGS -Werror"
       WARNING_NVCCFLAGS="$WARNING_NVCCFLAGS,-Werror --Werror=all-warnings"])
AC_SUBST([WARNING_CFLAGS])
AC_SUBST([WARNING_NVCCFLAGS])])
