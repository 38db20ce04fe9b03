/* Times the drop-in libraries against the LAPACK or ScaLAPACK that they stand in front of, through the same symbols. */
#include "tools/drop-in-bench/operands.h"
#include "tools/drop-in-bench/ranks.h"

#include <dlfcn.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ROUNDS = 5, NAME_SIZE = 32 };

static const double MOST_SECONDS_FOR_A_ROW = 3;
/* Random matrices have a condition of about 100 n, which two right solutions may differ by. */
static const double MOST_APART = 1e-8;

typedef struct {
    const char *name, *symbol, *signature;
    int result;
    bool is_dominant;
    const char *after;
} contest;

static const contest contests[] = {
    {"gemm", "dgemm_", "'N'N nnn 1 a b 1 c", C, false, NULL},
    {"syrk", "dsyrk_", "'L'N nn 1 a 1 c", C, false, NULL},
    {"trsm", "dtrsm_", "'L'L'N'N nn 1 a b", B, true, NULL},
    {"potrf", "dpotrf_", "'L n a i", A, true, NULL},
    {"getrf", "dgetrf_", "mn a p i", A, false, NULL},
    {"gesv", "dgesv_", "nk a p b i", A, false, NULL},
    {"getrs", "dgetrs_", "'N nn a p b i", B, false, "getrf"},
    {"potri", "dpotri_", "'L n a i", A, true, "potrf"},
    {"getri", "dgetri_", "n a p w [j] i", A, false, "getrf"},
    {"geqrf", "dgeqrf_", "mn a t w i", A, false, NULL},
    {"ormqr", "dormqr_", "'L'T mnn a t c w i", C, false, "geqrf"},
    {"orgqr", "dorgqr_", "mnn a t w i", A, false, "geqrf"},
    {"gels", "dgels_", "'N mnk a b w i", A, false, NULL},
    {"sygst", "dsygst_", "k 'L n a b [u] i", A, true, NULL},
    {"syevd", "dsyevd_", "'V'L n a v [c] w j i", VALUES, false, NULL},
    {"syevd-values", "dsyevd_", "'N'L n a v [c] w j i", VALUES, false, NULL},
    {"gesvd", "dgesvd_", "'N'N mn a v b c w i", VALUES, false, NULL},
    {"gesvd-vectors", "dgesvd_", "'V'V mn a v b c w i", VALUES, false, NULL},
    {"gesdd", "dgesdd_", "'S mn a v b c w u i", VALUES, false, NULL},
};

enum { CONTEST_COUNT = sizeof contests / sizeof contests[0] };

static int usage(void)
{
    fputs("Usage: [mpirun -n N] tegula-drop-in-bench [scalapack] WORK:SIZE[,SIZE...]...\n"
          "A size is an order, or MbyN for the QR routines. The work is one of:",
          stderr);
    for (int c = 0; c < CONTEST_COUNT; c++)
        fprintf(stderr, " %s", contests[c].name);
    fputs("\ngesdd and syevd-values are LAPACK's alone, and gesvd-vectors is ScaLAPACK's.\n", stderr);
    return 2;
}

static const contest *find_contest(const char *name, size_t length)
{
    for (int c = 0; c < CONTEST_COUNT; c++)
        if (strlen(contests[c].name) == length && strncmp(contests[c].name, name, length) == 0)
            return &contests[c];
    return NULL;
}

static void *routine_in(void *library, const contest *c)
{
    char symbol[NAME_SIZE];
    snprintf(symbol, sizeof symbol, "%s%s", ranks.is_grid ? "p" : "", c->symbol);
    return dlsym(library, symbol);
}

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double seconds[], int count)
{
    qsort(seconds, (size_t)count, sizeof *seconds, by_value);
    return (seconds[(count - 1) / 2] + seconds[count / 2]) / 2;
}

static bool run_row(void *library, const contest *c, int m, int n)
{
    operands input = new_operands(m, n, c->is_dominant);
    const contest *before = c->after ? find_contest(c->after, strlen(c->after)) : NULL;
    if (before)
        time_call(routine_in(RTLD_DEFAULT, before), before->signature, &input);
    operands warm_up = copy_of(&input);
    const double first = time_call(routine_in(library, c), c->signature, &warm_up);
    free_operands(&warm_up);

    const bool upper_only = strcmp(c->name, "geqrf") == 0 || strcmp(c->name, "gels") == 0;
    double of_peer[ROUNDS], ours[ROUNDS], spent = 0, apart = 0;
    int rounds = 0;
    for (; rounds < ROUNDS && spent < MOST_SECONDS_FOR_A_ROW; rounds++) {
        operands x = copy_of(&input), y = copy_of(&input);
        spent += of_peer[rounds] = time_call(routine_in(RTLD_DEFAULT, c), c->signature, &x);
        spent += ours[rounds] = time_call(routine_in(library, c), c->signature, &y);
        apart = fmax(apart, difference(&x, &y, c->result, upper_only));
        free_operands(&x);
        free_operands(&y);
    }
    free_operands(&input);

    const bool is_right = apart <= MOST_APART && !isnan(spent);
    const double peer_time = median(of_peer, rounds), our_time = median(ours, rounds);
    if (ranks.rows.own == 0 && ranks.cols.own == 0)
        printf("%-14s %8d %6d %10.1f %10.1f %7.2fx %10.1f %6d %7.0e%s\n", c->name, m, n, 1e3 * peer_time,
               1e3 * our_time, peer_time / our_time, 1e3 * first, rounds, apart, is_right ? "" : " WRONG");
    return is_right;
}

/* Gives the exit status. */
static int run_rows(void *library, char *word)
{
    char *rest = word + strcspn(word, ":");
    const contest *c = find_contest(word, (size_t)(rest - word));
    if (!c || !*rest || !routine_in(library, c) || !routine_in(RTLD_DEFAULT, c))
        return usage();
    int status = 0;
    do {
        const long m = strtol(rest + 1, &rest, 10), n = strncmp(rest, "by", 2) == 0 ? strtol(rest + 2, &rest, 10) : m;
        if (n < 1 || m < n || m > 1 << 24 || (m != n && !strchr(c->signature, 'm')) || (*rest && *rest != ','))
            return usage();
        status |= !run_row(library, c, (int)m, (int)n);
    } while (*rest);
    return status;
}

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    const bool on_grid = argc > 1 && strcmp(argv[1], "scalapack") == 0;
    if (argc < 2 + on_grid)
        return usage();
    setenv("TEGULA_COMPAT_MIN_SIZE", "0", 0);
    void *library = dlopen(on_grid ? "libtegula-scalapack.so.0" : "libtegula-lapack.so.0", RTLD_NOW | RTLD_LOCAL);
    if (!library || (on_grid && !join_grid())) {
        fprintf(stderr, "%s\n", library ? "this build has no ScaLAPACK" : dlerror());
        return EXIT_FAILURE;
    }
    if (ranks.rows.own == 0 && ranks.cols.own == 0)
        printf("%-14s %8s %6s %10s %10s %8s %10s %6s %7s\n", "Work", "m", "n", "Peer, ms", "Ours, ms", "Ratio",
               "First, ms", "Rounds", "Apart");
    int status = 0;
    for (int a = 1 + on_grid; a < argc && status < 2; a++)
        status |= run_rows(library, argv[a]);
    leave_grid();
    return status < 2 ? status : 2;
}
