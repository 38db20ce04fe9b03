/* The last phases of a merge: the roots of 1 + sum(weight / (pole - x)), and the vectors that go with them. */
#ifndef CODELETS_TRIDIAGONAL_SECULAR_H
#define CODELETS_TRIDIAGONAL_SECULAR_H

#include "codelets/tridiagonal/table.h"

/* After the steps of the model, there are far more left than bisection needs. */
enum { MODEL_STEPS = 40, MOST_ROOT_STEPS = 400 };

/* The slots of a node's roots. */
typedef struct {
    int start, end;
} roots;

HOST_AND_GPU roots roots_around(const merge_job *m, int row)
{
    const int start = node_around(m->level, row).start;
    const roots r = {start, start + (int)*cell(m->own, ROOT_COUNT, start)};
    return r;
}

/* Seen from one pole towards the root, the function rises from minus infinity with the distance. */
typedef struct {
    const double *poles, *weights;
    roots range;
    int origin;
    double way; /* 1 or -1 */
} secular_equation;

/* Without the origin's term. */
typedef struct {
    double value, size, slope_behind, slope_ahead;
} secular_sums;

HOST_AND_GPU void add_terms(const secular_equation *q, int first, int end, double distance, double *sum, double *slope)
{
    const double origin = q->poles[q->origin];
    double own_sum = 0, own_slope = 0;
    for (int k = first + OWN_LANE; k < end; k += LANES) {
        const double reciprocal = 1 / (q->way * (q->poles[k] - origin) - distance), term = q->weights[k] * reciprocal;
        own_sum += term;
        own_slope += term * reciprocal;
    }
    *sum = lanes_sum(own_sum);
    *slope = lanes_sum(own_slope);
}

HOST_AND_GPU secular_sums sums_at(const secular_equation *q, double distance)
{
    double left, right, left_slope, right_slope;
    add_terms(q, q->range.start, q->origin, distance, &left, &left_slope);
    add_terms(q, q->origin + 1, q->range.end, distance, &right, &right_slope);
    const secular_sums s = {q->way + left + right, 1 + fabs(left) + fabs(right), q->way > 0 ? left_slope : right_slope,
                            q->way > 0 ? right_slope : left_slope};
    return s;
}

/* The zero of c - near / x + far / (gap - x), which has the function's value and slope. The slope of the poles behind
 * the origin goes to the origin or to the pole at `gap`, which for the last root lies behind. */
HOST_AND_GPU double zero_of_model(secular_sums s, double weight, double distance, double gap, bool keeps_weight)
{
    const double to_origin = keeps_weight ? 0 : s.slope_behind;
    const double to_other = s.slope_ahead + (keeps_weight ? s.slope_behind : 0), rest = gap - distance;
    const double near = weight + distance * distance * to_origin, far = rest * rest * to_other;
    const double c = s.value + distance * to_origin - rest * to_other;
    const double linear = c * gap + near + far, apart = c * gap - near + far;
    const double half = (linear + copysign(sqrt(apart * apart + 4 * near * far), linear)) / 2;
    return (linear > 0) == (gap > 0) ? near * gap / half : half / c;
}

HOST_AND_GPU double between(double low, double high)
{
    return low == 0 ? high / 64 : high > 4 * low ? sqrt(low) * sqrt(high) : (low + high) / 2;
}

/* From the sums halfway to `high`. Returns whether it converged. */
HOST_AND_GPU bool find_distance(const secular_equation *q, secular_sums s, double gap, double high, double *distance)
{
    const double weight = q->weights[q->origin];
    double low = 0, x = high / 2, before = 0;
    bool keeps_weight = true;
    for (int step = 0; step < MOST_ROOT_STEPS; step++) {
        const double value = s.value - weight / x;
        *distance = x;
        if (fabs(value) <= 4 * ROUNDOFF * (s.size + weight / x))
            return true;
        *(value < 0 ? &low : &high) = x;
        keeps_weight ^= value * before > 0 && fabs(value) > fabs(before) / 10;
        before = value;
        double next = zero_of_model(s, weight, x, gap, keeps_weight);
        if (fabs(next - x) <= 2 * ROUNDOFF * x)
            return true;
        if (step >= MODEL_STEPS || !(next > low && next < high))
            next = between(low, high);
        if (!(next > low && next < high))
            return true;
        x = next;
        s = sums_at(q, x);
    }
    return false;
}

