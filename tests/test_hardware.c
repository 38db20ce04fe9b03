#include "support.h"

Suite *hardware_suite(void)
{
    return suite_create("hardware");
}
