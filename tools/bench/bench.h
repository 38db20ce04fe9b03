/* Times Tegula beside the library that its users would otherwise call. */
#ifndef BENCH_BENCH_H
#define BENCH_BENCH_H

#include "tegula.h"

typedef enum {
    POTRF,
    POTRS,
    GETRF,
    GETRS,
    GEQRF,
    ORMQR,
    ORGQR,
    GELS,
    CHOLESKY_SOLVE,
    LU_SOLVE,
    SYEVD,
    SYEVD_VALUES,
    SYEVD_TENTH,
    SYGVD,
    GEMM,
    HEMM,
    HERK,
    HER2K,
    TRMM,
    TRSM,
    ADD,
    COPY,
    LASET,
    NORM,
    COPY_POTRF,
    ROUTINE_COUNT
} routine_id;

enum { SOLVED_COLUMNS = 16 };

/* Arrays are counted in doubles, two for a complex element. Floats are widened before they are checked. */
typedef enum { IN_DOUBLE, IN_FLOAT, IN_COMPLEX, ARITHMETIC_COUNT } arithmetic;

static inline int parts_of(arithmetic in)
{
    return in == IN_COMPLEX ? 2 : 1;
}

static inline arithmetic as_checked(arithmetic in)
{
    return in == IN_FLOAT ? IN_DOUBLE : in;
}

static inline tg_type type_of(arithmetic in)
{
    return in == IN_FLOAT ? TG_FLOAT : in == IN_COMPLEX ? TG_COMPLEX_DOUBLE : TG_DOUBLE;
}

/* Every routine reads the m x n matrix A, or not, and works on C, which starts as A's first elements. Only for QR may
 * m differ from n. A column b follows A in memory, and for gels C too. A kept factor's C starts as that column. */
typedef struct {
    tg_matrix A, C, pivots, tau, b;
    const tg_factor *kept;
    tg_matrix B; /* a product's second factor, which has A's elements */
} operands;

typedef struct {
    const char *name;
    double flops_over_n_cubed;
    int64_t rows, cols; /* of C; 0 stands for A's */
    tg_status (*submit)(operands m);
    double flops_of_extra_row; /* over n squared */
} routine;

extern const routine routines[ROUTINE_COUNT];

/* Such a routine works on C alone. */
static inline bool only_factors(routine_id id)
{
    return id == POTRF || id == GETRF || id == GEQRF;
}

static inline bool is_lu(routine_id id)
{
    return id == GETRF || id == GETRS;
}

static inline bool is_qr(routine_id id)
{
    return id >= GEQRF && id <= GELS;
}

static inline bool is_eigenproblem(routine_id id)
{
    return id >= SYEVD && id <= SYGVD;
}

static inline bool keeps_factor(routine_id id)
{
    return id == CHOLESKY_SOLVE || id == LU_SOLVE;
}

static inline int smaller(int a, int b)
{
    return a < b ? a : b;
}

/* The same operands, in a peer's memory. */
typedef struct {
    routine_id routine;
    int n;
    double *A, *C;
    void *pivots;
    bool is_wide; /* through the 64-bit interface, whose pivots are int64 */
    int m, solved_columns;
    double *tau;
    arithmetic arithmetic;
} raw_call;

typedef struct {
    void (*start)(raw_call call);
    /* With the factors in C: X = Q X or Q^T X, and y = R x, which has min(m, n) rows. */
    void (*multiply_by_q)(raw_call factored, bool transposes, int cols, double *X);
    void (*multiply_by_r)(raw_call factored, const double *x, double *y);
} qr_peer;

/* A vendor's libraries, and the memory that they work on. */
typedef struct {
    const char *(*name)(routine_id id);
    double *(*allocate)(int64_t count);
    void (*release)(double *data);
    /* Uniform on (0, 1). With n on the diagonal, either triangle is positive definite. */
    void (*randomize)(double *A, int m, int n, bool has_large_diagonal);
    /* Also to and from the host. */
    void (*copy)(double *to, const double *from, int64_t count);
    void (*start)(raw_call call);
    /* Like start. For GEMM C = A B, and for HERK the lower triangle of A^T A, where A is then k x n. */
    void (*product)(routine_id id, int m, int n, int k, const double *A, const double *B, double *C);
    void (*finish)(void);
    double (*length)(const double *data, int64_t count);
    /* Relative, in the Frobenius norm. Leaves the difference in `ours`. */
    double (*difference)(double *ours, const double *theirs, int64_t count);
    /* y = A x or A^H x, and x = L U x. */
    void (*multiply)(arithmetic in, bool adjoint, int m, int n, const double *A, const double *x, double *y);
    void (*multiply_by_factors)(arithmetic in, int n, const double *factors, double *x);
    double (*bytes_in_use)(void);
    const qr_peer *qr;
    const struct eigen_peer *eigen;
    bool has_wide_interface; /* for getrf and geqrf */
} peer;

