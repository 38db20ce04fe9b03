/* No routine gives a wrong answer in silence. Each runs on tame inputs, which the other suites hold against LAPACK, and
 * then on the same ones spoiled or scaled by powers of two, from which its answer must follow. */
#include "lawful_run.h"
#include "promises.h"

#include "tests/qr/reflectors.h"
#include "tests/support/ranks.h"
#include "tests/support/sweep.h"

#include <float.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

/* Tiles with a thin solve and without, and the model's choice, which is one task of the vendor's or our large kernels.
 */
static const layout layouts[] = {{14, 11, 9, 4}, {13, 10, 3, 4}, {75, 68, 65, 0}};

typedef struct {
    lawful_problem problem;
    const char *name;
    operand_values inputs;
    lawful_outcome outcome;
} baseline;

/* ---- Complaints are gathered, so that one run shows all that is wrong with a routine. ---- */

static char complaints[1500];

static void FORMAT(2) complain(const char *what, const char *format, ...)
{
    char text[sizeof complaints];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    const size_t used = strlen(complaints);
    (void)snprintf(complaints + used, sizeof complaints - used, "\n       %.200s: %.200s", what, text);
}

/* ---- Numbers ---- */

typedef struct {
    int least, most; /* exponents of normal numbers */
} exponent_range;

static exponent_range range_of(tg_type type)
{
    if (type == TG_HALF)
        return (exponent_range){-14, 15};
    return type == TG_DOUBLE || type == TG_COMPLEX_DOUBLE ? (exponent_range){DBL_MIN_EXP - 1, DBL_MAX_EXP - 1}
                                                          : (exponent_range){FLT_MIN_EXP - 1, FLT_MAX_EXP - 1};
}

/* How far the subnormal inputs lie below the normal numbers. They lose none of their bits there. */
static int subnormal_depth(tg_type type)
{
    return type == TG_HALF || type == TG_BFLOAT16 ? 2 : 6;
}

static bool is_finite(tg_scalar x)
{
    return isfinite(creal(x)) && isfinite(cimag(x));
}

static bool has_only_finite(dense A)
{
    FOR_EACH_ELEMENT (A, i, j)
        if (!is_finite(AT(A, i, j)))
            return false;
    return true;
}

/* Times 2^exponent, which may be no number itself. */
static dense shifted(dense A, int exponent, bool is_packed)
{
    const dense B = constant(A.rows, A.cols, 0);
    FOR_EACH_ELEMENT (A, i, j) {
        const int own = is_packed && i > j ? 0 : exponent;
        AT(B, i, j) = CMPLX(ldexp(creal(AT(A, i, j)), own), ldexp(cimag(AT(A, i, j)), own));
    }
    return B;
}

/* The first finite element that is further from the expected one than rounding explains, in words, or NULL. */
static const char *wrong_element(const baseline *b, int o, dense actual, dense expected, double size, double roundoff)
{
    const lawful_operand *operand = &b->problem.routine->operands[o];
    const bool has_free_phases = operand->traits & HAS_FREE_PHASES;
    const double n = (double)b->problem.extents[N], norm_over_gap = 2 * n;
    /* Narrow types are summed in float, and rounded once. */
    const double growth = (int)b->problem.type < TYPE_COUNT ? RESIDUAL_LIMIT * sqrt(n) : 4;
    const double slack = growth * (has_free_phases ? norm_over_gap : 1) * roundoff * size;
    FOR_EACH_ELEMENT (actual, i, j) {
        const tg_scalar found = AT(actual, i, j), wanted = AT(expected, i, j);
        const double error = has_free_phases ? fabs(cabs(found) - cabs(wanted)) : cabs(found - wanted);
        if (is_finite(found) && !(error <= (operand->traits & AS_PIVOTS ? 0 : slack)))
            return scratch_text("%s(%d, %d) is %g%+gi, not %g%+gi", operand->name, (int)i, (int)j, creal(found),
                                cimag(found), creal(wanted), cimag(wanted));
    }
    return NULL;
}

/* ---- NaN, infinities and wild pivots ---- */

