/* Tegula: dense and sparse linear algebra as a graph of tile tasks on CPU cores and GPUs. Offsets count from 0.
 * A program that is written against this header or those of tegula/ works with every later release. Those may add
 * constants, and give meaning to `reserved` members, which must be zero. */
#ifndef TEGULA_H
#define TEGULA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

/* Of these headers. tg_version gives the library's. */
#define TG_VERSION_MAJOR 0
#define TG_VERSION_MINOR 1
#define TG_VERSION_PATCH 0
#define TG_VERSION (TG_VERSION_MAJOR * 10000 + TG_VERSION_MINOR * 100 + TG_VERSION_PATCH)

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* ---- Errors ---- */

/* Every status but TG_OK, which is 0, is a failure. */
typedef enum {
    TG_OK,
    TG_INVALID_ARGUMENT,
    TG_UNSUPPORTED,   /* by the routine, this build, this machine or the state of the process */
    TG_OUT_OF_MEMORY, /* on the host or a GPU */
    TG_NOT_POSITIVE_DEFINITE,
    TG_SINGULAR,
    TG_NOT_FINITE, /* a NaN, an infinity or an overflow */
    TG_NO_CONVERGENCE,
    TG_FILE_ERROR,
    TG_DEVICE_ERROR,       /* of CUDA, its libraries or StarPU */
    TG_COMMUNICATION_ERROR /* of MPI or NCCL */
} tg_status;

/* The library owns it, and may add members at its end. */
typedef struct {
    tg_status status;
    int64_t info; /* as in LAPACK: -i for argument i (a context is not counted), +j for column j, both from 1 */
    const char *routine;
    const char *message; /* "tg_potrf: the leading minor of order 4 is not positive definite" */
} tg_error;

/* Why the last call on this thread that failed did so. Never NULL. */
const tg_error *tg_last_error(void);
/* A few words, such as "out of memory". Never NULL. */
const char *tg_status_string(tg_status status);
/* The TG_VERSION of the library that is running. */
int tg_version(void);

/* ---- Contexts: a set of options and a pipeline of calls. NULL is the calling thread's own. ---- */

/* Calls are ordered by the matrices that they use, whatever their contexts. */
typedef struct tg_context tg_context;

/* Its options start as those of the environment, and it carries no grid. */
tg_status tg_context_create(tg_context **ctx);
/* Does not wait: the context's calls run to their end. NULL does nothing. */
void tg_context_free(tg_context *ctx);
/* Every option also has an environment variable: "tile" is TEGULA_TILE. Those that belong to the process
 * (cores, GPUs, scheduler) are refused once the workers have started. A NULL value undoes an earlier tg_set. */
tg_status tg_set(tg_context *ctx, const char *option, const char *value);
/* The value lasts until this thread's next tg_get. NULL, with an error, for an unknown option. */
const char *tg_get(tg_context *ctx, const char *option);
/* Every later call on ctx starts after the work now queued in the caller's cudaStream_t. Does not block.
 * The first use of wrapped device memory, and the first after tg_sync, follows the default stream by itself.
 * Here and in tg_sync_stream, a stream that is being captured into a CUDA graph is TG_UNSUPPORTED. */
tg_status tg_after_stream(tg_context *ctx, void *stream);
/* Waits for every call made on ctx; returns the first failure that no call has reported yet. Moves no data. */
tg_status tg_wait(tg_context *ctx);
/* Waits for everything, callbacks included, and stops the workers. The next call starts them again.
 * Matrices, contexts and failures outlive it. While a grid is alive it only waits. It completes the files of the
 * options trace and graph, which can give TG_FILE_ERROR, and prints the stats. */
tg_status tg_finalize(void);

/* ---- What there is, and what ran. The library owns these structs, and may add members at their ends. ---- */

/* An option of tg_set, described for people. */
typedef struct {
    const char *name, *variable; /* "tile", "TEGULA_TILE" */
    const char *values, *purpose;
} tg_option_info;

/* Tegula, or a library that it runs on. */
typedef struct {
    const char *name, *version;
} tg_component_info;

/* The host, or a GPU. */
typedef struct {
    const char *name;
    bool is_gpu;
    int workers;    /* cores, or streams */
    int64_t memory; /* bytes that Tegula may use there */
} tg_device_info;

/* What tg_count counts. */
typedef enum { TG_TASKS_ON_CPU, TG_TASKS_ON_GPU, TG_BYTES_SENT_BY_MPI, TG_BYTES_SENT_BY_NCCL } tg_counter;

