#include "support.h"

Suite *matmul_suite(void)
{
    return suite_create("matmul");
}
