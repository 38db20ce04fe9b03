/* A bad argument is refused at once and by name, and changes nothing. */
#include "tests/support/problems.h"

#include <pthread.h>
#include <string.h>

enum { N = SMALL_ORDER };

static void assert_refusal(int line, const char *call, tg_status status, tg_status expected, int position,
                           const char *name)
{
    assert_error_at(__FILE__, line, call, status, expected, -position);
    const tg_error *error = tg_last_error();
    const char *routine = scratch_text("%.*s", (int)strcspn(call, "("), call);
    const char *start = scratch_text("%s: argument %d (%s) ", routine, position, name);
    assert_contains_at(__FILE__, line, error->message, start);
    ck_assert_str_eq(error->routine, routine);
    ck_assert_uint_gt(strlen(error->message), strlen(start));
}

#define assert_refused(call, position, name) assert_refusal(__LINE__, #call, call, TG_INVALID_ARGUMENT, position, name)
#define assert_unsupported(call, position, name) assert_refusal(__LINE__, #call, call, TG_UNSUPPORTED, position, name)

static view specimens[3];
static tg_matrix A, B, C;

static void make_operands(void)
{
    tg_matrix *handles[] = {&A, &B, &C};
    use_tile(SMALL_TILE);
    for (int s = 0; s < COUNT(specimens); s++) {
        specimens[s] = new_in(HOST_MEMORY, TG_DOUBLE, N, N);
        fill(specimens[s], well_conditioned(TG_DOUBLE, N));
        *handles[s] = use(specimens[s]);
    }
}

static void assert_nothing_happened(void)
{
    assert_ok(tg_wait(context));
    ck_assert_int_eq(tg_count(context, TG_TASKS_ON_CPU) + tg_count(context, TG_TASKS_ON_GPU), 0);
    for (int s = 0; s < COUNT(specimens); s++)
        assert_untouched(specimens[s]);
}

static tg_matrix square_of(tg_type type)
{
    return new_in(HOST_MEMORY, type, N, N).handle;
}

static tg_matrix leading(tg_matrix parent, int64_t rows, int64_t cols)
{
    return tg_block(parent, 0, 0, rows, cols);
}

START_TEST(bad_wraps)
{
    double *data = scratch(sizeof *data * N * N);
    tg_matrix W = {0};
    assert_refused(tg_wrap(context, NULL, TG_DOUBLE, N, N, data, N), 1, "A");
    assert_refused(tg_wrap(context, &W, (tg_type)99, N, N, data, N), 2, "type");
    assert_refused(tg_wrap(context, &W, TG_DOUBLE, -1, N, data, N), 3, "rows");
    assert_refused(tg_wrap(context, &W, TG_DOUBLE, N, -1, data, N), 4, "cols");
    assert_refused(tg_wrap(context, &W, TG_DOUBLE, N, N, NULL, N), 5, "data");
    assert_refused(tg_wrap(context, &W, TG_DOUBLE, N, N, data, N - 1), 6, "ld");
    assert_refused(tg_wrap(context, &W, TG_DOUBLE, 0, N, data, 0), 6, "ld");
    assert_refused(tg_wrap(context, &W, TG_DOUBLE, N, 1, data, (int64_t)1 << 31), 6, "ld");
    assert_status(tg_wrap(context, &W, TG_DOUBLE, N, INT64_MAX / 2, data, N), TG_INVALID_ARGUMENT);
    ck_assert_ptr_null(W.storage);
    assert_ok(tg_wrap(context, &W, TG_DOUBLE, 0, N, NULL, 1));
    assert_ok(tg_laset(context, 1, 1, W));
    assert_ok(tg_free(&W));
}
END_TEST

START_TEST(bad_creations)
{
    tg_matrix W = {0};
    assert_refused(tg_create(context, NULL, TG_DOUBLE, N, N), 1, "A");
    assert_refused(tg_create(context, &W, (tg_type)99, N, N), 2, "type");
    assert_refused(tg_create(context, &W, TG_DOUBLE, -1, N), 3, "rows");
    assert_refused(tg_create(context, &W, TG_DOUBLE, N, INT64_MIN), 4, "cols");
    assert_refused(tg_create_like(context, &W, (tg_matrix){0}, TG_DOUBLE, N, N), 2, "like");
    assert_status(tg_create(context, &W, TG_DOUBLE, 10000000, 10000000), TG_OUT_OF_MEMORY);
    ck_assert_int_ne(tg_create(context, &W, TG_COMPLEX_DOUBLE, INT32_MAX, INT32_MAX), TG_OK);
    ck_assert_int_ne(tg_create(context, &W, TG_DOUBLE, (int64_t)1 << 32, (int64_t)1 << 32), TG_OK);
    ck_assert_ptr_null(W.storage);
    assert_status(tg_context_create(NULL), TG_INVALID_ARGUMENT);
}
END_TEST