/* Lists the options. NULL past the last. */
const tg_option_info *tg_option(int index);
/* Lists the components, with Tegula first. NULL past the last. */
const tg_component_info *tg_component(int index);
/* Starts the workers. Device 0 is the host, and the GPUs in use follow. *device lasts until tg_finalize, and is NULL
 * past the last. */
tg_status tg_device(int index, const tg_device_info **device);
/* A running total over the finished tasks and transfers of ctx, in this process. */
int64_t tg_count(tg_context *ctx, tg_counter counter);
/* The share, from 0 to 1, that is done of the work given to ctx since it last had none; 1 when it has none. More work
 * makes it stand still, never fall. On a grid it is this rank's. It never waits, and any thread may ask. */
double tg_progress(tg_context *ctx);
/* False where nothing else may be called: on a thread that runs tasks, and in a child that was forked after the workers
 * had started. */
bool tg_is_callable(void);

/* ---- The log is off until the option log_level or log_mask is set. It goes to the option log_file or to the
 * latest of the destinations below; NULL sends it back to stderr. ---- */

/* The kinds of message, which are also the bits of the option log_mask. */
typedef enum { TG_LOG_ERRORS = 1, TG_LOG_CALLS = 2, TG_LOG_HINTS = 4, TG_LOG_DECISIONS = 8 } tg_log_kind;

/* The file stays the caller's, who keeps it open while the log goes there. */
void tg_log_to_file(FILE *file);
/* Called on any thread, one message at a time. It must not call the library. */
void tg_log_to_callback(void (*log)(tg_log_kind kind, const char *message, void *arg), void *arg);
/* For good: no option or variable turns the log on again in this process. */
void tg_log_disable(void);
/* Whether a message of this kind would be logged, and so is worth composing. */
bool tg_log_is_on(tg_log_kind kind);
/* Logs one line, for a library that is built on this one and shares its log. The message is no format. */
void tg_log_message(tg_log_kind kind, const char *message);

/* ---- Matrices, on the host or a GPU. Vectors are matrices too. ---- */

/* A routine takes the first four types, unless it says otherwise. Those by element also take half and bfloat16, and
 * integers serve as pivots, which tg_copy, tg_fill and tg_element take too. Any other type is TG_UNSUPPORTED. */
typedef enum {
    TG_FLOAT,
    TG_DOUBLE,
    TG_COMPLEX_FLOAT,
    TG_COMPLEX_DOUBLE,
    TG_HALF,
    TG_BFLOAT16,
    TG_INT32,
    TG_INT64
} tg_type;

/* Pass 1.0 or 2 + 3 * I. With real matrices the imaginary part must be 0. To other languages it is two doubles. */
__extension__ typedef double _Complex tg_scalar;
/* For callers without I, as in C++. */
tg_scalar tg_complex(double real, double imaginary);

/* A view of shared storage, passed by value. A zeroed one, like an out-of-range view, is refused by every routine. */
typedef struct {
    int64_t rows, cols;
    struct tg_storage *storage;
    int64_t opaque[13];
} tg_matrix;

extern const tg_matrix TG_NONE; /* leaves out an optional argument; not the zeroed view */

/* TG_AS_STORED is for tg_read alone: sparse if the file lists coordinates, and otherwise dense. */
typedef enum { TG_DENSE, TG_SPARSE, TG_AS_STORED } tg_format;

/* Zeros, in tiles that live wherever they are used; on the grid of ctx, if it carries one (see tegula/mpi.h). */
tg_status tg_create(tg_context *ctx, tg_matrix *A, tg_type type, int64_t rows, int64_t cols);
/* The same, on the grid of `like` or on none, and cut as it is if calls have cut that into tiles. */
tg_status tg_create_like(tg_context *ctx, tg_matrix *A, tg_matrix like, tg_type type, int64_t rows, int64_t cols);
/* A created matrix with the type, shape and elements of the view `of`, on its grid or on none. */
tg_status tg_clone(tg_context *ctx, tg_matrix *A, tg_matrix of);
/* Gives a whole created matrix another shape. Elements that both shapes have are kept, and the others are zeros. Its
 * earlier views end. */
tg_status tg_resize(tg_context *ctx, tg_matrix *A, int64_t rows, int64_t cols);
/* Works in place on the caller's column-major memory, host or device. All of it is Tegula's from a call that
 * uses it until tg_sync. Two wraps of the same memory are not ordered: take views of one. */