typedef enum { QUIET_NAN, NAN_OF_ALL_BITS, PLUS_INFINITY, MINUS_INFINITY, POISON_COUNT } poison;
typedef enum { ANYWHERE, ON_DIAGONAL, IN_LAST, IN_IMAGINARY_PART, EVERYWHERE, SPOT_COUNT } spot;

static double value_of(poison kind, const lawful_problem *p, const lawful_operand *operand)
{
    double of_all_bits = 0;
    memset(&of_all_bits, 0xff, sizeof of_all_bits);
    /* The last is a sound pivot in its low 32 bits. */
    const double pivots[] = {0, (double)p->extents[N] + 1, -HUGE_VAL, 0x1p32 + (double)p->extents[N]};
    const double numbers[] = {NAN, of_all_bits, HUGE_VAL, -HUGE_VAL};
    return (operand->traits & AS_PIVOTS ? pivots : numbers)[kind];
}

static bool has_spot(const lawful_problem *p, const lawful_operand *operand, spot where)
{
    const bool is_single = operand->rows == ONE && operand->cols == ONE;
    if (where == IN_IMAGINARY_PART)
        return is_complex(type_of_operand(p, operand));
    if (where == ON_DIAGONAL)
        return operand->rows != ONE && operand->cols != ONE && !(operand->traits & ONLY_BELOW);
    return where == ANYWHERE || !is_single;
}

/* The imaginary parts of a Hermitian diagonal are not read. */
static int64_t choose_index(const lawful_operand *operand, dense A, spot where)
{
    for (int64_t last = A.rows * A.cols - 1;; last--) {
        const int64_t index = where == IN_LAST ? last : random_below(A.rows * A.cols);
        const int64_t i = index % A.rows, j = index / A.rows;
        const bool is_ignored = where == IN_IMAGINARY_PART && operand->traits & POSITIVE && i == j;
        if (element_counts(operand, i, j) && !is_ignored && (where != ON_DIAGONAL || i == j))
            return index;
    }
}

static operand_values spoiled(const baseline *b, int o, spot where, int64_t index, double value)
{
    operand_values inputs = b->inputs;
    const dense A = inputs.of[o] = scaled(1, inputs.of[o]);
    FOR_EACH_ELEMENT (A, i, j)
        if (where == EVERYWHERE ? element_counts(&b->problem.routine->operands[o], i, j) : i + j * A.rows == index)
            AT(A, i, j) =
                where == IN_IMAGINARY_PART ? CMPLX(creal(AT(A, i, j)), value) : CMPLX(value, cimag(AT(A, i, j)));
    return inputs;
}

static const char *wrong_output(const baseline *b, const lawful_outcome *actual, const lawful_outcome *expected)
{
    const char *wrong = NULL;
    FOR_EACH_OPERAND (&b->problem, o, operand)
        if (!wrong && operand->traits & IS_WRITTEN)
            wrong = wrong_element(b, o, actual->values.of[o], expected->values.of[o], largest(b->outcome.values.of[o]),
                                  unit_roundoff(b->problem.type));
    return wrong;
}

static bool carries(const baseline *b, const lawful_outcome *outcome, tg_status verdict, const char *what)
{
    tg_status found = outcome->refusal ? outcome->refusal : verdict;
    FOR_EACH_OPERAND (&b->problem, o, operand)
        if (found == verdict && operand->traits & IS_WRITTEN)
            found = outcome->statuses[o];
    if (found != verdict)
        complain(what, "gives \"%s\", not \"%s\"", tg_status_string(found), tg_status_string(verdict));
    return found == verdict;
}