START_TEST(bad_clones_and_resizes)
{
    make_operands();
    tg_matrix W;
    assert_ok(tg_create(context, &W, TG_DOUBLE, N, N));
    const tg_matrix before = W;
    assert_refused(tg_clone(context, NULL, A), 1, "A");
    assert_refused(tg_clone(context, &W, TG_NONE), 2, "of");
    assert_refused(tg_resize(context, NULL, 1, 1), 1, "A");
    assert_refused(tg_resize(context, &A, 1, 1), 1, "A");
    tg_matrix views[] = {leading(W, N, 1), tg_transpose(W), tg_lower(W), tg_diagonal(W)};
    for (int v = 0; v < COUNT(views); v++)
        assert_refused(tg_resize(context, &views[v], 1, 1), 1, "A");
    assert_refused(tg_resize(context, &W, -1, 1), 2, "rows");
    assert_refused(tg_resize(context, &W, 1, (int64_t)1 << 31), 3, "cols");
    assert_status(tg_resize(context, &W, 10000000, 10000000), TG_OUT_OF_MEMORY);
    ck_assert_mem_eq(&W, &before, sizeof W);
    assert_ok(tg_free(&W));
    assert_nothing_happened();
}
END_TEST

static void assert_refused_everywhere(tg_matrix bad)
{
    tg_generator generator = generator_of(TG_DOUBLE, constant(N, N, 1));
    assert_refused(tg_copy(context, bad, B), 1, "A");
    assert_refused(tg_copy(context, A, bad), 2, "B");
    assert_refused(tg_laset(context, 0, 1, bad), 3, "A");
    assert_refused(tg_generate(context, &generator, bad), 2, "A");
    assert_refused(tg_norm(context, TG_NORM_ONE, bad, leading(C, 1, 1)), 2, "A");
    assert_refused(tg_norm(context, TG_NORM_ONE, A, bad), 3, "norm");
    assert_refused(tg_add(context, 1, bad, 1, B), 2, "A");
    assert_refused(tg_add(context, 1, A, 1, tg_diagonal(bad)), 4, "B");
    assert_refused(tg_shift(context, 1, bad), 2, "A");
    assert_refused(tg_scale(context, 1, bad, A, 1, B), 2, "D");
    assert_refused(tg_scale(context, 1, C, bad, 1, B), 3, "A");
    assert_refused(tg_scale(context, 1, C, A, 1, bad), 5, "B");
    assert_refused(tg_fill(context, bad, B), 1, "D");
    assert_refused(tg_fill(context, A, bad), 2, "B");
    assert_refused(tg_divide(context, bad, C, B), 1, "A");
    assert_refused(tg_divide(context, A, bad, B), 2, "D");
    assert_refused(tg_divide(context, A, C, bad), 3, "B");
    assert_refused(tg_dot(context, bad, B, leading(C, 1, 1)), 1, "A");
    assert_refused(tg_dot(context, A, bad, leading(C, 1, 1)), 2, "B");
    assert_refused(tg_dot(context, A, B, bad), 3, "dot");
    assert_refused(tg_element(bad, 0, 0, &(tg_scalar){0}), 1, "A");
    assert_refused(tg_clone(context, &(tg_matrix){0}, bad), 2, "of");
    assert_refused(tg_resize(context, &bad, 1, 1), 1, "A");
    assert_refused(tg_gemm(context, 1, bad, B, 1, C), 2, "A");
    assert_refused(tg_gemm(context, 1, A, bad, 1, C), 3, "B");
    assert_refused(tg_gemm(context, 1, A, B, 1, bad), 5, "C");
    assert_refused(tg_herk(context, 1, bad, 1, tg_lower(C)), 2, "A");
    assert_refused(tg_herk(context, 1, A, 1, tg_lower(bad)), 4, "C");
    assert_refused(tg_trsm(context, TG_LEFT, 1, tg_lower(bad), B), 3, "A");
    assert_refused(tg_trsm(context, TG_LEFT, 1, tg_lower(A), bad), 4, "B");
    assert_refused(tg_potrf(context, tg_upper(tg_adjoint(bad))), 1, "A");
    assert_refused(tg_potrs(context, tg_lower(bad), B), 1, "A");
    assert_refused(tg_potrs(context, tg_lower(A), bad), 2, "B");
    assert_refused(tg_check(bad), 1, "A");
    assert_refused(tg_peek(bad), 1, "A");
    assert_refused(tg_sync(bad), 1, "A");
    assert_refused(tg_sync_stream(bad, NULL), 1, "A");
    ck_assert(tg_ready(bad));
    generator.by_row = &bad;
    assert_error(tg_generate(context, &generator, C), TG_INVALID_ARGUMENT, -1);
}

