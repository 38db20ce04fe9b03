/* Times Tegula beside the library that its users would otherwise call, in double precision. */
#ifndef BENCH_BENCH_H
#define BENCH_BENCH_H

#include "tegula.h"

typedef enum { POTRF, POTRS, GEMM, HERK, TRSM, COPY, LASET, NORM, ROUTINE_COUNT } routine_id;

enum { POTRS_COLUMNS = 16 };

/* Every routine reads the n x n matrix A, or not, and works on C, which starts as A's first elements. */
typedef struct {
    const char *name;
    double flops_over_n_cubed;
    int64_t rows, cols; /* of C; 0 stands for n */
    tg_status (*submit)(tg_matrix A, tg_matrix C);
} routine;

extern const routine routines[ROUTINE_COUNT];

/* A vendor's libraries, and the memory that they work on. */
typedef struct {
    const char *(*name)(routine_id id);
    double *(*allocate)(int64_t count);
    void (*release)(double *data);
    /* Uniform on (0, 1), with n on the diagonal: either triangle is positive definite. */
    void (*randomize)(double *A, int n);
    void (*copy)(double *to, const double *from, int64_t count);
    void (*start)(routine_id id, int n, const double *A, double *C);
    void (*finish)(void);
    /* Relative, in the Frobenius norm. Destroys `ours`. */
    double (*difference)(double *ours, const double *theirs, int64_t count);
} peer;

extern const peer host_peer;
#ifdef HAVE_CUDA
extern const peer gpu_peer;
double *allocate_pinned(int64_t count);
void release_pinned(double *data);
double gpu_bytes_in_use(void);
#endif

/* PINNED sets Tegula on pinned host memory against Tegula on the GPU's. */
typedef enum { DEVICE, PINNED, HOST } placement;

typedef struct {
    placement placement;
    routine_id routine;
    int n, count;
} contest;

typedef struct {
    double ours, theirs; /* medians, in seconds */
    double first;        /* our warm-up run */
    double difference;
    double extra_gpu_bytes; /* taken during our warm-up run, with the start of the workers if that fell to it */
    int64_t tasks;
} outcome;

outcome run_contest(contest what);
int run_demo(void);
/* Under mpirun. Returns the exit status. */
int run_on_grid(char **steps);

/* Every input is well conditioned, so both sides must agree to nearly every digit. */
static const double LARGEST_DIFFERENCE = 1e-12;

enum { OPTION_NAME_SIZE = 64 };

/* Moves *text past it. 0 if there is none. */
int parse_number(const char **text);
bool parse_row(const char *text, contest *row);
/* Returns the value of a step NAME=VALUE, or NULL. */
const char *split_option(const char *step, char name[OPTION_NAME_SIZE]);
void set_option(const char *name, const char *value);

double seconds(void);
/* Sorts them. */
double median(double *times, int count);
void let_threads_settle(void);
bool uses_gpu(void);
/* Each ends the program with a message. */
_Noreturn void give_up(const char *message);
void must(tg_status status);

#endif