extern const peer host_peer;
extern const qr_peer host_qr;
extern const struct eigen_peer host_eigen;
#ifdef HAVE_CUDA
extern const peer gpu_peer;
extern const qr_peer gpu_qr;
extern const struct eigen_peer gpu_eigen;
#endif

/* PINNED sets Tegula on pinned host memory against Tegula on the GPU's. So does STREAMED, with the option gpu_memory at
 * a quarter of one matrix. PAGEABLE sets it on ordinary host memory against a copy, cuSOLVER and a copy back. */
typedef enum { DEVICE, PINNED, STREAMED, PAGEABLE, HOST } placement;

static inline bool is_pinned(placement where)
{
    return where == PINNED || where == STREAMED;
}

typedef struct {
    placement placement;
    routine_id routine;
    int m, n, count;
    bool weighs_memory;
    bool is_traced; /* sets Tegula with the option trace against Tegula without */
    arithmetic arithmetic;
} contest;

enum { MOST_CONTEST_ROUNDS = 31, MOST_STAGES = 6 };

typedef struct {
    const char *name;
    double seconds;
} stage_time;

typedef struct {
    double ours, theirs; /* medians, in seconds */
    double first;        /* our warm-up run */
    double difference;   /* the largest, from the peer's result or a residual */
    double extra_bytes;  /* with weighs_memory: at the peak of a run, the workers' included */
    int64_t tasks;
    /* Of an eigenproblem, whose extra_bytes leave the workers' out. */
    double bytes_of_peer;
    stage_time stages[MOST_STAGES];
    int stage_count;
} outcome;

const peer *peer_for(placement where);
outcome run_contest(contest what);
outcome run_eigen_contest(contest what);
/* Operations a second of the peer's GEMM on large squares, measured once. */
double gemm_rate(placement where, arithmetic in);
void print_gemm_rates(void);
int run_demo(void);
/* Rows and options. Without a row it runs the whole table. Returns the exit status. */
int run_steps(char **steps);
/* Each has a table of its own, takes the arguments after its name, and returns the exit status. */
int run_tiles(char **arguments);
int run_kernels(char **arguments);
int run_math(char **arguments);
int run_svd(char **arguments);
int run_sparse(char **arguments);
int run_scaling(char **arguments);
/* Under mpirun. Returns the exit status. */
int run_on_grid(char **steps);

bool is_judged_by_residual(routine_id id);
bool is_wrong(outcome result, contest what);
/* Of a finished call that is judged so. */
double residual(const peer *by, raw_call done, double length_of_A);
/* The larger, or NaN if either is. */
double worse(double a, double b);
/* Of a finished getrf or getrs: |P b - L U x| / (|A| |x|), where b is A x. */
double lu_residual(const peer *by, raw_call done, double length_of_A);
/* |P b - y| on the host, or infinity for a pivot out of range. Destroys b. */
double distance_after_swaps(int n, const int64_t *pivots, double *b, const double *y);

enum { OPTION_NAME_SIZE = 64 };

/* Each moves *text past what it finds. The number is 0 if there is none. */
bool skip_prefix(const char **text, const char *prefix);
int parse_number(const char **text);
bool parse_row(const char *text, contest *row);
/* Whether a step without a size, such as host-getrf, stands for this row of a table. */
bool selects(const char *step, const char *row);
/* Returns the value of a step NAME=VALUE, or NULL. */
const char *split_option(const char *step, char name[OPTION_NAME_SIZE]);
/* Takes `rounds` too. */
void set_option(const char *name, const char *value);
/* `usual`, unless the step rounds=N asks for fewer. */
int rounds_within_cap(int usual);

/* After the rounds since `start`, in one of so many turns that share a contest's rounds and time. */
bool needs_more_rounds(int rounds, double start, int turns);
int64_t tasks_so_far(void);

/* One gauge at a time. The second gives its peak. */
void begin_watching(double (*gauge)(void));
double end_watching(void);

double seconds(void);
/* Sorts them. */
double median(double *times, int count);
void let_threads_settle(void);
/* Each starts the workers, so that no time that is taken afterwards includes that. */
void start_workers(void);
const tg_device_info *device(int index);
bool uses_gpu(void);
void require_gpu(void);
/* Of a packed one. */
tg_matrix wrapped_array(tg_type type, int64_t rows, int64_t cols, void *data);
/* Each ends the program with a message. */
_Noreturn void give_up(const char *message);
_Noreturn void give_up_with_usage(const char *message);
void must(tg_status status);

#endif
