# Every report ends the program. Division by zero stays allowed, since IEEE arithmetic defines it.
AC_DEFUN([TG_SANITIZERS],
[AC_ARG_ENABLE([sanitizers],
               [AS_HELP_STRING([--enable-sanitizers], [build with AddressSanitizer and UndefinedBehaviorSanitizer])],
               [], [enable_sanitizers=no])
AS_CASE([$enable_sanitizers],
        [no], [SANITIZER_CFLAGS=],
        [yes], [SANITIZER_CFLAGS="-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all \
-fno-omit-frame-pointer"
                TG_TRY_LINK([the sanitizers], [], [$SANITIZER_CFLAGS], [], [], [],
                            [enable_sanitizers="MISSING: $CC cannot link their libraries"
                             tg_missing="${tg_missing:+$tg_missing, }sanitizers"])],
        [AC_MSG_ERROR([--enable-sanitizers takes yes or no, not '$enable_sanitizers'])])
AC_SUBST([SANITIZER_CFLAGS])])
