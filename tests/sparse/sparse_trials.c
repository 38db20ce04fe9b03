#include "tests/sparse/sparse_trials.h"

static void run_case(int64_t number, void (*check)(int64_t number))
{
    note("case %lld", (long long)number);
    use_tile(0);
    check(number);
    clean_up();
}

void run_cases(int64_t count, int64_t thinning, void (*check)(int64_t number))
{
    if (this_launch) {
        const int64_t step = thinning * this_launch->every * (this_launch->nccl || rank_count > 4 ? 2 : 1);
        for (int64_t first = 0; first < count; first += step)
            run_case(first + random_below(count - first < step ? count - first : step), check);
    } else {
        for (int64_t number = 0; number < count; number++)
            if (is_our_share(number))
                run_case(number, check);
    }
    assert_ran_as_placed(context);
}

int pick(int64_t *number, int count)
{
    const int choice = (int)(*number % count);
    *number /= count;
    return choice;
}

tg_type random_type(void)
{
    return (tg_type)random_below(TYPE_COUNT);
}

orientation random_orientation(void)
{
    return (orientation)random_below(ORIENTATION_COUNT);
}

tg_scalar random_nonzero_factor(tg_type type)
{
    const tg_scalar factor = random_factor(type);
    return factor == 0 ? 1 : factor;
}

void use_some_tile(int64_t size)
{
    const int64_t tile = one_in(2) ? 0 : 1 + size / (2 + random_below(3));
    note("tile %lld", (long long)tile);
    use_tile(tile);
}

dense whole_numbers(tg_type type, int64_t rows, int64_t cols)
{
    static const double parts[] = {-2, -1, 1, 2};
    const dense A = constant(rows, cols, 0);
    FOR_EACH_ELEMENT (A, i, j) {
        const int64_t both = random_below(16);
        AT(A, i, j) = scalar_for(type, parts[both % 4] + parts[both / 4] * I);
    }
    return A;
}

/* ---- Dense operands ---- */

static view new_tight(memory_kind memory, tg_type type, int64_t rows, int64_t cols)
{
    return new_padded(type, rows, cols, memory, 0, rows ? rows : 1);
}

view new_operand(tg_type type, int64_t rows, int64_t cols, operand_style style)
{
    const memory_kind memory = some_memory();
    const orientation how = style == ANY_WAY ? random_orientation() : style == BY_ROWS ? TRANSPOSED : PLAIN;
    const int64_t m = transposes(how) ? cols : rows, n = transposes(how) ? rows : cols;
    const int64_t kind = style == ANY_WAY ? random_below(3) : 0;
    note("%lld x %lld %c%c%c", (long long)rows, (long long)cols, "hcd"[memory], "NTHC"[how], "=pb"[kind]);
    if (kind < 2)
        return oriented((kind == 0 ? new_tight : new_in)(memory, type, m, n), how);
    const int64_t row = 1 + random_below(2), col = random_below(3);
    return oriented(block_of(new_in(memory, type, row + m + 1, col + n + 1), row, col, m, n), how);
}

batch new_batch(tg_type type, int64_t rows, int64_t cols, int64_t count)
{
    const memory_kind memory = some_memory();
    const orientation how = one_in(2) ? TRANSPOSED : random_orientation();
    const int64_t m = transposes(how) ? cols : rows, n = transposes(how) ? rows : cols, gap = random_below(2);
    const bool is_stacked = one_in(3), may_be_padded = memory != CREATED_MEMORY && !test_grid;
    const int64_t down = is_stacked ? m + gap : 0, across = is_stacked ? 0 : n + gap;
    note("%d of %lld x %lld %c%c%s", (int)count, (long long)rows, (long long)cols, "hcd"[memory], "NTHC"[how],
         is_stacked ? " stacked" : "");
    const view whole = (may_be_padded && one_in(3) ? new_in : new_tight)(memory, type, m + (count - 1) * down,
                                                                         n + (count - 1) * across);
    batch A;
    for (int64_t b = 0; b < LARGEST_BATCH; b++)
        A.members[b] = oriented(block_of(whole, b % count * down, b % count * across, m, n), how);
    A.handle = count > 1 ? tg_batch(A.members[0].handle, count, down + across * whole.of->ld) : A.members[0].handle;
    return A;
}

tg_matrix use_batch(batch A)
{
    use(A.members[0]);
    return A.handle;
}

/* ---- Outlines at the limits ---- */