START_TEST(invalid_views)
{
    make_operands();
    tg_matrix D = square_of(TG_DOUBLE);
    const tg_matrix invalid[] = {
        {0},
        tg_block(D, 1, 0, N, N),
        tg_block(D, 0, 1, N, N),
        tg_block(D, -1, 0, 2, 2),
        tg_block(D, 0, 0, -1, 2),
        tg_block(D, N + 1, 0, 0, 0),
        tg_block(D, INT64_MAX, 0, 2, 2),
        tg_block(D, 2, 2, INT64_MAX, INT64_MAX),
        tg_block(leading(D, 4, 4), 2, 2, 3, 3),
        leading(tg_block(D, 1, 1, N, N), 2, 2),
        leading(tg_diagonal(D), 2, 2),
        tg_block(tg_diagonal(leading(D, N, 3)), 1, 0, 3, 1),
    };
    for (int v = 0; v < COUNT(invalid); v++) {
        describe("view %d", v);
        assert_refused_everywhere(invalid[v]);
    }
    assert_nothing_happened();
}
END_TEST

START_TEST(views_of_a_freed_matrix)
{
    make_operands();
    specimen *freed = new_in(HOST_MEMORY, TG_DOUBLE, N, N).of;
    tg_matrix stale = tg_transpose(freed->handle);
    assert_ok(tg_free(&freed->handle));
    assert_refused_everywhere(stale);
    describe("once another matrix may have taken its place");
    tg_matrix successor = square_of(TG_DOUBLE);
    assert_refused_everywhere(stale);
    assert_refused(tg_free(&stale), 1, "A");
    assert_ok(tg_check(successor));
    assert_nothing_happened();
}
END_TEST

START_TEST(mismatched_shapes)
{
    make_operands();
    tg_matrix narrow = leading(B, N, N - 1), short_one = leading(B, N - 1, N);
    assert_refused(tg_copy(context, A, narrow), 2, "B");
    assert_refused(tg_norm(context, TG_NORM_MAX, A, leading(B, 1, 2)), 3, "norm");
    assert_refused(tg_add(context, 1, A, 1, narrow), 4, "B");
    assert_refused(tg_scale(context, 1, narrow, A, 1, C), 2, "D");
    assert_refused(tg_fill(context, leading(A, 1, N - 1), C), 1, "D");
    assert_refused(tg_divide(context, A, leading(B, 1, N - 1), C), 2, "D");
    assert_refused(tg_divide(context, leading(A, N, 1), B, C), 3, "B");
    assert_refused(tg_dot(context, A, narrow, leading(C, 1, 1)), 2, "B");
    assert_refused(tg_dot(context, A, B, leading(C, 2, N / 2)), 3, "dot");
    assert_refused(tg_dot(context, A, B, leading(C, N - 1, 1)), 3, "dot");
    assert_refused(tg_gemm(context, 1, A, short_one, 1, C), 3, "B");
    assert_refused(tg_gemm(context, 1, A, narrow, 1, C), 5, "C");
    assert_refused(tg_gemm(context, 0, short_one, A, 1, C), 5, "C");
    assert_refused(tg_herk(context, 1, short_one, 1, tg_lower(C)), 4, "C");
    assert_refused(tg_herk(context, 1, A, 1, tg_lower(narrow)), 4, "C");
    assert_refused(tg_trsm(context, TG_LEFT, 1, tg_lower(narrow), C), 3, "A");
    assert_refused(tg_trsm(context, TG_LEFT, 1, tg_lower(A), short_one), 4, "B");
    assert_refused(tg_trsm(context, TG_RIGHT, 1, tg_lower(A), narrow), 4, "B");
    assert_refused(tg_potrf(context, tg_lower(narrow)), 1, "A");
    assert_refused(tg_potrs(context, tg_lower(A), short_one), 2, "B");
    tg_generator generator = generator_of(TG_DOUBLE, constant(N, N, 1));
    generator.by_col = &short_one;
    assert_status(tg_generate(context, &generator, C), TG_INVALID_ARGUMENT);
    assert_nothing_happened();
}
END_TEST

