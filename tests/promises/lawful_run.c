#include "lawful_run.h"

#include "tests/eigen/spectra.h"
#include "tests/sparse/sparse_model.h"

tg_type type_of_operand(const lawful_problem *p, const lawful_operand *operand)
{
    if (operand->traits & AS_PIVOTS)
        return is_complex(p->type) ? TG_INT64 : TG_INT32;
    return operand->traits & AS_REAL ? real_type_of(p->type) : p->type;
}

bool element_counts(const lawful_operand *operand, int64_t i, int64_t j)
{
    const unsigned traits = operand->traits;
    return !(traits & AS_LOWER && i < j) && !(traits & ONLY_BELOW && i <= j) &&
           !(traits & AS_SPARSE && i != j && (i + 3 * j) % 5 > 1);
}

/* ---- Inputs ---- */

static tg_scalar tame_element(const lawful_problem *p, const lawful_operand *operand, int64_t i, int64_t j)
{
    const unsigned traits = operand->traits;
    const int64_t n = p->extents[N], rows = p->extents[operand->rows];
    if (traits & AS_PIVOTS)
        return (double)(i + 1 + random_below(n - i));
    const tg_scalar drawn = random_scalar(type_of_operand(p, operand));
    const tg_scalar phase = traits & POSITIVE && i == j ? 1 : drawn / cabs(drawn);
    const double size = 0.5 + 1.25 * fabs(creal(random_scalar(TG_DOUBLE)));
    if (traits & ASCENDING || (traits & DOMINANT && (traits & NEEDS_PIVOTS ? (i + n / 2) % rows : i) == j))
        return (traits & ASCENDING ? 1 : phase) * (0.5 + 1.375 * (double)(traits & ASCENDING ? i : j) / (double)n);
    if (traits & (DOMINANT | SLIGHT))
        return phase * size / (4 * (double)n);
    return traits & AS_SCALAR ? phase * 0.25 : phase * size;
}

operand_values tame_inputs(const lawful_problem *p, double quantum)
{
    operand_values inputs = {0};
    FOR_EACH_OPERAND (p, o, operand) {
        if (!(operand->traits & IS_READ))
            continue;
        const dense A = inputs.of[o] = constant(p->extents[operand->rows], p->extents[operand->cols], 0);
        FOR_EACH_ELEMENT (A, i, j) {
            const tg_scalar quanta = element_counts(operand, i, j) ? tame_element(p, operand, i, j) / quantum : 0;
            AT(A, i, j) = CMPLX(round(creal(quanta)), round(cimag(quanta))) * quantum;
        }
    }
    return inputs;
}

/* ---- The call ---- */

typedef struct {
    view dense;
    sparse_view sparse;
} placed_operand;

static sparse_view place_sparse(const lawful_problem *p, const lawful_operand *operand, dense values)
{
    outline entries = {values.rows, values.cols};
    FOR_EACH_ELEMENT (values, i, j)
        if (element_counts(operand, i, j))
            add_position(&entries, i, j);
    encoding how = random_scalar_encoding();
    how.has_duplicates = false;
    const sparse_view S = new_sparse(p->type, new_pattern(entries, how));
    FOR_EACH_ENTRY (S, e, at)
        set_entry(S, e, 0, AT(values, at.row, at.col));
    return operand->traits & AS_LOWER ? sparse_part(S, LOWER) : S;
}

static view place_dense(const lawful_problem *p, const lawful_operand *operand, dense values)
{
    const int64_t rows = p->extents[operand->rows], cols = p->extents[operand->cols];
    const tg_type type = type_of_operand(p, operand);
    const view whole = one_in(2) ? new_matrix(type, rows, cols) : oriented(new_matrix(type, cols, rows), ADJOINT);
    const view A = part_of(whole, operand->traits & AS_LOWER ? LOWER : FULL);
    if (values.values)
        fill(A, values);
    return A;
}

static dense collect(placed_operand placed, bool may_have_changed, tg_status *status)
{
    *status = tg_check(placed.sparse.of ? placed.sparse.handle : placed.dense.handle);
    if (!may_have_changed) {
        placed.sparse.of ? assert_sparse_untouched(placed.sparse) : assert_untouched(placed.dense);
        return (dense){0};
    }
    if (!placed.sparse.of)
        return outcome_of(placed.dense, *status);
    sparse_outcome_of(placed.sparse, *status);
    return expanded(placed.sparse);
}

lawful_outcome run_lawfully(const lawful_problem *p, operand_values inputs, const char *what)
{
    placed_operand placed[MOST_LAW_OPERANDS] = {0};
    lawful_arguments x = {p->type, p->routine->variant, .first_values = inputs.of[0]};
    FOR_EACH_OPERAND (p, o, operand) {
        if (operand->traits & AS_SCALAR)
            x.scalars[o] = inputs.of[o].values[0];
        else if (operand->traits & AS_SPARSE)
            x.matrices[o] = use_sparse(placed[o].sparse = place_sparse(p, operand, inputs.of[o]));
        else
            x.matrices[o] = use(placed[o].dense = place_dense(p, operand, inputs.of[o]));
    }
    describe("%s", what);
    lawful_outcome outcome = {p->routine->submit(&x)};
    FOR_EACH_OPERAND (p, o, operand) {
        if (operand->traits & AS_SCALAR)
            continue;
        const bool may_have_changed = !outcome.refusal && operand->traits & (IS_WRITTEN | IS_DESTROYED);
        const dense found = collect(placed[o], may_have_changed, &outcome.statuses[o]);
        outcome.values.of[o] = operand->traits & IS_WRITTEN ? found : (dense){0};
    }
    while (tg_wait(context) != TG_OK)
        continue;
    return outcome;
}