tg_status tg_wrap(tg_context *ctx, tg_matrix *A, tg_type type, int64_t rows, int64_t cols, void *data, int64_t ld);
/* Hands wrapped memory over: release(arg) is called, on a thread of Tegula's, once A is freed and its last task
 * is done. */
tg_status tg_adopt(tg_matrix A, void (*release)(void *arg), void *arg);
/* Makes a matrix from a Matrix Market or NumPy file, which it tells apart by content. The file decides the type. */
tg_status tg_read(tg_context *ctx, tg_matrix *A, tg_format format, const char *path);
/* Waits for A, and writes it in the format of the extension, .mtx or .npy. */
tg_status tg_write(tg_context *ctx, tg_matrix A, const char *path);
/* Returns at once, unless it must tg_sync the caller's memory first, whose status it then gives. Zeroes *A; its
 * views end with it. Freeing a zeroed matrix does nothing. */
tg_status tg_free(tg_matrix *A);
/* The type of its elements. It means nothing for a view that routines refuse. */
tg_type tg_type_of(tg_matrix A);
/* TG_DENSE or TG_SPARSE. */
tg_format tg_format_of(tg_matrix A);

/* Views cost nothing and compose; offsets are as the view is seen. Transposing swaps the triangle, and a block of
 * a triangle keeps its parent's diagonal. A row-major array is the transpose of a wrapped one. A routine refuses a
 * view that it cannot honour, and an output whose elements overlap an input, unless it says that it works in place. */

/* The rows x cols elements from (row, col) on. */
tg_matrix tg_block(tg_matrix A, int64_t row, int64_t col, int64_t rows, int64_t cols);
tg_matrix tg_transpose(tg_matrix A); /* A^T, also as an output */
tg_matrix tg_adjoint(tg_matrix A);   /* A^H, also as an output */
tg_matrix tg_lower(tg_matrix A);     /* only the diagonal and what is below it are read or written */
tg_matrix tg_upper(tg_matrix A);     /* only the diagonal and what is above it */
tg_matrix tg_unit(tg_matrix A);      /* the diagonal is taken as ones; for inputs only */
tg_matrix tg_diagonal(tg_matrix A);  /* as a column */
/* For the routines that say so: A and count - 1 more, each `stride` stored elements or values after the one before.
 * All must be blocks of A's matrix. */
tg_matrix tg_batch(tg_matrix A, int64_t count, int64_t stride);

/* A matrix is its own future. Each of these but tg_ready gives the failure that the view A carries. */

tg_status tg_check(tg_matrix A); /* waits for A's writers; moves no data */
tg_status tg_peek(tg_matrix A);  /* then A's wrapped memory can be read; copies on GPUs stay */
/* Waits for the writers and readers of all the storage under A. Then it can be written, and A's failure is cleared. */
tg_status tg_sync(tg_matrix A);
/* tg_sync for later work in a cudaStream_t. The host waits only where holding the stream back is not safe. */
tg_status tg_sync_stream(tg_matrix A, void *stream);
/* Starts what tg_peek does, and is true once that would not wait. */
bool tg_ready(tg_matrix A);
/* Returns at once, and calls `done` with the status of tg_peek when that would return. Callbacks run one at a time on a
 * thread of Tegula's, and may call anything but tg_finalize. */
tg_status tg_then(tg_matrix A, void (*done)(tg_status status, void *arg), void *arg);

/* ---- Routines. Each checks its arguments, submits its tasks and returns. Outputs come last. ---- */

/* From which side A or Q multiplies. */
typedef enum { TG_LEFT, TG_RIGHT } tg_side;
/* op(A) is A, A^T or A^H, where a factored A cannot be given as another view. */
typedef enum { TG_PLAIN, TG_TRANSPOSED, TG_ADJOINT } tg_op;
/* Flags, for the routines that name them. */
enum {
    TG_IN_PLACE = 1,     /* tg_factorize */
    TG_VALUES_ONLY = 2,  /* tg_factorize */
    TG_FULL_VECTORS = 4, /* tg_factorize */
    TG_FACTORED = 8,     /* tg_sygvd */
    TG_NORMALIZED = 16,  /* tg_newton_schulz */
    TG_NARROW_SUMS = 32  /* tg_newton_schulz */
};
/* The largest magnitude, the largest sum of them in a column, that in a row, and the root of the sum of squares. */
typedef enum { TG_NORM_MAX, TG_NORM_ONE, TG_NORM_INF, TG_NORM_FROBENIUS } tg_norm_kind;