START_TEST(mismatched_types)
{
    make_operands();
    tg_matrix single = square_of(TG_FLOAT);
    tg_matrix Z = square_of(TG_COMPLEX_DOUBLE);
    assert_refused(tg_copy(context, Z, B), 2, "B");
    assert_refused(tg_add(context, 1, Z, 1, B), 4, "B");
    assert_refused(tg_scale(context, 1, Z, A, 1, B), 5, "B");
    assert_refused(tg_fill(context, leading(Z, 1, 1), B), 2, "B");
    assert_refused(tg_divide(context, Z, A, B), 3, "B");
    assert_refused(tg_dot(context, Z, A, leading(B, 1, 1)), 3, "dot");
    assert_refused(tg_dot(context, A, Z, leading(B, 1, 1)), 3, "dot");
    assert_refused(tg_gemm(context, 1, A, single, 1, C), 3, "B");
    assert_refused(tg_gemm(context, 1, A, B, 1, single), 5, "C");
    assert_refused(tg_herk(context, 1, single, 1, tg_lower(C)), 4, "C");
    assert_refused(tg_trsm(context, TG_LEFT, 1, tg_lower(single), B), 4, "B");
    assert_refused(tg_potrs(context, tg_lower(single), B), 2, "B");
    assert_nothing_happened();
}
END_TEST

START_TEST(unsupported_types)
{
    for (tg_type type = TG_HALF; type <= TG_INT64; type++) {
        tg_matrix H;
        assert_ok(tg_create(context, &H, type, N, N));
        ck_assert_int_eq(tg_type_of(H), type);
        if (is_integer(type)) {
            assert_unsupported(tg_laset(context, 0, 1, H), 3, "A");
            assert_unsupported(tg_add(context, 1, H, 1, square_of(TG_DOUBLE)), 2, "A");
            assert_unsupported(tg_norm(context, TG_NORM_ONE, square_of(TG_DOUBLE), leading(H, 1, 1)), 3, "norm");
            assert_unsupported(tg_gemm(context, 1, H, H, 0, square_of(type)), 2, "A");
        } else {
            const tg_type other = type == TG_HALF ? TG_BFLOAT16 : TG_HALF;
            assert_refused(tg_gemm(context, 1, H, square_of(other), 0, square_of(TG_FLOAT)), 3, "B");
            assert_refused(tg_gemm(context, 1, H, H, 0, square_of(other)), 5, "C");
            assert_refused(tg_gemm(context, 1, H, H, 0, square_of(TG_DOUBLE)), 5, "C");
            assert_contains(tg_last_error()->message, "that type or float");
            assert_refused(tg_gemm(context, 1, square_of(TG_FLOAT), square_of(TG_FLOAT), 0, H), 5, "C");
        }
        assert_unsupported(tg_herk(context, 1, H, 0, tg_lower(square_of(type))), 2, "A");
        assert_unsupported(tg_potrf(context, tg_lower(H)), 1, "A");
        assert_ok(tg_free(&H));
    }
}
END_TEST

START_TEST(bad_scalars_and_choices)
{
    make_operands();
    ck_assert(tg_complex(2, -3) == 2 - 3 * I);
    assert_refused(tg_laset(context, I, 1, A), 1, "off_diagonal");
    assert_refused(tg_laset(context, 0, I, A), 2, "diagonal");
    assert_refused(tg_add(context, I, A, 1, B), 1, "alpha");
    assert_refused(tg_scale(context, 1, C, A, I, B), 4, "beta");
    assert_refused(tg_shift(context, I, A), 1, "sigma");
    tg_scalar value = 7;
    assert_refused(tg_element(A, N, 0, &value), 2, "row");
    assert_refused(tg_element(A, 0, -1, &value), 3, "col");
    assert_refused(tg_element(tg_diagonal(A), 1, 1, &value), 3, "col");
    assert_refused(tg_element(A, 0, 0, NULL), 4, "value");
    ck_assert(value == 7);
    assert_refused(tg_gemm(context, I, A, B, 1, C), 1, "alpha");
    assert_refused(tg_gemm(context, 1, A, B, I, C), 4, "beta");
    assert_refused(tg_trsm(context, (tg_side)2, 1, tg_lower(A), B), 1, "side");
    assert_refused(tg_trsm(context, TG_LEFT, I, tg_lower(A), B), 2, "alpha");
    assert_refused(tg_norm(context, (tg_norm_kind)9, A, leading(B, 1, 1)), 1, "kind");
    assert_refused(tg_generate(context, NULL, A), 1, "generator");
    assert_refused(tg_generate(context, &(tg_generator){0}, A), 1, "generator");
    tg_generator too_new = generator_of(TG_DOUBLE, constant(N, N, 1));
    too_new.reserved[3] = 1;
    assert_refused(tg_generate(context, &too_new, A), 1, "generator");
    assert_contains(tg_last_error()->message, "reserved");
    assert_refused(tg_then(A, NULL, NULL), 2, "done");
    assert_nothing_happened();
}
END_TEST

