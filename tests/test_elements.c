#include "support.h"

Suite *elements_suite(void)
{
    return suite_create("elements");
}
