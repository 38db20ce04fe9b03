#include "tools/bench/scaling/scaling.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static bool any_wrong;

double thread_seconds(void)
{
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (double)used.tv_sec + 1e-9 * (double)used.tv_nsec;
}

tg_matrix diagonal_matrix(int64_t rows, int64_t cols, double diagonal)
{
    tg_matrix A;
    must(tg_create(NULL, &A, TG_DOUBLE, rows, cols));
    must(tg_laset(NULL, 0, diagonal, A));
    return A;
}

tg_matrix sparse_identity(int order)
{
    int32_t *indices = malloc((size_t)order * sizeof *indices);
    double *values = malloc((size_t)order * sizeof *values);
    if (!indices || !values)
        give_up("the host is out of memory");
    for (int i = 0; i < order; i++) {
        indices[i] = i;
        values[i] = 1;
    }
    const tg_pattern pattern = {TG_COO, TG_INT32, .entries = order, .row_indices = indices, .col_indices = indices};
    tg_matrix S;
    must(tg_wrap_sparse(NULL, &S, TG_DOUBLE, order, order, &pattern, values));
    must(tg_adopt(S, free, values));
    free(indices);
    return S;
}

void print_against(double figure, double most, const char *unit)
{
    printf(" %7.1f%s (%.0f%s %-6s) |", figure, unit, most, unit, figure <= most ? "met" : "MISSED");
}

void end_row(bool is_right)
{
    any_wrong |= !is_right;
    puts(is_right ? "" : " WRONG");
    fflush(stdout);
}

bool starts_with(tg_matrix A, double expected)
{
    tg_scalar first = 0;
    return tg_element(A, 0, 0, &first) == TG_OK && cabs(first - expected) <= 1e-12 * fabs(expected);
}

static void run_word(const char *word, int64_t calls)
{
    const bool is_calls = strcmp(word, "calls") == 0, is_tiles = strcmp(word, "tiles") == 0;
    const char *name = is_calls || is_tiles ? NULL : word;
    int rows = is_tiles ? 0 : run_many_calls(name, calls);
    rows += is_calls ? 0 : run_many_tiles(name);
    if (rows == 0)
        give_up("scaling takes NAME=VALUE, calls, tiles, or the name of a row");
}

int run_scaling(char **arguments)
{
    int64_t calls = 1000000;
    bool has_rows = false;
    for (; *arguments; arguments++) {
        char name[OPTION_NAME_SIZE];
        const char *value = split_option(*arguments, name);
        has_rows |= !value;
        if (!value)
            run_word(*arguments, calls);
        else if (strcmp(name, "calls") != 0)
            set_option(name, value);
        else if ((calls = parse_number(&value)) < 10 || *value)
            give_up("calls is a number from 10");
    }
    if (!has_rows) {
        run_word("calls", calls);
        run_word("tiles", calls);
    }
    return any_wrong;
}
