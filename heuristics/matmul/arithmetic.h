/* A search makes thousands of estimates, and libm's fmax, ceil and pow would take most of its time. */
#ifndef HEURISTICS_MATMUL_ARITHMETIC_H
#define HEURISTICS_MATMUL_ARITHMETIC_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#define LENGTH(array) ((int)(sizeof(array) / sizeof *(array)))

static inline double larger(double a, double b)
{
    return a > b ? a : b;
}

static inline double smaller(double a, double b)
{
    return a < b ? a : b;
}

/* These two are for numbers from 0. */
static inline double rounded_down(double x)
{
    return x < 0x1p52 ? (double)(int64_t)x : x;
}

static inline double rounded_up(double x)
{
    const double whole = rounded_down(x);
    return whole < x ? whole + 1 : whole;
}

static inline double fourth_power(double x)
{
    return x * x * (x * x);
}

static inline double fourth_root(double x)
{
    return sqrt(sqrt(x));
}

/* The time of two things that overlap, but disturb each other when they take about as long: much, and little. */
static inline double loose_overlap(double a, double b)
{
    return sqrt(a * a + b * b);
}

static inline double tight_overlap(double a, double b)
{
    return fourth_root(fourth_power(a) + fourth_power(b));
}

static inline bool is_power_of_two(int64_t x)
{
    return x > 0 && (x & (x - 1)) == 0;
}

#endif
