#include "support.h"

Suite *trace_suite(void)
{
    return suite_create("trace");
}
