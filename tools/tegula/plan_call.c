#include "tools/tegula/plan_call.h"

#include "tools/tegula/arguments.h"
#include "tools/tegula/failure.h"
#include "tools/tegula/report.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_MATRICES = 4 };

static void fill_nothing(const tg_tile *tile, const void *arg)
{
    (void)tile;
    (void)arg;
}

static const tg_generator generator = {.cpu = fill_nothing, .gpu = fill_nothing};

/* Z only gives the count, since the vectors take A's place. */
static tg_matrix vectors_in(tg_matrix A, tg_matrix Z)
{
    return Z.cols > 0 && Z.cols <= A.rows ? tg_block(A, 0, 0, A.rows, Z.cols) : TG_NONE;
}

/* Each is: the routine; its sizes, of which those past the required number default to the first, but R to 1; the
 * matrices X[0] to X[3]; and the arguments after the context.
 * A matrix is its rows and columns, by the letter of a size, 1, S for M on the left side and N on the right, L for
 * the less of M and N, Q for the less of S and K, E for N - 1, or W for V unless that is 0, and then N. An `i` after
 * them makes it int64, and an `r` real. */
#define ROUTINES(ROW)                                                                                                 \
    ROW(gemm, "MNK", 3, "MK KN MN", 1, X[0], X[1], beta, X[2])                                                        \
    ROW(symm, "MN", 1, "SS MN MN", side, 1, tg_lower(X[0]), X[1], beta, X[2])                                         \
    ROW(hemm, "MN", 1, "SS MN MN", side, 1, tg_lower(X[0]), X[1], beta, X[2])                                         \
    ROW(syrk, "NK", 1, "NK NN", 1, X[0], beta, tg_lower(X[1]))                                                        \
    ROW(herk, "NK", 1, "NK NN", 1, X[0], beta, tg_lower(X[1]))                                                        \
    ROW(syr2k, "NK", 1, "NK NK NN", 1, X[0], X[1], beta, tg_lower(X[2]))                                              \
    ROW(her2k, "NK", 1, "NK NK NN", 1, X[0], X[1], beta, tg_lower(X[2]))                                              \
    ROW(trmm, "MN", 1, "SS MN", side, 1, tg_lower(X[0]), X[1])                                                        \
    ROW(trsm, "MN", 1, "SS MN", side, 1, tg_lower(X[0]), X[1])                                                        \
    ROW(potrf, "N", 1, "NN", tg_lower(X[0]))                                                                          \
    ROW(potrs, "NR", 1, "NN NR", tg_lower(X[0]), X[1])                                                                \
    ROW(getrf, "MN", 1, "MN L1i", X[0], X[1])                                                                         \
    ROW(getrs, "NR", 1, "NN N1i NR", TG_PLAIN, X[0], X[1], X[2])                                                      \
    ROW(geqrf, "MN", 1, "MN L1", X[0], X[1])                                                                          \
    ROW(ormqr, "MNK", 1, "SK Q1 MN", side, TG_ADJOINT, X[0], X[1], X[2])                                              \
    ROW(orgqr, "MN", 1, "MN L1", X[0], X[1], X[0])                                                                    \
    ROW(gels, "MNR", 1, "MN MR NR", X[0], X[1], X[2])                                                                 \
    ROW(trtri, "N", 1, "NN", tg_lower(X[0]))                                                                          \
    ROW(potri, "N", 1, "NN", tg_lower(X[0]))                                                                          \
    ROW(getri, "N", 1, "NN N1i", X[0], X[1])                                                                          \
    ROW(syevd, "NV", 1, "NN W1r 1V", tg_lower(X[0]), 0, X[1], vectors_in(X[0], X[2]))                                 \
    ROW(sytrd, "N", 1, "NN N1r E1r", tg_lower(X[0]), X[1], X[2], NULL)                                                \
    ROW(sytrd_in_place, "N", 1, "NN N1r E1r E1", tg_lower(X[0]), X[1], X[2], X[3])                                    \
    ROW(stedc, "NV", 1, "N1r E1r W1r NV", X[0], X[1], 0, X[2], vectors_in(X[3], X[3]))                                \
    ROW(sygst, "N", 1, "NN NN", TG_AX_BX, tg_lower(X[0]), tg_lower(X[1]))                                             \
    ROW(sygvd, "NV", 1, "NN NN W1r 1V", TG_AX_BX, 0, tg_lower(X[0]), tg_lower(X[1]), 0, X[2], vectors_in(X[0], X[3])) \
    ROW(polar, "MN", 1, "MN NN", 0, X[0], X[0], X[1], TG_NONE)                                                        \
    ROW(newton_schulz, "MN", 1, "MN", 0, 5, NULL, X[0], X[0])                                                         \
    ROW(gesvd, "MN", 1, "MN L1r ML LN", X[0], X[1], X[2], X[3], TG_NONE)                                              \
    ROW(fill, "MN", 1, "M1 MN", X[0], X[1])                                                                           \
    ROW(copy, "MN", 1, "MN MN", X[0], X[1])                                                                           \
    ROW(add, "MN", 1, "MN MN", 1, X[0], 1, X[1])                                                                      \
    ROW(laset, "MN", 1, "MN", 0, 1, X[0])                                                                             \
    ROW(generate, "MN", 1, "MN", &generator, X[0])                                                                    \
    ROW(shift, "N", 1, "NN", 1, X[0])                                                                                 \
    ROW(scale, "MN", 1, "M1 MN MN", 1, X[0], X[1], beta, X[2])                                                        \
    ROW(divide, "MN", 1, "MN M1 MN", X[0], X[1], X[2])                                                                \
    ROW(norm, "MN", 1, "MN 11r", TG_NORM_FROBENIUS, X[0], X[1])                                                       \
    ROW(dot, "MN", 1, "MN MN 11", X[0], X[1], X[2])