enum { CHUNK_ENTRIES = 2048, CHUNK_ROWS = 1024, WINDOW = 4096 };

static outline rows_of_every_length(void)
{
    static const int64_t lengths[] = {2049, 0, 1,    2,    31, 32,   33,   63,   64, 65,  127, 128,  129,
                                      0,    3, 2047, 2048, 1,  4096, 4097, 1000, 0,  255, 257, 1025, 4500};
    outline o = {COUNT(lengths), 4603};
    for (int64_t i = 0; i < o.rows; i++)
        add_row(&o, i, lengths[i], o.cols);
    return o;
}

/* Every chunk has the first and the last column of so many windows, which are not all neighbours. */
static outline windows(int64_t count)
{
    outline o = {90, (count + 2) * WINDOW - 5};
    for (int64_t i = 0; i < o.rows; i++)
        for (int64_t w = 0; w < count; w++) {
            const int64_t first = (w < 3 ? w : w + 2) * WINDOW, width = w == count - 1 ? WINDOW - 5 : WINDOW;
            add_position(&o, i, first + (i % 2 ? 0 : width - 1));
            add_position(&o, i, first + random_below(width));
        }
    return o;
}

static outline extreme_outline(extreme which)
{
    outline o = {3 * CHUNK_ROWS + 7, 301};
    switch (which) {
    case ROWS_OF_EVERY_LENGTH:
        return rows_of_every_length();
    case ONE_HUGE_ROW:
        o = (outline){3, 11 * CHUNK_ENTRIES + 1};
        add_row(&o, random_below(o.rows), o.cols, o.cols);
        return o;
    case MOSTLY_EMPTY_ROWS:
        for (int64_t i = CHUNK_ROWS + 1; i < 2 * CHUNK_ROWS - 20; i++)
            add_row(&o, i, one_in(3), o.cols);
        return o;
    case FULL_CHUNKS:
        o.rows = 2 * CHUNK_ROWS + 1;
        for (int64_t i = 0; i < o.rows; i++)
            add_row(&o, i, CHUNK_ENTRIES / CHUNK_ROWS, o.cols);
        return o;
    case MANY_CHUNKS:
        return scattered(1201, 903, 45);
    default:
        return windows(which == SIXTEEN_WINDOWS ? 16 : 17);
    }
}

sparse_view new_extreme(tg_type type, extreme which, orientation how)
{
    static const char *const names[] = {"rows of every length", "one huge row", "mostly empty rows", "full chunks",
                                        "many chunks",          "16 windows",   "17 windows"};
    note("%s", names[which]);
    encoding form = one_in(2) ? random_encoding_of(TG_CSR) : random_scalar_encoding();
    /* They would move the lengths off the limits. */
    form.has_duplicates &= which == MANY_CHUNKS || which == ONE_HUGE_ROW;
    const outline o = extreme_outline(which);
    return sparse_viewed(new_sparse(type, new_pattern(transposes(how) ? mirrored(o) : o, form)), how, FULL);
}

/* ---- Checked calls ---- */

void assert_multiplies_by(sparse_view S, int64_t width)
{
    const view X = new_operand(S.of->type, S.cols, width, ANY_WAY), Z = new_operand(S.of->type, S.rows, width, ANY_WAY);
    const dense x = fill_randomly(X);
    assert_ok((width == 1 ? tg_spmv : tg_spmm)(context, 1, use_sparse(S), use(X), 0, TG_NONE, use(Z)));
    assert_within(result_of(Z), product_estimate(1, S, 0, x, 0, x));
}

void assert_solves_with(sparse_view S, int64_t width)
{
    const view X = new_operand(S.of->type, S.rows, width, ANY_WAY);
    const dense x = fill_randomly(X);
    assert_ok(tg_spsm(context, 1, use_sparse(S), use(X), X.handle));
    assert_solves(1, S, x, result_of(X));
}

void assert_samples_into(sparse_view S, int64_t inner)
{
    const view A = new_operand(S.of->type, S.rows, inner, ANY_WAY), B = new_operand(S.of->type, inner, S.cols, ANY_WAY);
    const dense a = fill_randomly(A), b = fill_randomly(B);
    const estimate expected = sampled_estimate(1, &a, &b, 0, S);
    assert_ok(tg_sddmm(context, 1, use(A), use(B), 0, use_sparse(S)));
    assert_within(sparse_result_of(S), expected);
}