HOST_AND_GPU double total_weight(const secular_equation *q)
{
    double sum = 0;
    for (int k = q->range.start + OWN_LANE; k < q->range.end; k += LANES)
        sum += q->weights[k];
    return lanes_sum(sum);
}

HOST_AND_GPU void find_root(const merge_job *m, int slot)
{
    secular_equation q = {cell(m->own, POLE, 0), cell(m->own, WEIGHT, 0), roots_around(m, slot), slot, 1};
    double distance = slot < q.range.end ? q.weights[slot] : 0;
    if (slot < q.range.end && q.range.end - q.range.start > 1) {
        const bool is_last = slot == q.range.end - 1;
        const double gap = q.poles[is_last ? slot - 1 : slot + 1] - q.poles[slot];
        const double high = is_last ? 2 * total_weight(&q) : gap;
        secular_sums s = sums_at(&q, high / 2);
        if (!is_last && s.value < q.weights[slot] / (high / 2)) {
            q.origin++;
            q.way = -1;
            s = sums_at(&q, high / 2);
        }
        if (!find_distance(&q, s, gap, high, &distance))
            *m->info = 1;
    }
    *cell(m->result, ORIGIN, slot) = q.poles[q.origin];
    *cell(m->result, OFFSET, slot) = q.way * distance;
}

/* As Gu and Eisenstat showed, the vectors are orthogonal only with these. A common factor is left out. */
HOST_AND_GPU void correct_length(const merge_job *m, int slot)
{
    const roots r = roots_around(m, slot);
    const double *poles = cell(m->own, POLE, 0), *origins = cell(m->own, ORIGIN, 0), *offsets = cell(m->own, OFFSET, 0);
    const double pole = poles[slot];
    double product = 1;
    for (int k = r.start + OWN_LANE; k < r.end && slot < r.end; k += LANES)
        product *= ((origins[k] - pole) + offsets[k]) / (k == slot ? 1 : poles[k] - pole);
    *cell(m->result, EXACT_LENGTH, slot) = sqrt(fabs(over_lanes(product, true)));
}

HOST_AND_GPU void describe_row(const merge_job *m, int row)
{
    const int chain = (int)*cell(m->own, CHAIN, row);
    const bool is_alone = chain == NO_CHAIN;
    *cell(m->result, ROW_POLE, row) = is_alone ? HUGE_VAL : *cell(m->own, POLE, chain);
    *cell(m->result, ROW_WEIGHT, row) =
        is_alone ? 0
                 : *cell(m->own, COMPONENT, row) / *cell(m->own, LENGTH, chain) * *cell(m->own, EXACT_LENGTH, chain);
}

HOST_AND_GPU void normalize_slot(const merge_job *m, int slot)
{
    const roots r = roots_around(m, slot);
    const bool is_root = slot < r.end;
    const double *poles = cell(m->own, POLE, 0), *lengths = cell(m->own, EXACT_LENGTH, 0);
    const double *firsts = cell(m->own, ROTATED_FIRST, 0), *lasts = cell(m->own, ROTATED_LAST, 0);
    const double origin = *cell(m->own, ORIGIN, slot), offset = *cell(m->own, OFFSET, slot);
    double square = 0, first = 0, last = 0;
    for (int k = r.start + OWN_LANE; k < r.end && is_root; k += LANES) {
        const double element = lengths[k] / ((poles[k] - origin) - offset);
        square += element * element;
        first += element * firsts[k];
        last += element * lasts[k];
    }
    const double scale = is_root ? 1 / sqrt(lanes_sum(square)) : 0;
    *cell(m->result, SCALE, slot) = scale;
    *cell(m->result, EIGENVALUE, slot) = origin + offset;
    *cell(m->result, FIRST_ELEMENT, slot) = is_root ? scale * lanes_sum(first) : firsts[slot];
    *cell(m->result, LAST_ELEMENT, slot) = is_root ? scale * lanes_sum(last) : lasts[slot];
    describe_row(m, slot);
}

#endif
