/* Its products follow each other in one stream, where tasks would leave a gap after each. */
#include "codelets/blas/operands.h"
#include "codelets/elements/assign.h"
#include "codelets/elements/assignment.h"
#include "codelets/elements/tally.h"
#include "codelets/polar/narrow.h"
#include "codelets/solvers/finite.h"

#ifdef HAVE_CUDA
#include "codelets/blas/gpu_product.h"
#endif

/* Columns and slots start where the matrix units load best. */
enum { COLUMN_MULTIPLE = 8, SLOT_MULTIPLE = 256 };
/* From this order, the parts of a symmetric product still fill a GPU. Below it even a whole one does so only in small,
 * slow blocks, so tasks that run side by side each take a share of the GPU. */
enum { LEAST_HALVED_ORDER = 2048, MOST_SHARES = 4 };
/* Narrower parts fill it too where the sums are so many times as long as the order, since they can be split. */
enum { LEAST_QUARTERED_DEPTH = 16 };
enum { CUT_MULTIPLE = 4 * MIRRORED_MULTIPLE };

typedef struct {
    job *j;
    operand slots[SLOTS];
    operand numbers; /* a double for each column and one more, or the kernels' partial sums */
    bool is_narrow_on_gpu;
    int shares;
} workspace;

static int64_t rounded_up(int64_t count, int64_t multiple)
{
    return divide_up(count, multiple) * multiple;
}

/* Stored as A is. Without `memory`, it only counts the bytes. */
static int64_t lay_out(operand A, char *memory, workspace *w)
{
    const tg_type type = working_type(A.type);
    int64_t used = 0;
    for (int i = 0; i < (iterates_on_gram(A.rows, A.cols) ? SLOTS : TALL_SLOTS + 2); i++) {
        const bool is_turned = i < TALL_SLOTS && A.seen.transposed;
        const int rows = i < TALL_SLOTS ? A.rows : A.cols, down = is_turned ? A.cols : rows;
        const int ld = down < COLUMN_MULTIPLE ? down : (int)min64(rounded_up(down, COLUMN_MULTIPLE), INT32_MAX);
        w->slots[i] = (operand){memory ? memory + used : NULL, type, ld, rows, A.cols, plain_look()};
        w->slots[i].seen.transposed = is_turned;
        used += rounded_up(ld * type_size(type) * (is_turned ? rows : A.cols), SLOT_MULTIPLE);
    }
    const int count = (int)max64(A.cols + 1, MOST_PARTIAL_SUMS);
    w->numbers = (operand){memory ? memory + used : NULL, TG_DOUBLE, count, A.cols + 1, 1, plain_look()};
    return used + count * type_size(TG_DOUBLE);
}

double schulz_scratch_bytes(view A)
{
    return (double)lay_out((operand){NULL, A.type, 0, (int)A.rows, (int)A.cols, A.look}, NULL, &(workspace){0});
}

/* ---- Work by element ---- */

/* B = factor A, or with a divisor, factor A / divisor. */
static void scale_into(const job *j, double factor, operand A, const operand *divisor, operand B)
{
    assignment a = {strided_of(A), .target = strided_of(B), .rows = B.rows, .cols = B.cols, .alpha = {factor, 0}};
    if (divisor) {
        a.weights = strided_of(*divisor);
        a.weights.down = a.weights.across = 0;
        a.weighting = OVER_WEIGHTS;
    }
    assign(j, a);
}

static void add_constant(const job *j, double value, double beta, operand A)
{
    strided constant = strided_like(A.type, (look){.lowest = 1, .highest = 0});
    constant.outside = make_number(value, 0);
    assign(j,
           (assignment){constant, .target = strided_of(A), .rows = A.rows, .cols = A.cols, {1, 0}, .beta = {beta, 0}});
}

/* It starts from the least double, so that zeros divided by it stay zeros. */
static operand measured(const workspace *w, column_measure measure, operand A)
{
    const operand columns = slice(true, w->numbers, 0, A.cols), total = slice(true, w->numbers, A.cols, 1);
    zero_operand(w->j, columns);
    add_constant(w->j, DBL_TRUE_MIN, 0, total);
    measure_operand(w->j, measure, A, columns);
    measure_operand(w->j, measure, columns, total);
    return total;
}

#ifdef HAVE_CUDA
static bool suits_kernels(const workspace *w, operand A)
{
    return w->is_narrow_on_gpu && A.seen.transposed == w->slots[0].seen.transposed;
}
#endif

static void scale_in(const workspace *w, bool normalizes, operand A)
{
    const operand X = w->slots[0];
    const double scale = working_scale(A.type);
#ifdef HAVE_CUDA
    if (suits_kernels(w, A)) {
        launch_narrow_scaling(&A, scale, normalizes ? w->numbers.data : NULL, NULL, &X, w->j->stream);
        return;
    }
#endif
    if (normalizes && A.type == TG_DOUBLE) {
        /* Their norm may be out of range. */
        const operand largest = measured(w, LARGEST, A);
        scale_into(w->j, 1, A, &largest, X);
        A = X;
    }
    const operand norm = normalizes ? measured(w, EUCLIDEAN, A) : X;
    scale_into(w->j, scale, A, normalizes ? &norm : NULL, X);
}