START_TEST(triangles_that_cannot_be_honoured)
{
    make_operands();
    assert_refused(tg_potrf(context, A), 1, "A");
    assert_refused(tg_potrf(context, tg_block(tg_lower(A), 1, 0, 6, 6)), 1, "A");
    assert_refused(tg_potrs(context, A, B), 1, "A");
    assert_refused(tg_trsm(context, TG_LEFT, 1, A, B), 3, "A");
    assert_refused(tg_herk(context, 1, A, 1, C), 4, "C");

    assert_refused(tg_gemm(context, 1, tg_lower(A), B, 1, C), 2, "A");
    assert_refused(tg_gemm(context, 1, A, tg_upper(B), 1, C), 3, "B");
    assert_refused(tg_gemm(context, 1, A, B, 1, tg_lower(C)), 5, "C");
    assert_refused(tg_herk(context, 1, tg_lower(A), 1, tg_lower(C)), 2, "A");
    assert_refused(tg_trsm(context, TG_LEFT, 1, tg_lower(A), tg_lower(B)), 4, "B");
    assert_refused(tg_potrs(context, tg_lower(A), tg_upper(B)), 2, "B");

    tg_matrix unit = tg_unit(tg_lower(C)), cut = tg_lower(B);
    tg_generator generator = generator_of(TG_DOUBLE, constant(N, N, 1));
    assert_refused(tg_copy(context, A, unit), 2, "B");
    assert_refused(tg_laset(context, 0, 1, unit), 3, "A");
    assert_refused(tg_laset(context, 0, 1, tg_diagonal(unit)), 3, "A");
    assert_refused(tg_add(context, 1, unit, 1, unit), 4, "B");
    assert_refused(tg_shift(context, 1, unit), 2, "A");
    assert_refused(tg_fill(context, A, unit), 2, "B");
    assert_refused(tg_fill(context, tg_upper(leading(B, N, 1)), C), 1, "D");
    assert_refused(tg_divide(context, A, tg_upper(leading(B, N, 1)), C), 2, "D");
    assert_refused(tg_generate(context, &generator, unit), 2, "A");
    assert_refused(tg_herk(context, 1, A, 1, unit), 4, "C");
    assert_refused(tg_potrf(context, unit), 1, "A");
    generator.by_row = &cut;
    assert_error(tg_generate(context, &generator, C), TG_INVALID_ARGUMENT, -1);
    assert_nothing_happened();
}
END_TEST