#define DEFINE_CALL(name, sizes, required, matrices, ...)                       \
    static tg_status call_##name(const tg_matrix *X, tg_side side, double beta) \
    {                                                                           \
        (void)side;                                                             \
        (void)beta;                                                             \
        return tg_##name(NULL, __VA_ARGS__);                                    \
    }
#define DEFINE_ROW(name, sizes, required, matrices, ...) {#name, sizes, matrices, #__VA_ARGS__, required, call_##name},

ROUTINES(DEFINE_CALL)

static const struct {
    const char *name, *sizes, *matrices, *arguments;
    int required;
    tg_status (*call)(const tg_matrix *X, tg_side side, double beta);
} routines[] = {ROUTINES(DEFINE_ROW)};

const char *routine_name(int index)
{
    return (size_t)index < sizeof routines / sizeof *routines ? routines[index].name : NULL;
}

bool routine_takes(int routine, const char *argument)
{
    return strstr(routines[routine].arguments, argument);
}

typedef struct {
    char text[32];
} usage;

static usage usage_of(int routine)
{
    usage u;
    int used = snprintf(u.text, sizeof u.text, "%s", routines[routine].name);
    for (int i = 0; routines[routine].sizes[i]; i++)
        used += snprintf(u.text + used, sizeof u.text - (size_t)used, i < routines[routine].required ? " %c" : " [%c]",
                         routines[routine].sizes[i]);
    return u;
}

void print_routines(void)
{
    enum { IN_A_LINE = 4 };
    for (int i = 0; routine_name(i); i++)
        printf("%s%-*s", i % IN_A_LINE == 0 ? "\n  " : "", (i + 1) % IN_A_LINE && routine_name(i + 1) ? 22 : 0,
               usage_of(i).text);
    putchar('\n');
}

bool read_call(const char *const words[1 + MOST_SIZES], planned_call *call)
{
    call->routine = choose(words[0], routine_name, "routine");
    if (call->routine < 0)
        return false;
    const char *letters = routines[call->routine].sizes;
    int given = 0;
    while (given < MOST_SIZES && words[1 + given])
        given++;
    if (given < routines[call->routine].required || given > (int)strlen(letters))
        return refuse("%d size%s given, but the form is: tegula plan %s", given, given == 1 ? " is" : "s are",
                      usage_of(call->routine).text);
    for (int i = 0; letters[i]; i++) {
        call->sizes[i] = letters[i] == 'R' ? 1 : call->sizes[0];
        if (i < given &&
            !read_count(words[1 + i], (char[]){letters[i], 0}, letters[i] != 'V', INT32_MAX, &call->sizes[i]))
            return false;
    }
    return true;
}

void report_call(const planned_call *call)
{
    const char *letters = routines[call->routine].sizes;
    say("%s", routine_name(call->routine));
    json_text("routine", routine_name(call->routine));
    json_open_object("sizes");
    for (int i = 0; letters[i]; i++) {
        say("%s %c = %" PRId64, i > 0 ? "," : " with", letters[i], call->sizes[i]);
        json_integer((char[]){(char)(letters[i] - 'A' + 'a'), 0}, call->sizes[i]);
    }
    json_close();
}

static int64_t extent(const planned_call *call, char letter)
{
    const char *letters = routines[call->routine].sizes;
    const int64_t m = call->sizes[0], n = call->sizes[1], k = call->sizes[2];
    const int64_t on_side = call->side == TG_LEFT ? m : n;
    switch (letter) {
    case '1':
        return 1;
    case 'E':
        return m - 1;
    case 'W':
        return n > 0 ? n : m;
    case 'S':
        return on_side;
    case 'L':
        return m < n ? m : n;
    case 'Q':
        return on_side < k ? on_side : k;
    default:
        return call->sizes[strchr(letters, letter) - letters];
    }
}

/* A row-major array is the transpose of a column-major one. */
static bool is_stored_transposed(tg_matmul_layout layout, int matrix)
{
    const bool by_rows = layout >= TG_NN_ROW_MAJOR;
    return by_rows != (matrix == 0 ? (layout & 2) != 0 : matrix == 1 && (layout & 1) != 0);
}

static bool make_call(const planned_call *call, tg_matrix created[MOST_MATRICES])
{
    tg_matrix X[MOST_MATRICES] = {{0}};
    const tg_type real_type = call->type == TG_FLOAT || call->type == TG_COMPLEX_FLOAT ? TG_FLOAT : TG_DOUBLE;
    const char *shape = routines[call->routine].matrices;
    for (int i = 0; *shape; i++) {
        const char *next = shape + strcspn(shape, " ");
        const tg_type type = shape[2] == 'i'   ? TG_INT64
                             : shape[2] == 'r' ? real_type
                             : *next           ? call->type
                                               : call->result_type;
        const bool turned = is_stored_transposed(call->layout, i);
        if (!succeeded(tg_create(NULL, &created[i], type, extent(call, shape[turned]), extent(call, shape[!turned]))))
            return false;
        X[i] = turned ? tg_transpose(created[i]) : created[i];
        shape = next + strspn(next, " ");
    }
    return succeeded(routines[call->routine].call(X, call->side, call->beta));
}

bool dry_run(const planned_call *call, const tg_machine *machine, tg_plan *plan)
{
    if (!succeeded(tg_dry_run_begin(NULL, machine)))
        return false;
    tg_matrix created[MOST_MATRICES] = {{0}};
    const bool made = make_call(call, created);
    const tg_status ended = tg_dry_run_end(NULL, plan);
    const bool planned = made && succeeded(ended);
    for (int i = 0; i < MOST_MATRICES; i++)
        tg_free(&created[i]);
    return planned;
}