/* The part of a view that a callback fills, column-major as the view is seen. stream is NULL when the pointers are
 * to host memory; otherwise the callback queues its work there. It must not call the library.
 * The library owns the struct, and may add members at its end. */
typedef struct {
    void *data, *stream;
    int64_t ld, row, col, rows, cols;
    const void *by_row, *by_col; /* the rows of those inputs that go with this tile's rows and columns */
    int64_t ld_by_row, ld_by_col;
} tg_tile;

/* Functions that compute a matrix tile by tile, on several threads at once. */
typedef struct {
    /* Either or both. */
    void (*cpu)(const tg_tile *tile, const void *arg), (*gpu)(const tg_tile *tile, const void *arg);
    const void *arg; /* copied, unless arg_size is 0: then the pointer itself is passed on */
    size_t arg_size;
    const tg_matrix *by_row, *by_col; /* optional inputs, such as a kernel matrix's points, one in each row */
    int64_t reserved[4];              /* zeros */
} tg_generator;

/* B = A, across types and places, though not from complex to real. A triangle is read as zeros outside.
 * In place, it can mirror one triangle of a square onto the other. A may be sparse, and B then dense or on the same
 * pattern. Either may be the tg_diagonal of a sparse matrix. */
tg_status tg_copy(tg_context *ctx, tg_matrix A, tg_matrix B);
/* B = alpha A + beta B, also in place. */
tg_status tg_add(tg_context *ctx, tg_scalar alpha, tg_matrix A, tg_scalar beta, tg_matrix B);
/* Sets every element of the view to one of two numbers. */
tg_status tg_laset(tg_context *ctx, tg_scalar off_diagonal, tg_scalar diagonal, tg_matrix A);
/* B = D, in any types that tg_copy takes. D is 1 x 1, a row, a column or full, and is repeated. */
tg_status tg_fill(tg_context *ctx, tg_matrix D, tg_matrix B);
/* A = what the generator fills in. The generator is copied. */
tg_status tg_generate(tg_context *ctx, const tg_generator *generator, tg_matrix A);
/* A = A + sigma I */
tg_status tg_shift(tg_context *ctx, tg_scalar sigma, tg_matrix A);
/* B = alpha D A + beta B by element, also in place. D is as for tg_fill. */
tg_status tg_scale(tg_context *ctx, tg_scalar alpha, tg_matrix D, tg_matrix A, tg_scalar beta, tg_matrix B);
/* B = A / D by element, also in place. D is as for tg_fill. */
tg_status tg_divide(tg_context *ctx, tg_matrix A, tg_matrix D, tg_matrix B);
/* Computed numbers are matrices, so they stay in the graph: norm is 1 x 1. A triangle is read as zeros outside. */
tg_status tg_norm(tg_context *ctx, tg_norm_kind kind, tg_matrix A, tg_matrix norm);
/* The sum of conj(A) B by element. dot is 1 x 1, or has one for each column. */
tg_status tg_dot(tg_context *ctx, tg_matrix A, tg_matrix B, tg_matrix dot);
/* Waits for one element and reads it. */
tg_status tg_element(tg_matrix A, int64_t row, int64_t col, tg_scalar *value);

/* As in BLAS, the matrices share one type, and an operand whose factor is 0 is not read. */

/* C = alpha A B + beta C. A and B may also be half or bfloat16, with C of their type or float; the sums are floats. */
tg_status tg_gemm(tg_context *ctx, tg_scalar alpha, tg_matrix A, tg_matrix B, tg_scalar beta, tg_matrix C);
/* C = alpha A B + beta C, or alpha B A + beta C; A is a triangle of a symmetric matrix. */
tg_status tg_symm(tg_context *ctx, tg_side side, tg_scalar alpha, tg_matrix A, tg_matrix B, tg_scalar beta,
                  tg_matrix C);
/* The same for a triangle of a Hermitian matrix. */
tg_status tg_hemm(tg_context *ctx, tg_side side, tg_scalar alpha, tg_matrix A, tg_matrix B, tg_scalar beta,
                  tg_matrix C);
