AC_DEFUN([TG_STARPU],
[with_starpu=yes
PKG_CHECK_MODULES([STARPU], [starpu-1.4],
    [TG_TRY_LINK([StarPU], [$STARPU_CFLAGS], [$STARPU_LIBS], [@%:@include <starpu.h>], [starpu_shutdown();],
        [TG_FOUND([starpu], [$($PKG_CONFIG --modversion starpu-1.4) in $($PKG_CONFIG --variable=prefix starpu-1.4)])],
        [TG_ABSENT([starpu], [it was found but does not link (see config.log)])])],
    [TG_ABSENT([starpu], [pkg-config finds no starpu-1.4 (scripts/setup builds it, or set PKG_CONFIG_PATH)])])
AC_SUBST([PLAIN_STARPU_CFLAGS], [$STARPU_CFLAGS])
AC_SUBST([PLAIN_STARPU_LIBS], [$STARPU_LIBS])
TG_SYSTEM_INCLUDES([STARPU_CFLAGS])
TG_RUN_PATHS([STARPU_LIBS])])

# OpenBLAS is named before LAPACKE, so the loader finds LAPACK's routines in it before it reaches the liblapack
# that LAPACKE brings along, which may be the reference one.
AC_DEFUN([TG_BLAS],
[with_blas=yes
AC_ARG_VAR([BLAS_CFLAGS], [C compiler flags for cblas.h and lapacke.h])
AC_ARG_VAR([BLAS_LIBS], [linker flags for CBLAS and LAPACKE (default: OpenBLAS)])
AS_IF([test -z "$BLAS_LIBS"],
    [: "${BLAS_CFLAGS:=$($PKG_CONFIG --cflags openblas 2>/dev/null)}"
     BLAS_LIBS=$($PKG_CONFIG --libs openblas 2>/dev/null) || BLAS_LIBS=-lopenblas
     TG_TRY_LINK([a separate LAPACKE], [], [$BLAS_LIBS -llapacke], [], [], [BLAS_LIBS="$BLAS_LIBS -llapacke"])])
TG_TRY_LINK([CBLAS with LAPACKE], [$BLAS_CFLAGS], [$BLAS_LIBS -lm],
    [@%:@include <cblas.h>
     @%:@include <lapacke.h>],
    [double a = 1; cblas_dscal(1, 2, &a, 1); return LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', 1, &a, 1);],
    [TG_FOUND([blas], [$(echo $BLAS_LIBS)])],
    [TG_ABSENT([blas], [install libopenblas-dev and liblapacke-dev, or set BLAS_CFLAGS and BLAS_LIBS])])
TG_SYSTEM_INCLUDES([BLAS_CFLAGS])
TG_RUN_PATHS([BLAS_LIBS])])

# The PLAIN_ flags are for users' programs. Those of MPI leave StarPU-MPI out, unless they were given with it.
AC_DEFUN([TG_MPI],
[TG_OPTIONAL([mpi], [MPI])
AC_SUBST([PLAIN_MPI_CFLAGS], [${MPI_CFLAGS:-$($PKG_CONFIG --cflags mpi-c 2>/dev/null)}])
AC_SUBST([PLAIN_MPI_LIBS], [${MPI_LIBS:-$($PKG_CONFIG --libs mpi-c 2>/dev/null)}])
AS_IF([test "$with_mpi" = no],
    [TG_ABSENT([mpi], [switched off])],
    [PKG_CHECK_MODULES([MPI], [starpumpi-1.4 mpi-c],
        [TG_TRY_LINK([StarPU-MPI], [$MPI_CFLAGS $STARPU_CFLAGS], [$MPI_LIBS], [@%:@include <starpu_mpi.h>],
            [starpu_mpi_shutdown(); MPI_Finalize();],
            [TG_FOUND([mpi], [yes])],
            [TG_ABSENT([mpi], [MPI and StarPU-MPI do not link (see config.log)])])],
        [TG_ABSENT([mpi], [pkg-config lacks mpi-c or starpumpi-1.4 (or set MPI_CFLAGS and MPI_LIBS)])])])
AS_IF([test $tg_have_mpi = yes],
    [AC_DEFINE([HAVE_MPI], [1], [MPI and StarPU-MPI are present.])
     PLAIN_STARPU_LIBS="$($PKG_CONFIG --libs starpumpi-1.4 2>/dev/null || echo $PLAIN_STARPU_LIBS)"],
    [MPI_CFLAGS= MPI_LIBS=])
TG_SYSTEM_INCLUDES([MPI_CFLAGS])
TG_RUN_PATHS([MPI_LIBS])
AM_CONDITIONAL([HAVE_MPI], [test $tg_have_mpi = yes])])

AC_DEFUN([TG_SCALAPACK],
[TG_OPTIONAL([scalapack], [ScaLAPACK, and so libtegula-scalapack and the benchmark on a grid])
AC_ARG_VAR([SCALAPACK_LIBS], [linker flags for ScaLAPACK (default: -lscalapack-openmpi)])
: "${SCALAPACK_LIBS:=-lscalapack-openmpi}"
AS_IF([test "$with_scalapack" = no], [TG_ABSENT([scalapack], [switched off])],
      [test $tg_have_mpi = no], [TG_ABSENT([scalapack], [it needs MPI])],
      [TG_TRY_LINK([ScaLAPACK], [], [$SCALAPACK_LIBS], [void pdpotrf_(void);], [pdpotrf_();],
          [TG_FOUND([scalapack], [$SCALAPACK_LIBS])],
          [TG_ABSENT([scalapack], [it was not found (set SCALAPACK_LIBS)])])])
AS_IF([test $tg_have_scalapack = yes], [AC_DEFINE([HAVE_SCALAPACK], [1], [ScaLAPACK is present.])], [SCALAPACK_LIBS=])
TG_RUN_PATHS([SCALAPACK_LIBS])
AM_CONDITIONAL([HAVE_SCALAPACK], [test $tg_have_scalapack = yes])])

# --disable-openmp leaves it out.
AC_DEFUN([TG_OPENMP],
[AC_OPENMP
TG_TRY_LINK([OpenMP 5], [$OPENMP_CFLAGS], [], [@%:@include <omp.h>], [omp_pause_resource_all(omp_pause_soft);],
    [TG_FOUND([openmp], [yes])],
    [TG_ABSENT([openmp], [it is switched off or older than 5.0, so there is no table of sparse matrices])
     OPENMP_CFLAGS=])
AM_CONDITIONAL([HAVE_OPENMP], [test $tg_have_openmp = yes])])

AC_DEFUN([TG_CHECK],
[TG_OPTIONAL([check], [Check and the tests])
AC_ARG_VAR([SUITES], [the suites that 'make check' runs (default: all)])
AS_IF([test "$with_check" = no],
    [TG_ABSENT([check], [switched off])],
    [PKG_CHECK_MODULES([CHECK], [check],
        [TG_FOUND([check], [$($PKG_CONFIG --modversion check)])],
        [TG_ABSENT([check], [pkg-config finds no check, so the tests are not built])])])
TG_SYSTEM_INCLUDES([CHECK_CFLAGS])
AM_CONDITIONAL([HAVE_CHECK], [test $tg_have_check = yes])])