static void scale_out(const workspace *w, operand result, operand X)
{
    const double factor = 1 / working_scale(X.type);
#ifdef HAVE_CUDA
    if (suits_kernels(w, X)) {
        launch_narrow_scaling(&result, factor, NULL, w->j->info, &X, w->j->stream);
        return;
    }
#endif
    scale_into(w->j, factor, result, NULL, X);
    check_finite(w->j, measured(w, LARGEST, result));
}

static void shift_square(const workspace *w, double shift, operand A)
{
#ifdef HAVE_CUDA
    if (w->is_narrow_on_gpu) {
        launch_narrow_shift(&A, shift, w->j->stream);
        return;
    }
#endif
    add_constant(w->j, shift, 1, (operand){A.data, A.type, A.ld + 1, 1, A.cols, plain_look()});
}

static void mirror_square(const workspace *w, int cut, operand A)
{
#ifdef HAVE_CUDA
    if (w->is_narrow_on_gpu) {
        launch_narrow_mirroring(&A, cut, w->j->stream);
        return;
    }
#endif
    copy_operand(w->j, mirrored_operand(SYMMETRIC, operand_part(A, cut, 0, A.rows - cut, cut)),
                 operand_part(A, 0, cut, cut, A.cols - cut));
}

/* ---- Products ---- */

static void multiply_and_add(const workspace *w, schulz_product p, operand A, operand B, operand addend, operand C)
{
#ifdef HAVE_CUDA
    if (p.beta != 0 && w->is_narrow_on_gpu &&
        gpu_product_plus(w->j, scalar_of(C.type, p.alpha), A, B, scalar_of(C.type, p.beta), addend.data, C))
        return;
#endif
    if (p.beta != 0)
        copy_operand(w->j, addend, C);
    multiply(w->j, p.alpha, A, B, p.beta, C);
}

static int strip_width(int order, int depth)
{
    if (order < LEAST_HALVED_ORDER)
        return order;
    const int strips = depth / order >= LEAST_QUARTERED_DEPTH ? 4 : 2;
    return order / strips / CUT_MULTIPLE * CUT_MULTIPLE;
}

/* A large one is computed in strips of columns, each from the diagonal down. The last strip takes what is left over. */
static void multiply_into_square(const workspace *w, schulz_product p)
{
    const operand A = mirrored_operand(SYMMETRIC, w->slots[p.left]), B = w->slots[p.right], C = w->slots[p.result];
    const operand left = p.left < TALL_SLOTS ? A : w->slots[p.left], addend = p.beta != 0 ? w->slots[p.addend] : C;
    const int n = C.rows, width = strip_width(n, left.cols);
    for (int first = 0, cols = 0; first < n; first += cols) {
        const int rows = n - first;
        cols = rows < 2 * width ? rows : width;
        multiply_and_add(w, p, slice(true, left, first, rows), slice(false, B, first, cols),
                         operand_part(addend, first, first, rows, cols), operand_part(C, first, first, rows, cols));
        if (cols < rows)
            mirror_square(w, cols, operand_part(C, first, first, rows, rows));
    }
}

static void multiply_slots(void *arg, schulz_product p)
{
    const workspace *w = arg;
    const operand A = w->slots[p.left], B = w->slots[p.right], C = w->slots[p.result];
    w->j->shares = p.result < TALL_SLOTS ? 1 : w->shares;
    if (C.seen.transposed)
        multiply(w->j, p.alpha, mirrored_operand(SYMMETRIC, B), mirrored_operand(SYMMETRIC, A), 0,
                 mirrored_operand(SYMMETRIC, C));
    else if (p.result < TALL_SLOTS)
        multiply(w->j, p.alpha, A, B, 0, C);
    else if (p.alpha == 0)
        scale_into(w->j, p.beta, w->slots[p.addend], NULL, C);
    else
        multiply_into_square(w, p);
    if (p.shift != 0)
        shift_square(w, p.shift, C);
}

static void body(job *j)
{
    const schulz_steps *steps = j->arguments;
    const operand X = j->operands[0], A = j->operands[j->operand_count - 1];
    workspace w = {j, .is_narrow_on_gpu = j->stream && working_type(A.type) == TG_HALF};
    w.shares = w.is_narrow_on_gpu && A.cols < LEAST_HALVED_ORDER ? (int)min64(job_company(j), MOST_SHARES) : 1;
    const int64_t bytes = lay_out(A, NULL, &w);
    char *memory = job_optional_scratch(j, bytes);
    memory = memory ? memory : job_scratch(j, bytes);
    if (!memory)
        return;
    lay_out(A, memory, &w);
    scale_in(&w, steps->normalizes, A);
    const int result =
        multiply_out(steps, A.type, iterates_on_gram(A.rows, A.cols), (schulz_multiplier){multiply_slots, &w});
    scale_out(&w, w.slots[result], X);
}

void task_newton_schulz(call *c, const schulz_steps *steps, view A, view X)
{
    static const codelet named = {.name = "newton_schulz", .cpu = body, .gpu = GPU_BODY(body)};
    const bool is_in_place = are_one_view(A, X);
    const double bytes = schulz_scratch_bytes(A);
    task_submit(c, &(task){&named,
                           {{X, is_in_place ? UPDATES : OVERWRITES}, {A, is_in_place ? UNUSED : READS}},
                           steps,
                           offsetof(schulz_steps, each) + (size_t)steps->count * sizeof *steps->each,
                           work_on(GEMM, A.type, A.cols, A.cols, schulz_depth(steps, A.rows, A.cols)),
                           .scratch = {bytes, bytes}});
}
