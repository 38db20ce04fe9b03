#include "tests/support/restart.h"
#include "tests/support/ranks.h"

static void set_options(const char *const options[])
{
    stop_workers();
    use_placement(current_placement());
    stop_workers();
    for (; *options; options += 2)
        assert_ok(tg_set(NULL, options[0], options[1]));
}

void restart_with(const char *const options[])
{
    clean_up();
#ifdef HAVE_MPI
    tg_grid **grids[] = {&test_grid, &other_grid};
    tg_grid_info shapes[COUNT(grids)] = {0};
    for (int g = 0; g < COUNT(grids) && this_launch; g++) {
        shapes[g] = *tg_grid_describe(*grids[g]);
        assert_ok(tg_grid_free(grids[g]));
    }
#endif
    set_options(options);
#ifdef HAVE_MPI
    for (int g = 0; g < COUNT(grids) && this_launch; g++)
        assert_ok(tg_grid_create(context, grids[g], MPI_COMM_WORLD, shapes[g].rows, shapes[g].cols, shapes[g].order));
#endif
    carry_test_grid(context);
}
