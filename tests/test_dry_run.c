#include "support.h"

Suite *dry_run_suite(void)
{
    return suite_create("dry_run");
}
