AC_PREREQ([2.69])
AC_INIT([Tegula],
        m4_esyscmd_s([awk '/define TG_VERSION_/ { printf "%s%s", dot, $3; dot = "." }' include/tegula.h]),
        [], [tegula])
AC_CONFIG_SRCDIR([include/tegula.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects no-define -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_DEFINE([_GNU_SOURCE], [1], [Declare the POSIX and GNU functions.])
TG_LOADER_FOLDERS
LT_INIT([disable-static])
PKG_PROG_PKG_CONFIG

TG_WARNINGS
TG_STARPU
TG_OWN_STARPU
TG_BLAS
TG_CUDA
TG_MPI
TG_NCCL
TG_NVTX
TG_SCALAPACK
TG_OPENMP
TG_CHECK
TG_SANITIZERS

AC_CONFIG_FILES([Makefile])
AS_IF([test -z "$tg_missing"], [AC_OUTPUT],
      [test "$prefix" = NONE], [prefix=$ac_default_prefix])

cat <<SUMMARY | tee summary.txt

Tegula $PACKAGE_VERSION
  StarPU              $tg_starpu_summary
  CBLAS and LAPACKE   $tg_blas_summary
  CUDA                $tg_cuda_summary
  MPI                 $tg_mpi_summary
  NCCL                $tg_nccl_summary
  NVTX                $tg_nvtx_summary
  ScaLAPACK           $tg_scalapack_summary
  OpenMP (bench)      $tg_openmp_summary
  Tests (Check)       $tg_check_summary
  Warnings as errors  $enable_werror
  Sanitizers          $enable_sanitizers
  Install prefix      $prefix

SUMMARY

AS_IF([test -n "$tg_missing"],
      [AC_MSG_ERROR([missing: $tg_missing. See the summary above, and docs/building.md.])])