/* C = alpha A A^T + beta C; C is a tg_lower or tg_upper view. */
tg_status tg_syrk(tg_context *ctx, tg_scalar alpha, tg_matrix A, tg_scalar beta, tg_matrix C);
/* The same with A^H. */
tg_status tg_herk(tg_context *ctx, double alpha, tg_matrix A, double beta, tg_matrix C);
/* C = alpha A B^T + alpha B A^T + beta C; C is a tg_lower or tg_upper view. */
tg_status tg_syr2k(tg_context *ctx, tg_scalar alpha, tg_matrix A, tg_matrix B, tg_scalar beta, tg_matrix C);
/* C = alpha A B^H + conj(alpha) B A^H + beta C; C is a tg_lower or tg_upper view. */
tg_status tg_her2k(tg_context *ctx, tg_scalar alpha, tg_matrix A, tg_matrix B, double beta, tg_matrix C);
/* B = alpha A B, or alpha B A; A is a tg_lower or tg_upper view, perhaps with tg_unit. */
tg_status tg_trmm(tg_context *ctx, tg_side side, tg_scalar alpha, tg_matrix A, tg_matrix B);
/* B = alpha A^-1 B, or alpha B A^-1; A is a tg_lower or tg_upper view, perhaps with tg_unit. */
tg_status tg_trsm(tg_context *ctx, tg_side side, tg_scalar alpha, tg_matrix A, tg_matrix B);

/* A = L L^H of a tg_lower view, or U^H U of a tg_upper one, in place and in LAPACK's format. A pivot that is not
 * positive and finite is TG_NOT_POSITIVE_DEFINITE, with its column. */
tg_status tg_potrf(tg_context *ctx, tg_matrix A);
/* B = A^-1 B, given the very view that was factored. */
tg_status tg_potrs(tg_context *ctx, tg_matrix A, tg_matrix B);

/* P A = L U of any shape, in place and in LAPACK's format. pivots is a column of min(rows, cols) int32 or int64,
 * counted from 1, or TG_NONE for no pivoting. A zero pivot is TG_SINGULAR, with its column, and the factors are
 * complete. A NaN or an infinity is TG_NOT_FINITE. */
tg_status tg_getrf(tg_context *ctx, tg_matrix A, tg_matrix pivots);
/* B = op(A)^-1 B, given the very view that was factored, and its pivots. */
tg_status tg_getrs(tg_context *ctx, tg_op op, tg_matrix A, tg_matrix pivots, tg_matrix B);

/* A = Q R of any shape, in place and in LAPACK's format. tau is a column of min(rows, cols). Dependent columns are no
 * failure, but a NaN or an infinity is TG_NOT_FINITE. */
tg_status tg_geqrf(tg_context *ctx, tg_matrix A, tg_matrix tau);
/* C = op(Q) C or C op(Q), given the very view that was factored. Q is made of as many reflectors as tau has rows. */
tg_status tg_ormqr(tg_context *ctx, tg_side side, tg_op op, tg_matrix A, tg_matrix tau, tg_matrix C);
/* The first columns of that Q, at least one for each reflector. Q may start where A does. */
tg_status tg_orgqr(tg_context *ctx, tg_matrix A, tg_matrix tau, tg_matrix Q);
/* The X that makes A X - B least or, for a wide A, the least X with A X = B. A is replaced by its factors. B is only
 * read, unless the shorter of B and X is the top rows of the other. Rank deficiency is TG_SINGULAR, with a column. */
tg_status tg_gels(tg_context *ctx, tg_matrix A, tg_matrix B, tg_matrix X);

/* A = A^-1 of a tg_lower or tg_upper view, perhaps with tg_unit. Here and in the next two, a zero on the diagonal is
 * TG_SINGULAR, with its column. */
tg_status tg_trtri(tg_context *ctx, tg_matrix A);
/* Replaces the very view that tg_potrf factored by that triangle of the inverse. */
tg_status tg_potri(tg_context *ctx, tg_matrix A);
/* Replaces the very view that tg_getrf factored by the inverse, given its pivots. */
tg_status tg_getri(tg_context *ctx, tg_matrix A, tg_matrix pivots);

/* ---- Eigenproblems. Real names serve complex Hermitian matrices too. A and B are tg_lower or tg_upper views, and w, d
 * and e are real columns in their precision. A NaN or an infinity in A, B, d or e is TG_NOT_FINITE. So is an eigenvalue
 * that overflows, with an info of the order plus one. ---- */

