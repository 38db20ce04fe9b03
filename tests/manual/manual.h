/* The tests of the manual, which run in the suite of the examples. */
#ifndef TESTS_MANUAL_MANUAL_H
#define TESTS_MANUAL_MANUAL_H

#include "tests/support/support.h"

void add_block_tests(Suite *examples);
void add_page_tests(Suite *examples);

#endif