/* Without a verdict, an element that stays finite must not depend on the poison, or be the limit for an infinity. */
static void spoil(const baseline *b, int o, poison kind, spot where)
{
    static const char *const spots[] = {"an element", "a diagonal element", "the last element", "an imaginary part",
                                        "all"};
    const lawful_problem *p = &b->problem;
    const lawful_operand *victim = &p->routine->operands[o];
    const double value = value_of(kind, p, victim);
    const int64_t index = choose_index(victim, b->inputs.of[o], where);
    const char *what = scratch_text("%s, %g in %s of %s", b->name, value, spots[where], victim->name);
    const lawful_outcome outcome = run_lawfully(p, spoiled(b, o, where, index, value), what);
    if ((victim->traits & AS_SCALAR && outcome.refusal == TG_INVALID_ARGUMENT) ||
        !carries(b, &outcome, victim->verdict, what) || victim->verdict)
        return;

    const char *wrong = wrong_output(b, &outcome, &b->outcome);
    if (wrong && isinf(value)) {
        const double huge = copysign(ldexp(1, p->type == TG_HALF ? 15 : range_of(p->type).most / 3), value);
        const lawful_outcome limit = run_lawfully(p, spoiled(b, o, where, index, huge), what);
        wrong = wrong_output(b, &outcome, &limit);
    }
    bool is_lost = isnan(value);
    for (int r = 0; r < MOST_LAW_OPERANDS; r++)
        is_lost &= has_only_finite(outcome.values.of[r]);
    if (wrong || is_lost)
        complain(what, "%s", wrong ? wrong : "all outputs are finite");
}

/* ---- Scales ---- */

/* Near the ends of the range the result must be right. At them it may also fail, or overflow. */
typedef enum { NEAR_THE_TOP, NEAR_THE_BOTTOM, AT_THE_TOP, AMONG_SUBNORMALS, SCALE_COUNT } scale;

static int highest_degree(const lawful_problem *p, int law)
{
    int highest = 0;
    FOR_EACH_OPERAND (p, o, operand)
        highest = (int)fmax(highest, fmax(abs(operand->given[law]), abs(operand->result[law])));
    return highest;
}

/* That of the operands of the highest degree. */
static int exponent_for(scale kind, tg_type type)
{
    enum { ROOM_FOR_SUMS = 14 };
    const exponent_range range = range_of(type);
    const int exponents[] = {range.most - ROOM_FOR_SUMS, range.least + ROOM_FOR_SUMS, range.most,
                             range.least - subnormal_depth(type)};
    return exponents[kind];
}

static const char *wrong_at_scale(const baseline *b, int o, dense actual, int exponent, double roundoff)
{
    const unsigned traits = b->problem.routine->operands[o].traits;
    dense expected = b->outcome.values.of[o];
    if (traits & IS_LOGARITHM)
        expected = constant(1, 1, AT(expected, 0, 0) + (double)(b->problem.extents[N] * exponent) * M_LN2);
    else
        actual = shifted(actual, -exponent, traits & ENDS_PACKED);
    return wrong_element(b, o, actual, expected, largest(expected), roundoff);
}

static void rescale(const baseline *b, int law, scale kind)
{
    const lawful_problem *p = &b->problem;
    const int degree = highest_degree(p, law);
    if (degree == 0)
        return;
    const int step = exponent_for(kind, p->type) / degree;
    operand_values inputs = b->inputs;
    const char *what = b->name;
    int least = range_of(p->type).least;
    FOR_EACH_OPERAND (p, o, operand) {
        least = (int)fmin(least, fmin(step * operand->given[law], step * operand->result[law]));
        if (operand->given[law]) {
            inputs.of[o] = shifted(inputs.of[o], step * operand->given[law], operand->traits & GIVEN_PACKED);
            what = scratch_text("%s, %s 2^%d", what, operand->name, step * operand->given[law]);
        }
    }
    const lawful_outcome outcome = run_lawfully(p, inputs, what);
    const bool must_be_right = kind == NEAR_THE_TOP || kind == NEAR_THE_BOTTOM;
    if ((must_be_right || outcome.refusal) && !carries(b, &outcome, TG_OK, what))
        return;
    const double roundoff = ldexp(unit_roundoff(p->type), range_of(p->type).least - least);
    FOR_EACH_OPERAND (p, o, operand) {
        if (!(operand->traits & IS_WRITTEN) || outcome.statuses[o] != TG_OK)
            continue;
        const char *wrong = wrong_at_scale(b, o, outcome.values.of[o], step * operand->result[law], roundoff);
        if (wrong)
            complain(what, "scaled back, %s", wrong);
        else if (must_be_right && !has_only_finite(outcome.values.of[o]))
            complain(what, "%s is not finite", operand->name);
    }
}

