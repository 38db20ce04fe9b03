#include "support.h"

Suite *split_suite(void)
{
    return suite_create("split");
}
