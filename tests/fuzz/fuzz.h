/* What the libFuzzer targets share. They link the parsers alone, without the rest of the library. */
#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

#include "tegula.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

_Noreturn void fail_at(const char *file, int line, const char *condition);
#define EXPECT(condition) ((condition) ? (void)0 : fail_at(__FILE__, __LINE__, #condition))

/* Up to its first NUL. The caller frees it. */
char *string_of(const uint8_t *data, size_t size);
/* By the C library's decoder, and not by the one under test. */
bool is_utf8(const char *text);
bool is_one_line(const char *text);
/* The last error has that status, and a message that names the routine and goes on. */
void expect_refusal(tg_status status, const char *routine);

/* Reads it as dense and as sparse, within the manual's bound on memory. The two agree, and survive being written. */
void check_matrix_file(const uint8_t *data, size_t size);

#endif