/* w gets the eigenvalues first, first + 1, ... in ascending order, as many as it has rows, and Z their vectors. Z may
 * be TG_NONE, or start where A does. A is destroyed. */
tg_status tg_syevd(tg_context *ctx, tg_matrix A, int64_t first, tg_matrix w, tg_matrix Z);

/* The Q of tg_sytrd, which with tg_stedc and tg_ormtr makes the stages of tg_syevd. Threads may share one. */
typedef struct tg_reflectors tg_reflectors;

/* A = Q T Q^H, where T is tridiagonal, with d on its diagonal and e beside that. A is only read, and Q may be NULL. */
tg_status tg_sytrd(tg_context *ctx, tg_matrix A, tg_matrix d, tg_matrix e, tg_reflectors **Q);
/* The same in place and in LAPACK's format, at five times the operations. A is a tg_lower view, and tau a column like e
 * in A's type. tg_ormqr and tg_orgqr take the reflectors, from A's second row on. */
tg_status tg_sytrd_in_place(tg_context *ctx, tg_matrix A, tg_matrix d, tg_matrix e, tg_matrix tau);
/* tg_syevd for T. d and e are only read, unless w starts where d does. Z may also be complex. */
tg_status tg_stedc(tg_context *ctx, tg_matrix d, tg_matrix e, int64_t first, tg_matrix w, tg_matrix Z);
/* C = op(Q) C or C op(Q). */
tg_status tg_ormtr(tg_context *ctx, tg_side side, tg_op op, const tg_reflectors *Q, tg_matrix C);
/* Does not wait: the calls that use Q run to their end. NULL does nothing. */
void tg_reflectors_free(tg_reflectors *Q);

/* A x = lambda B x, A B x = lambda x and B A x = lambda x, numbered as in LAPACK. */
typedef enum { TG_AX_BX = 1, TG_ABX, TG_BAX } tg_pencil;

/* tg_syevd with a positive definite B, which is replaced by its Cholesky factor. With the flag TG_FACTORED, B is such a
 * factor already, and is only read. Z^H B Z = I, or for TG_BAX Z^H B^-1 Z = I. */
tg_status tg_sygvd(tg_context *ctx, tg_pencil pencil, unsigned flags, tg_matrix A, tg_matrix B, int64_t first,
                   tg_matrix w, tg_matrix Z);
/* A = L^-1 A L^-H for TG_AX_BX, and otherwise L^H A L, given the very view of B = L L^H that was factored. */
tg_status tg_sygst(tg_context *ctx, tg_pencil pencil, tg_matrix A, tg_matrix B);

/* ---- Polar factors and singular values, of any shape. A NaN or an infinity in A is TG_NOT_FINITE. tg_polar and
 * tg_gesvd wait for the numbers that steer their iteration. If that ends in TG_NO_CONVERGENCE with an info of 2, H or s
 * is right, and only the vectors are not. ---- */

/* The rows of tg_polar's report: |A| in the Frobenius norm, an estimate of 1 / its condition, and the iterations that
 * were run. A report gets as many as it has rows. */
enum { TG_POLAR_NORM, TG_POLAR_RCOND, TG_POLAR_ITERATIONS };

/* A = U H, where U has orthonormal columns or rows, and H, of order A.cols, is positive semidefinite. A triangle is
 * read as zeros outside. A is only read, unless U takes its place. A perturbation above 0 is first added to the
 * diagonal of A or, if that is not square, of its R. report is a real column. H and report may be TG_NONE. */
tg_status tg_polar(tg_context *ctx, double perturbation, tg_matrix A, tg_matrix U, tg_matrix H, tg_matrix report);

/* X = A / |A|, in the Frobenius norm, and then so many steps of X = a X + b X (X^T X) + c X (X^T X)^2, which bring it
 * near U. coefficients has a, b and c for each step and is copied, or is NULL for a default. It takes real types, half
 * and bfloat16 too, and never waits. X may be A. With the flag TG_NORMALIZED, A has a 2-norm of at most 1 and is
 * not divided. With TG_NARROW_SUMS, ranks add up X^T X of half or bfloat16 in 16 bits, and otherwise in float. */
tg_status tg_newton_schulz(tg_context *ctx, unsigned flags, int64_t steps, const double *coefficients, tg_matrix A,
                           tg_matrix X);

/* A = U diag(s) VH, where s is a real column of min(rows, cols) that descends. A is destroyed. The shapes of U and VH
 * choose thin or full. residual is 1 x 1, and gets |A - U diag(s) VH| in the Frobenius norm. Those three may be
 * TG_NONE. */
