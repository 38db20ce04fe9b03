# TG_OPTIONAL(name, description)
# Adds --with-name and --without-name. $with_name is yes, no or auto.
AC_DEFUN([TG_OPTIONAL],
[AC_ARG_WITH([$1], [AS_HELP_STRING([--without-$1], [build without $2 (default: use it if found)])],
             [], [with_$1=auto])
AS_CASE([$with_$1], [yes|no|auto], [], [AC_MSG_ERROR([--with-$1 takes yes, no or auto, not '$with_$1'])])])

# TG_FOUND(name, details)
AC_DEFUN([TG_FOUND], [tg_have_$1=yes tg_$1_summary="$2"])

# TG_ABSENT(name, reason)
# configure goes on to its summary, and fails there if $with_name is yes.
AC_DEFUN([TG_ABSENT],
[tg_have_$1=no
AS_IF([test "$with_$1" = yes],
      [tg_$1_summary="MISSING: $2" tg_missing="${tg_missing:+$tg_missing, }$1"],
      [tg_$1_summary="no: $2"])])

# TG_TRY_LINK(what, cflags, libs, headers, body, if-it-links, if-not)
AC_DEFUN([TG_TRY_LINK],
[AC_MSG_CHECKING([whether $1 can be linked])
tg_saved_cppflags=$CPPFLAGS tg_saved_libs=$LIBS
CPPFLAGS="$2 $CPPFLAGS" LIBS="$3 $LIBS"
AC_LINK_IFELSE([AC_LANG_PROGRAM([$4], [$5])], [tg_links=yes], [tg_links=no])
CPPFLAGS=$tg_saved_cppflags LIBS=$tg_saved_libs
AC_MSG_RESULT([$tg_links])
AS_IF([test $tg_links = yes], [$6], [$7])])

# TG_SYSTEM_INCLUDES(variable)
# Turns -I into -isystem, so that other projects' headers raise no warnings. /usr/include is dropped, since moving
# it forward breaks the C++ headers.
AC_DEFUN([TG_SYSTEM_INCLUDES],
[tg_flags=
for tg_flag in $$1; do
    AS_CASE([$tg_flag],
            [-I/usr/include|-I/usr/include/], [],
            [-I?*], [tg_flags="$tg_flags -isystem ${tg_flag@%:@-I}"],
            [tg_flags="$tg_flags $tg_flag"])
done
$1=$tg_flags])

# TG_RUN_PATHS(variable)
# Adds libtool's -R for each -L, so that programs run without LD_LIBRARY_PATH.
AC_DEFUN([TG_RUN_PATHS],
[for tg_flag in $$1; do
    AS_CASE([$tg_flag], [-L/usr/lib*|-L/lib*|-L*/stubs], [], [-L/*], [$1="$$1 -R${tg_flag@%:@-L}"])
done])
