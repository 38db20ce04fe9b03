# shellcheck shell=bash
# Shared by the scripts in this folder.

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
# shellcheck disable=SC2034
build=$(cd "$root" && realpath -m "${BUILD_DIR:-build}")

say() {
    echo "${0##*/}: $*" >&2
}

die() {
    say "$@"
    exit 1
}

# quietly LOG COMMAND...: shows the end of the command's output only if it fails.
quietly() {
    local log=$1
    shift
    "$@" >"$log" 2>&1 && return
    tail -n 40 "$log" >&2
    die "'$1' failed; its whole output is in $log"
}

# Prints the CUDA toolkit's folder, or nothing. configure looks in the same places.
cuda_home() {
    local nvcc
    nvcc=$(PATH=${CUDA_HOME:+$CUDA_HOME/bin:}$PATH:/usr/local/cuda/bin command -v nvcc) || return 0
    nvcc=$(realpath "$nvcc")
    echo "${nvcc%/bin/nvcc}"
}

# replace_run_path FILE OLD NEW: in the folders where the loader looks for FILE's libraries.
replace_run_path() {
    local path
    command -v patchelf >/dev/null || die "patchelf is needed to change the run path of $1"
    path=:$(patchelf --print-rpath "$1"):
    [[ $path == *":$2:"* ]] || return 0
    path=${path//":$2:"/":$3:"}
    patchelf --set-rpath "${path:1:-1}" "$1"
}

# For mpirun: its ranks talk through memory or the loopback alone, and may be root's.
# tests/support/ranks.c has these too, since the tests also run where there are no scripts.
keep_mpi_on_this_machine() {
    export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader \
        OMPI_MCA_btl_vader_single_copy_mechanism=none OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_plm=isolated \
        OMPI_MCA_mpi_yield_when_idle=1
}

# program_of examples/NAME.c: prints the name of the program that is built from it.
program_of() {
    basename "$1" .c | tr _ -
}

as_root() {
    if ((EUID == 0)); then
        "$@"
    elif command -v sudo >/dev/null; then
        sudo "$@"
    else
        die "there is no sudo here; run this as root, then try again: $*"
    fi
}
