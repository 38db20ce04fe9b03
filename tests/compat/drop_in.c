#include "tests/compat/drop_in.h"

#include <dlfcn.h>
#include <string.h>

void *fortran_symbol(provider from, tg_type type, const char *pattern)
{
    char *symbol = scratch_text("%s", pattern);
    *strchr(symbol, '?') = "sdcz"[type];
    void *library = RTLD_DEFAULT;
    if (from == OURS) {
        library = dlopen(*symbol == 'p' ? "libtegula-scalapack.so.0" : "libtegula-lapack.so.0", RTLD_NOW | RTLD_LOCAL);
        ck_assert_msg(library, "%s", dlerror());
    }
    void *found = dlsym(library, symbol);
    ck_assert_msg(found, "there is no %s", symbol);
    return found;
}

static void notice_routine(tg_log_kind kind, const char *message, void *was_called)
{
    (void)kind;
    for (const char *const *preparation = STRINGS("tg_norm(", "tg_element(", "tg_divide(", "tg_grid_create(");
         *preparation; preparation++)
        if (strncmp(message, *preparation, strlen(*preparation)) == 0)
            return;
    *(bool *)was_called = true;
}

bool call_fortran(provider from, tg_type type, const char *pattern, const void *const words[])
{
    void *symbol = fortran_symbol(from, type, pattern);
    bool was_called = false;
    tg_log_to_callback(notice_routine, &was_called);
    assert_ok(tg_set(NULL, "log_mask", "calls"));
    call_with_words(symbol, words);
    assert_ok(tg_set(NULL, "log_mask", NULL));
    tg_log_to_callback(NULL, NULL);
    return was_called;
}

void *array_of(tg_type type, dense A)
{
    void *array = scratch((size_t)(A.rows * A.cols) * size_of(type));
    for (int64_t i = 0; i < A.rows * A.cols; i++)
        store(type, array, i, A.values[i]);
    return array;
}

dense dense_of(tg_type type, const void *array, int64_t rows, int64_t cols)
{
    const dense A = constant(rows, cols, 0);
    for (int64_t i = 0; i < rows * cols; i++)
        A.values[i] = load(type, array, i);
    return A;
}
