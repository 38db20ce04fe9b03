# A user's project. COMPONENTS lists those that the installation should have, VERSION is its version, and
# SCALAPACK_LIBS is its ScaLAPACK.
cmake_minimum_required(VERSION 3.13)
project(user C CXX)

function(expect_no_package)
  find_package(Tegula ${ARGN} QUIET)
  if(Tegula_FOUND)
    message(FATAL_ERROR "find_package(Tegula ${ARGN}) should have failed")
  endif()
endfunction()
expect_no_package(COMPONENTS no_such_component)
expect_no_package(${VERSION}.1)

find_package(Tegula 0.0 REQUIRED)
find_package(Tegula REQUIRED)
find_package(Tegula ${VERSION} EXACT REQUIRED COMPONENTS ${COMPONENTS})

function(add_program name source)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE ${ARGN})
endfunction()

add_program(solve solve.c Tegula::tegula)
configure_file(solve.c solve.cpp COPYONLY)
add_program(solve-cxx solve.cpp Tegula::tegula)
add_program(with-starpu with_starpu.c Tegula::starpu)
if(Tegula_mpi_FOUND)
  configure_file(on_grid.c on_grid.cpp COPYONLY)
  add_program(on-grid on_grid.cpp Tegula::mpi)
endif()

# Tegula's libraries are named last, and must still come first.
add_link_options(LINKER:--as-needed)
add_library(own-lapack SHARED own_lapack.c)
add_program(calls-lapack calls_lapack.c own-lapack Tegula::lapack)
if(Tegula_scalapack_FOUND)
  find_package(MPI REQUIRED COMPONENTS C)
  add_program(calls-scalapack calls_scalapack.c ${SCALAPACK_LIBS} MPI::MPI_C Tegula::scalapack)
endif()