START_TEST(outputs_that_overlap_inputs)
{
    make_operands();
    assert_refused(tg_copy(context, A, tg_transpose(A)), 2, "B");
    assert_refused(tg_copy(context, leading(A, 6, 6), tg_block(A, 5, 5, 6, 6)), 2, "B");
    assert_refused(tg_copy(context, tg_lower(A), tg_upper(A)), 2, "B");
    assert_refused(tg_copy(context, tg_transpose(tg_lower(A)), A), 2, "B");
    assert_refused(tg_copy(context, tg_transpose(tg_lower(leading(A, 6, 6))), tg_upper(tg_block(A, 1, 1, 6, 6))), 2,
                   "B");
    assert_refused(tg_copy(context, tg_diagonal(A), leading(A, N, 1)), 2, "B");
    assert_refused(tg_add(context, 1, tg_transpose(A), 1, A), 4, "B");
    assert_refused(tg_add(context, 1, tg_lower(A), 1, A), 4, "B");
    assert_refused(tg_scale(context, 1, tg_transpose(B), A, 1, B), 5, "B");
    assert_refused(tg_fill(context, tg_transpose(B), B), 2, "B");
    assert_refused(tg_divide(context, leading(A, 6, 6), leading(B, 1, 1), tg_block(A, 0, 1, 6, 6)), 3, "B");
    assert_refused(tg_dot(context, A, B, tg_diagonal(B)), 3, "dot");
    assert_refused(tg_norm(context, TG_NORM_MAX, tg_lower(A), tg_block(A, 7, 7, 1, 1)), 3, "norm");
    assert_refused(tg_gemm(context, 1, A, B, 0, A), 5, "C");
    assert_refused(tg_gemm(context, 1, A, B, 0, tg_adjoint(B)), 5, "C");
    assert_refused(tg_herk(context, 1, tg_block(A, 0, N - 1, N, 1), 1, tg_lower(A)), 4, "C");
    assert_refused(tg_trsm(context, TG_LEFT, 1, tg_lower(A), leading(A, N, 1)), 4, "B");
    assert_refused(tg_potrs(context, tg_upper(A), leading(A, N, 1)), 2, "B");
    tg_generator generator = generator_of(TG_DOUBLE, constant(N, N, 1));
    generator.by_row = &A;
    assert_refused(tg_generate(context, &generator, A), 2, "A");
    assert_nothing_happened();
}
END_TEST

START_TEST(overlap_between_two_wraps)
{
    enum { LD = 10 };
    double *data = scratch(sizeof *data * LD * LD);
    tg_matrix top, shifted, bottom;
    assert_ok(tg_wrap(context, &top, TG_DOUBLE, 5, 5, data, LD));
    assert_ok(tg_wrap(context, &shifted, TG_DOUBLE, 5, 5, &data[4 + 4 * LD], LD));
    assert_ok(tg_wrap(context, &bottom, TG_DOUBLE, 5, 5, &data[5], LD));
    assert_refused(tg_copy(context, top, shifted), 2, "B");
    assert_refused(tg_copy(context, shifted, bottom), 2, "B");
    assert_refused(tg_copy(context, tg_diagonal(top), tg_diagonal(shifted)), 2, "B");
    assert_refused(tg_divide(context, top, leading(shifted, 1, 1), top), 3, "B");
    data[0] = 7;
    assert_ok(tg_copy(context, top, bottom));
    assert_ok(tg_free(&top));
    assert_ok(tg_free(&shifted));
    assert_ok(tg_free(&bottom));
    ck_assert(data[5] == 7);
}
END_TEST

static void *refuse_on_this_thread(void *before)
{
    *(tg_status *)before = tg_last_error()->status;
    (void)tg_laset(NULL, 0, 0, (tg_matrix){0});
    return NULL;
}

START_TEST(last_error_belongs_to_the_thread_and_outlasts_success)
{
    make_operands();
    assert_refused(tg_potrf(context, A), 1, "A");
    pthread_t thread;
    tg_status at_first = TG_SINGULAR;
    ck_assert_int_eq(pthread_create(&thread, NULL, refuse_on_this_thread, &at_first), 0);
    pthread_join(thread, NULL);
    assert_ok(at_first);
    assert_ok(tg_copy(context, A, B));
    ck_assert_str_eq(tg_last_error()->routine, "tg_potrf");
}
END_TEST

START_TEST(every_status_has_its_own_words)
{
    for (tg_status a = TG_OK; a <= TG_COMMUNICATION_ERROR; a++)
        for (tg_status b = TG_OK; b < a; b++)
            ck_assert_str_ne(tg_status_string(a), tg_status_string(b));
    ck_assert_ptr_nonnull(tg_status_string((tg_status)1000));
}
END_TEST

Suite *refusals_suite(void)
{
    Suite *suite = suite_create("refusals");
    add_test(suite, bad_wraps);
    add_test(suite, bad_creations);
    add_test(suite, bad_clones_and_resizes);
    add_test(suite, invalid_views);
    add_test(suite, views_of_a_freed_matrix);
    add_test(suite, mismatched_shapes);
    add_test(suite, mismatched_types);
    add_test(suite, unsupported_types);
    add_test(suite, bad_scalars_and_choices);
    add_test(suite, triangles_that_cannot_be_honoured);
    add_test(suite, outputs_that_overlap_inputs);
    add_test(suite, overlap_between_two_wraps);
    add_test(suite, last_error_belongs_to_the_thread_and_outlasts_success);
    add_test(suite, every_status_has_its_own_words);
    return suite;
}
