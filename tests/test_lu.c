#include "support.h"

Suite *lu_suite(void)
{
    return suite_create("lu");
}
