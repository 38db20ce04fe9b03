# Must come before LT_INIT, which would also count the folders of ld.so.conf. The loader finds a new library in those,
# such as /usr/local/lib, only once ldconfig has run, so they need run paths like any other.
AC_DEFUN([TG_LOADER_FOLDERS],
[tg_multiarch=$($CC -print-multiarch 2>/dev/null)
LOADER_FOLDERS="/lib /usr/lib /lib64 /usr/lib64${tg_multiarch:+ /lib/$tg_multiarch /usr/lib/$tg_multiarch}"
: "${lt_cv_sys_lib_dlsearch_path_spec=$LOADER_FOLDERS}"
AC_SUBST([LOADER_FOLDERS])])

# The StarPU of scripts/build-starpu, known by its fingerprint, lies in the checkout and so is installed with Tegula.
AC_DEFUN([TG_OWN_STARPU],
[OWN_STARPU=$($PKG_CONFIG --variable=prefix starpu-1.4 2>/dev/null)
AS_IF([test -n "$OWN_STARPU" && test -f "$OWN_STARPU/fingerprint"],
      [tg_starpu_summary="$tg_starpu_summary, to be installed with Tegula"],
      [OWN_STARPU=])
AC_SUBST([OWN_STARPU])
AM_CONDITIONAL([HAVE_OWN_STARPU], [test -n "$OWN_STARPU"])])
