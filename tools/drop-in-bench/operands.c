#include "tools/drop-in-bench/operands.h"

#include "compat/fortran.h"
#include "tools/drop-in-bench/ranks.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static void *zeros(size_t count)
{
    void *memory = calloc(count ? count : 1, sizeof(double));
    if (!memory) {
        fputs("out of memory\n", stderr);
        exit(EXIT_FAILURE);
    }
    return memory;
}

static int global_index(int local, turn t)
{
    return (local / BLOCK * t.count + t.own) * BLOCK + local % BLOCK;
}

static int own_share(int size, turn t)
{
    int count = 0;
    while (global_index(count, t) < size)
        count++;
    return count;
}

operands new_operands(int m, int n, bool dominant)
{
    operands o = {m, n, own_share(m, ranks.rows), own_share(n, ranks.cols), {0}, {NULL}};
    unsigned short seed[3] = {1, (unsigned short)ranks.rows.own, (unsigned short)ranks.cols.own};
    for (int a = 0; a < ARRAY_COUNT; a++) {
        o.lengths[a] = a <= C ? (size_t)o.own_rows * (size_t)o.own_cols : (size_t)m + BLOCK;
        double *next = o.arrays[a] = zeros(o.lengths[a]);
        for (int j = 0; j < o.own_cols && a <= C; j++)
            for (int i = 0; i < o.own_rows; i++)
                *next++ = dominant && global_index(i, ranks.rows) == global_index(j, ranks.cols) ? n : erand48(seed);
    }
    return o;
}

operands copy_of(const operands *original)
{
    operands o = *original;
    for (int a = 0; a < ARRAY_COUNT; a++)
        o.arrays[a] = memcpy(zeros(o.lengths[a]), original->arrays[a], o.lengths[a] * sizeof(double));
    return o;
}

void free_operands(operands *o)
{
    for (int a = 0; a < ARRAY_COUNT; a++)
        free(o->arrays[a]);
}

typedef struct {
    double *work, *spare;
    int *iwork;
    int work_length, iwork_length, info;
} scratch;

static void call(void *routine, const char *signature, operands *o, scratch *s)
{
    int one = 1, ld = o->own_rows > 0 ? o->own_rows : 1;
    int descriptor[] = {1, ranks.context, o->m, o->n, BLOCK, BLOCK, 0, 0, ld};
    double unity = 1;
    const char *names = "mnk1abctvpwjui";
    const void *meanings[] = {&o->m,
                              &o->n,
                              &one,
                              &unity,
                              o->arrays[A],
                              o->arrays[B],
                              o->arrays[C],
                              o->arrays[TAU],
                              o->arrays[VALUES],
                              o->arrays[PIVOTS],
                              s->work,
                              s->iwork,
                              s->spare,
                              &s->info};
    const void *w[MOST_WORDS] = {NULL}, **next = w;
    for (const char *at = signature; *at; at++) {
        if (*at == '[' && !ranks.is_grid)
            at = strchr(at, ']');
        const char token = *at, *name = strchr(names, token);
        if (token == '\'')
            *next++ = ++at;
        else if (name)
            *next++ = meanings[name - names];
        if (token == 'w' || token == 'j')
            *next++ = token == 'w' ? &s->work_length : &s->iwork_length;
        for (int offset = 0; offset < 2 && strchr("abc", token) && ranks.is_grid; offset++)
            *next++ = &one;
        if (strchr("abc", token))
            *next++ = ranks.is_grid ? descriptor : &ld;
    }
    const void *const lengths[] = {LETTER_LENGTHS};
    for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++)
        *next++ = lengths[i];
    call_with_words(routine, w);
}

static double seconds_together(void)
{
    largest_of_all(0);
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

double time_call(void *routine, const char *signature, operands *o)
{
    double work_length = 1;
    int iwork_length = 1;
    scratch s = {&work_length, zeros(8 * (size_t)o->n), &iwork_length, -1, -1, 0};
    if (strchr(signature, 'w'))
        call(routine, signature, o, &s);
    s = (scratch){zeros((size_t)work_length), s.spare, zeros((size_t)iwork_length), (int)work_length, iwork_length, 0};
    const double start = seconds_together();
    call(routine, signature, o, &s);
    const double seconds = largest_of_all(seconds_together() - start);
    free(s.work);
    free(s.iwork);
    free(s.spare);
    return s.info ? (double)NAN : seconds;
}

double difference(const operands *x, const operands *y, int array, bool upper_only)
{
    double largest = 0, apart = 0;
    for (size_t e = 0; e < x->lengths[array]; e++) {
        if (upper_only && global_index((int)(e % (size_t)x->own_rows), ranks.rows) >
                              global_index((int)(e / (size_t)x->own_rows), ranks.cols))
            continue;
        const double gap = fabs(fabs(x->arrays[array][e]) - fabs(y->arrays[array][e]));
        largest = fmax(largest, fabs(x->arrays[array][e]));
        apart = isnan(gap) ? (double)INFINITY : fmax(apart, gap);
    }
    return largest_of_all(apart) / largest_of_all(largest);
}
