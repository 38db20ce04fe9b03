ACLOCAL_AMFLAGS = -I m4
EXTRA_DIST =
BUILT_SOURCES =
CLEANFILES = compile_flags.txt $(BUILT_SOURCES) $(cuda_dependencies)
DISTCLEANFILES = summary.txt

AM_CPPFLAGS = -include config.h -I$(top_srcdir) -I$(top_srcdir)/include \
	$(STARPU_CFLAGS) $(BLAS_CFLAGS) $(CUDA_CFLAGS) $(MPI_CFLAGS) $(NCCL_CFLAGS)
language_cflags = -std=gnu11 -pthread $(SANITIZER_CFLAGS)
strict_cflags = $(language_cflags) $(WARNING_CFLAGS)

include_HEADERS = include/tegula.h
pkginclude_HEADERS = include/tegula/dry_run.h include/tegula/heuristics.h
if HAVE_MPI
pkginclude_HEADERS += include/tegula/mpi.h
endif
lib_LTLIBRARIES = libtegula.la
libtegula_la_SOURCES =
libtegula_la_CFLAGS = $(strict_cflags) -fvisibility=hidden
libtegula_la_LDFLAGS = -version-info 0:0:0 -export-symbols-regex '^(tg|TG)_' -Wl,--no-undefined
libtegula_la_LIBADD = $(MPI_LIBS) $(STARPU_LIBS) $(BLAS_LIBS) $(CUDA_LIBS) $(NCCL_LIBS) -ldl -lm
include heuristics/sources.am
include runtime/sources.am
include runtime/dry/sources.am
include runtime/grid/sources.am
include runtime/sparse/sources.am
include runtime/streaming/sources.am
include runtime/trace/sources.am
include codelets/sources.am
include algorithms/sources.am
include io/sources.am
include compat/sources.am

bin_PROGRAMS = tegula
tegula_CFLAGS = $(strict_cflags)
tegula_LDADD = libtegula.la $(MPI_LIBS) $(BLAS_LIBS) -lm
include tools/tegula/sources.am

# -no-install gives real executables rather than libtool's wrappers, which debuggers and profilers cannot load.
noinst_PROGRAMS = tegula-bench
tegula_bench_CFLAGS = $(strict_cflags) $(OPENMP_CFLAGS)
tegula_bench_LDFLAGS = -no-install
tegula_bench_LDADD = libtegula.la $(MPI_LIBS) $(SCALAPACK_LIBS) $(BLAS_LIBS) $(CUDA_LIBS) -ldl -lm
if HAVE_CUDA
tegula_bench_LDADD += -lcurand -lcusparse
endif
include tools/bench/sources.am
include tools/drop-in-bench/sources.am

# The same objects, linked once more without the build's folders in the run path.
bin_PROGRAMS += installable/tegula-bench
installable_tegula_bench_SOURCES =
installable_tegula_bench_CFLAGS = $(tegula_bench_CFLAGS)
installable_tegula_bench_LDADD = $(tegula_bench_OBJECTS) $(tegula_bench_LDADD)
installable_tegula_bench_DEPENDENCIES = $(tegula_bench_OBJECTS) libtegula.la

include examples/sources.am

tegula_tests_CFLAGS = $(language_cflags) -Wall $(CHECK_CFLAGS)
tegula_tests_LDFLAGS = -no-install
tegula_tests_LDADD = libtegula.la $(CHECK_LIBS) $(MPI_LIBS) $(STARPU_LIBS) $(BLAS_LIBS) $(CUDA_LIBS) $(NCCL_LIBS) -ldl -lm
include tests/sources.am

if HAVE_CHECK
noinst_PROGRAMS += tegula-tests
check-local:
	TEGULA_TEST_COMMAND='$(abs_builddir)/tegula' ./tegula-tests $(SUITES)
else
check-local:
	@echo 'The tests are skipped: this build was configured without Check.'
endif

include packaging/install.am
include packaging/package-files.am
include packaging/dist.am

# Naming .cu first makes it win when a .c file of the same name lies beside it.
SUFFIXES = .cu
nvcc_compile = $(NVCC) -std=c++17 --forward-unknown-to-host-compiler -fvisibility=hidden $(CUDA_GENCODE) \
	$(DEFAULT_INCLUDES) $(AM_CPPFLAGS) $(CPPFLAGS) $(if $(filter tests/%,$@),$(CHECK_CFLAGS),$(WARNING_NVCCFLAGS)) \
	$(NVCCFLAGS) -MD -MP -MT $@ -MF $*.cu.d -c -o $@ $<
cuda_dependencies = $(addsuffix .d,$(filter %.cu,$(SOURCES)))

.cu.o:
	$(AM_V_GEN)$(nvcc_compile)

.cu.lo:
	$(AM_V_GEN)$(LIBTOOL) $(AM_V_lt) --tag=CC --mode=compile $(nvcc_compile)

-include $(cuda_dependencies)

# For clang-tidy and clangd.
compile_flags.txt: Makefile $(BUILT_SOURCES)
	$(AM_V_GEN)printf '%s\n' $(DEFAULT_INCLUDES) $(AM_CPPFLAGS) $(CPPFLAGS) $(language_cflags) $(CHECK_CFLAGS) >$@