/* ---- The cases ---- */

static bool takes_all(void)
{
    return getenv("TEGULA_TEST_ALL_EXTREMES");
}

/* One in `every`, at random but alike on all ranks. */
static bool is_taken(int every)
{
    return takes_all() || one_in(every);
}

/* A type meets one layout, and on a grid a routine meets one type of BLAS. */
static bool is_due(int routine, int type, int size)
{
    return takes_all() || ((routine + type + size) % COUNT(layouts) == 0 && is_our_share(routine / 3 + type) &&
                           (!this_launch || (routine + type) % TYPE_COUNT == 0));
}

static void run_cases(const lawful_routine *routine, tg_type type, layout size)
{
    const int sparing = size.tile ? 1 : 2;
    baseline b = {{routine, type, {1, size.m, size.n, size.k, size.n - 1}}};
    b.name = scratch_text("%s, %s, n=%d", routine->name, name_of(type), (int)size.n);
    use_tile(size.tile);
    b.inputs = tame_inputs(&b.problem, ldexp(unit_roundoff(type), 1 + subnormal_depth(type)));
    b.outcome = run_lawfully(&b.problem, b.inputs, b.name);
    if (!carries(&b, &b.outcome, TG_OK, b.name))
        return;
    FOR_EACH_OPERAND (&b.problem, o, operand) {
        ck_assert(has_only_finite(b.outcome.values.of[o]));
        for (int c = 0; operand->traits & IS_READ && c < POISON_COUNT * SPOT_COUNT; c++)
            if (has_spot(&b.problem, operand, c / POISON_COUNT) && is_taken(8 * sparing))
                spoil(&b, o, c % POISON_COUNT, c / POISON_COUNT);
    }
    for (int c = 0; c < LAW_COUNT * SCALE_COUNT; c++)
        if (is_taken(sparing))
            rescale(&b, c / SCALE_COUNT, c % SCALE_COUNT);
}

START_TEST(no_answer_is_wrong_in_silence)
{
    const lawful_routine *routine = &lawful_routines[_i];
    complaints[0] = '\0';
    for (int type = 0; type < FLOATING_TYPE_COUNT; type++) {
        for (int l = 0; routine->types & 1U << type && l < COUNT(layouts); l++) {
            if (is_due(_i, type, l))
                run_cases(routine, (tg_type)type, layouts[l]);
            clean_up();
        }
    }
    describe("%s", routine->name);
    ck_assert_msg(!*complaints, "%s", complaints);
}
END_TEST

/* Any v and tau make a matrix I - tau v v^H, if not a unitary one. */
START_TEST(any_reflectors_are_applied_as_by_lapack)
{
    const tg_type type = (tg_type)(_i % TYPE_COUNT);
    const layout size = layouts[_i / TYPE_COUNT];
    const double least = ldexp(1, range_of(type).least), odd[] = {0, least, least / 64, -1, 4};
    use_tile(size.tile);
    const dense tau = random_dense(type, size.n, 1);
    for (int k = 0; k < COUNT(odd); k++)
        AT(tau, random_below(size.n), 0) = odd[k];
    const view A = new_holding(type, scaled(1 / sqrt((double)size.m), random_dense(type, size.m, size.n)));
    const view T = new_holding(type, tau), C = new_holding(type, identity(size.m));
    const view Q = new_matrix(type, size.m, size.m);
    assert_ok(tg_orgqr(context, use(A), use(T), use(Q)));
    assert_ok(tg_ormqr(context, TG_RIGHT, TG_PLAIN, use(A), use(T), use(C)));
    const dense expected = lapack_q((reflectors){seen(A), seen(T)}, size.m);
    assert_close(result_of(Q), expected, one_norm(expected), size.m, type);
    assert_close(result_of(C), expected, one_norm(expected), size.m, type);
}
END_TEST

Suite *extremes_suite(void)
{
    Suite *suite = suite_create("extremes");
    add_loop_test(suite, no_answer_is_wrong_in_silence, lawful_routine_count);
    add_loop_test(suite, any_reflectors_are_applied_as_by_lapack, TYPE_COUNT * COUNT(layouts));
    return suite;
}