tg_status tg_gesvd(tg_context *ctx, tg_matrix A, tg_matrix s, tg_matrix U, tg_matrix VH, tg_matrix residual);

/* ---- Sparse matrices. They take every view but tg_block, and are futures like dense ones. Only the
 * routines that say so take them. Entries may be unsorted. Those with the same row and column add up, but tg_sddmm and
 * tg_softmax treat each by itself. ---- */

/* Coordinates, compressed rows, compressed columns, slices of rows padded to one length, and rows of square blocks. */
typedef enum { TG_COO, TG_CSR, TG_CSC, TG_SLICED_ELL, TG_BSR } tg_sparse_format;

/* The index arrays, each on host or device, as cuSPARSE lays them out. A format ignores the members that it lacks. */
typedef struct {
    tg_sparse_format format;
    tg_type index_type, offset_type; /* TG_INT32 or TG_INT64; an offset_type left at 0 is index_type */
    int base;                        /* of indices and offsets: 0 or 1 */
    int64_t entries;                 /* the number of values, with all that pad a slice or fill a block */
    const void *offsets;             /* where each row, column, slice or row of blocks starts, and the last ends */
    const void *row_indices;         /* COO and CSC */
    const void *col_indices;         /* all but CSC. In sliced ELL, -1 marks padding */
    int64_t block;                   /* the rows of a slice, or the order of a block, from 2 to 128 */
    bool blocks_by_columns;          /* otherwise the values of a block lie row by row */
    int64_t reserved[4];             /* zeros */
} tg_pattern;

/* Works in place on the values, as tg_wrap does. The index arrays are checked and copied before it returns. */
tg_status tg_wrap_sparse(tg_context *ctx, tg_matrix *S, tg_type type, int64_t rows, int64_t cols,
                         const tg_pattern *pattern, void *values);
/* Other values of the caller's on the pattern of `like`, whose analysis they share. `length` counts them, and
 * is at least tg_entries(like); a tg_batch needs more. */
tg_status tg_wrap_sparse_like(tg_context *ctx, tg_matrix *S, tg_matrix like, tg_type type, int64_t length,
                              void *values);
/* The same with zeros, in memory of Tegula's. */
tg_status tg_create_sparse_like(tg_context *ctx, tg_matrix *S, tg_matrix like, tg_type type, int64_t length);

/* The `entries` of its pattern, on a grid those of this rank. -1 for a matrix that is not sparse. */
int64_t tg_entries(tg_matrix S);
/* A view of its values, or of all that a batch spans, as a dense column in the order of the pattern. Not on a grid. */
tg_matrix tg_values(tg_matrix S);
/* Puts the row and column in S of each of those entries into host arrays, or -1 for one that the view leaves out. */
tg_status tg_coordinates(tg_matrix S, int64_t *rows, int64_t *cols);

/* The routine that tg_analyze prepares for. */
typedef enum { TG_FOR_SPMV, TG_FOR_SPMM, TG_FOR_SPSM, TG_FOR_SDDMM } tg_sparse_use;

/* Does now what the first such call on this view would, and like that keeps the values until tg_sync. The analysis
 * outlasts any change to them. */
tg_status tg_analyze(tg_context *ctx, tg_sparse_use use, tg_matrix S);

/* z = alpha S x + beta y, for columns. z may be y or x, and y may be TG_NONE if beta is 0. */
tg_status tg_spmv(tg_context *ctx, tg_scalar alpha, tg_matrix S, tg_matrix x, tg_scalar beta, tg_matrix y, tg_matrix z);
/* The same for any number of columns. Z may be a tg_batch; each of the others is then a batch of as many, or is
 * shared. */
tg_status tg_spmm(tg_context *ctx, tg_scalar alpha, tg_matrix S, tg_matrix X, tg_scalar beta, tg_matrix Y, tg_matrix Z);
/* Y = alpha S^-1 X, also in place; S is a tg_lower or tg_upper view, perhaps with tg_unit. A zero or missing pivot is
 * TG_SINGULAR, with its row. */
tg_status tg_spsm(tg_context *ctx, tg_scalar alpha, tg_matrix S, tg_matrix X, tg_matrix Y);
/* S = alpha A B + beta S, in the entries of S. A and B may also be half or bfloat16, with S of their type or float; the
 * sums are floats. S may be a tg_batch; A and B are then each a batch of as many, or are shared. */
