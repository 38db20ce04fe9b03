#include "support.h"

Suite *symmetric_suite(void)
{
    return suite_create("symmetric");
}
