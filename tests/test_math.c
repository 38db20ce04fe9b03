#include "support.h"

Suite *math_suite(void)
{
    return suite_create("math");
}