tg_status tg_sddmm(tg_context *ctx, tg_scalar alpha, tg_matrix A, tg_matrix B, tg_scalar beta, tg_matrix S);
/* Replaces each entry by its exponential, over the sum of those in its row. S is real, half and bfloat16 too, and may
 * be a tg_batch. On a grid it cannot be transposed. */
tg_status tg_softmax(tg_context *ctx, tg_matrix S);

/* ---- Factor once, solve many times. Any number of threads may use a factor at once. ---- */

/* A factorization, which is kept where it was computed. */
typedef struct tg_factor tg_factor;
/* A = L L^H, P A = L U, A = Q R, A = U diag(s) VH, and A = Z diag(w) Z^H. */
typedef enum { TG_CHOLESKY, TG_LU, TG_QR, TG_SVD, TG_EIGEN } tg_method;
/* The parts of a factor, and the methods that have them. */
typedef enum {
    TG_PART_L,          /* Cholesky, LU */
    TG_PART_U,          /* Cholesky, LU, SVD */
    TG_PART_R,          /* QR */
    TG_PART_PIVOTS,     /* LU */
    TG_PART_REFLECTORS, /* QR, for tg_ormqr and tg_orgqr */
    TG_PART_TAU,        /* likewise */
    TG_PART_VALUES,     /* SVD, eigen */
    TG_PART_VECTORS,    /* eigen */
    TG_PART_VH          /* SVD */
} tg_part;

/* Cholesky and TG_EIGEN take a tg_lower or tg_upper view, LU a square, and QR and TG_SVD any shape. A is left as it
 * was, unless the flags have TG_IN_PLACE: then it holds the factors, and must be kept for as long as F is used.
 * TG_EIGEN and TG_SVD then only destroy it, and with TG_VALUES_ONLY leave out the vectors. With TG_FULL_VECTORS, U and
 * VH are square. */
tg_status tg_factorize(tg_context *ctx, tg_method method, unsigned flags, tg_matrix A, tg_factor **F);
/* Waits for the factorization. Its failure is never cleared, and all that is computed from F inherits it. */
tg_status tg_factor_check(const tg_factor *F);
/* X = op(A)^-1 B or, where A is not square, what tg_gels gives. B is only read, unless X is B or the shorter of the two
 * is the top rows of the other. */
tg_status tg_solve(tg_context *ctx, const tg_factor *F, tg_op op, tg_matrix B, tg_matrix X);
/* The same for TG_SVD, where tg_solve leaves out the singular values that tg_rank does not count by default. This
 * keeps the largest `count` instead, but for zeros. */
tg_status tg_solve_truncated(tg_context *ctx, const tg_factor *F, tg_op op, int64_t count, tg_matrix B, tg_matrix X);
/* For TG_SVD too: the X that makes |op(A) X - B|^2 + lambda^2 |X|^2 least. */
tg_status tg_solve_tikhonov(tg_context *ctx, const tg_factor *F, tg_op op, double lambda, tg_matrix B, tg_matrix X);
/* How many singular values of a TG_SVD are above the threshold or, if that is negative, above what rounding leaves of a
 * zero. rank is 1 x 1, and may have an integer type. */
tg_status tg_rank(tg_context *ctx, const tg_factor *F, double threshold, tg_matrix rank);
/* A view to be read, which ends with F and cannot be freed. For QR, the parts of a wide A are those of its adjoint. */
tg_status tg_factor_part(const tg_factor *F, tg_part part, tg_matrix *view);
/* det(A) = sign exp(log_magnitude). Both are 1 x 1, and sign may be TG_NONE, as for TG_SVD it must. */
tg_status tg_logdet(tg_context *ctx, const tg_factor *F, tg_matrix log_magnitude, tg_matrix sign);
/* Estimates 1 / (|A| |A^-1|) in the 1-norm; for QR that of R, and for TG_EIGEN and TG_SVD in the 2-norm.
 * rcond is 1 x 1. */
tg_status tg_rcond(tg_context *ctx, const tg_factor *F, tg_matrix rcond);
/* X = A^-1 or, where A is not square, its pseudoinverse. */
tg_status tg_inverse(tg_context *ctx, const tg_factor *F, tg_matrix X);
/* Does not wait: the calls that use F run to their end. NULL does nothing. */
void tg_factor_free(tg_factor *F);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
