#include "tests/support/sweep.h"
#include "tests/support/ranks.h"

enum { VARIANTS_PER_LAYOUT = 2, ROUNDS_WITHOUT_GPU = 2, LONGEST_DIAGONAL = 20 };

static const layout tiled_layouts[] = {
    {12, 12, 12, 4, WHOLE_MATRICES},   {14, 11, 13, 4, WHOLE_MATRICES}, {11, 14, 9, 4, ALIGNED_BLOCKS},
    {13, 11, 14, 5, UNALIGNED_BLOCKS}, {10, 11, 9, 4, ONE_STORAGE},
};

static const layout edge_layouts[] = {
    {0, 0, 0, 4, WHOLE_MATRICES},      {0, 5, 3, 4, UNALIGNED_BLOCKS}, {5, 0, 3, 4, WHOLE_MATRICES},
    {6, 5, 0, 4, WHOLE_MATRICES},      {1, 1, 1, 4, WHOLE_MATRICES},   {1, 1, 1, 0, ONE_STORAGE},
    {9, 1, 1, 4, UNALIGNED_BLOCKS},    {1, 9, 9, 4, WHOLE_MATRICES},   {3, 3, 3, 1, WHOLE_MATRICES},
    {8, 8, 8, 8, WHOLE_MATRICES},      {7, 6, 5, 16, ONE_STORAGE},     {41, 3, 5, 8, WHOLE_MATRICES},
    {3, 41, 5, 8, ALIGNED_BLOCKS},     {5, 3, 70, 8, WHOLE_MATRICES},  {45, 38, 41, 0, WHOLE_MATRICES},
    {33, 40, 35, 0, UNALIGNED_BLOCKS},
};

int choose(trial *t, int count)
{
    int choice = (int)(t->variant % count);
    t->variant /= count;
    return choice;
}

/* Side by side without a gap, so that neighbours share tiles. */
static view cut_from_one_storage(trial *t, int64_t rows, int64_t cols)
{
    if (t->operand_count == 0) {
        int64_t longest = (int64_t)fmax(fmax((double)t->size.m, (double)t->size.n), (double)t->size.k);
        t->unused_storage = new_matrix(t->type, longest + 2, MAX_OPERANDS * longest + 1);
    }
    view rest = t->unused_storage;
    t->unused_storage = block_of(rest, 0, cols, rest.rows, rest.cols - cols);
    return block_of(rest, random_below(3), 0, rows, cols);
}

static view arrange(trial *t, int64_t rows, int64_t cols)
{
    if (cols == 1 && rows <= LONGEST_DIAGONAL && t->size.arrangement != ONE_STORAGE && one_in(3))
        return diagonal_of(arrange(t, rows, rows + 2));
    if (t->size.arrangement == WHOLE_MATRICES)
        return new_matrix(t->type, rows, cols);
    if (t->size.arrangement == ONE_STORAGE)
        return cut_from_one_storage(t, rows, cols);
    int64_t step = t->size.arrangement == ALIGNED_BLOCKS ? t->size.tile : 1;
    int64_t row = step * (1 + random_below(2)), col = step * random_below(4);
    return block_of(new_matrix(t->type, row + rows + 3, col + cols + 2), row, col, rows, cols);
}

view operand(trial *t, int64_t rows, int64_t cols)
{
    orientation how = (orientation)choose(t, ORIENTATION_COUNT);
    int64_t stored_rows = transposes(how) ? cols : rows, stored_cols = transposes(how) ? rows : cols;
    view A = oriented(arrange(t, stored_rows, stored_cols), how);
    t->operands[t->operand_count++] = A;
    return A;
}

tg_scalar random_factor(tg_type type)
{
    const tg_scalar factors[] = {0, 1, -1, 0.75 - 0.5 * I, -1.5 + 2 * I, 0.25 + I, -0.5 - 1.25 * I, 2 + 0.5 * I};
    return scalar_for(type, factors[random_below(COUNT(factors))]);
}

void run_trial(tg_type type, layout size, int64_t variant, void (*check)(trial *t))
{
    static const char *const arrangements[] = {"whole matrices", "aligned blocks", "unaligned blocks", "one storage"};
    describe("%s, m=%d n=%d k=%d, tile %d, %s, variant %d", name_of(type), (int)size.m, (int)size.n, (int)size.k,
             (int)size.tile, arrangements[size.arrangement], (int)variant);
    use_tile(size.tile);
    trial t = {.type = type, .size = size, .variant = variant};
    check(&t);
    for (int o = 0; o < t.operand_count; o++)
        assert_untouched(t.operands[o]);
    clean_up();
}

bool is_our_share(int64_t number)
{
    const placement *place = current_placement();
    if (this_launch)
        return (number + this_launch->rows + 2 * (int64_t)place->workers) % this_launch->every == 0;
    return place->workers == CORES_ONLY || (number + place->memory) % ANY_MEMORY == 0;
}

bool takes_large_cases(void)
{
#ifdef __SANITIZE_ADDRESS__
    return false;
#else
    return !this_launch && (current_placement()->memory == DEVICE_MEMORY || !machine_has_gpu());
#endif
}

void sweep(tg_type type, int variants, void (*check)(trial *t))
{
    int64_t number = type;
    for (int round = 0; round < (this_launch || machine_has_gpu() ? 1 : ROUNDS_WITHOUT_GPU); round++) {
        for (int variant = 0; variant < variants; variant++)
            if (is_our_share(number++))
                run_trial(type, tiled_layouts[random_below(COUNT(tiled_layouts))], variant, check);
        for (int e = 0; e < VARIANTS_PER_LAYOUT * COUNT(edge_layouts); e++)
            if (is_our_share(number++))
                run_trial(type, edge_layouts[e / VARIANTS_PER_LAYOUT], random_below(variants), check);
    }
    assert_ran_as_placed(context);
}
