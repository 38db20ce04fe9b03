#include "endings.h"

#include "injection.h"
#include "promises.h"
#include "tests/support/ranks.h"

#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

program_result run_case(int number, int ranks, const char *entry)
{
    set_variable("TEGULA_TEST_CASE", scratch_text("%d", number));
#ifdef HAVE_MPI
    set_variable("OMPI_MCA_odls_base_sigkill_timeout", "0");
    if (ranks > 0)
        return run_program(under_mpirun(ranks, command_for_this_test()), mpirun_environment(entry));
#endif
    return run_program(command_for_this_test(), STRINGS(entry));
}

int case_number(void)
{
    const char *text = getenv("TEGULA_TEST_CASE");
    return text ? (int)strtol(text, NULL, 10) : 0;
}

void expect_to_die(void)
{
    prctl(PR_SET_DUMPABLE, 0);
}

void assert_died(program_result result)
{
    ck_assert_msg(result.status != 0 && strstr(result.out, ANNOUNCEMENT) && !strstr(result.out, "HUNG") &&
                      !strstr(result.out, "FAIL"),
                  "exit status %d, after printing:\n%.900s%.900s", result.status, result.out, result.err);
}

#ifdef HAVE_MPI
void join_job(void)
{
    int level = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &own_rank);
    assert_ok(tg_grid_create(context, &test_grid, MPI_COMM_WORLD, 0, 0, TG_ROW_ORDER));
    carry_test_grid(context);
}
#endif
