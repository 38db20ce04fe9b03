/* One step of the Muon optimizer over the layers of a transformer. The tensors are the program's own, row-major, and on
 * the GPU if there is one. All layers are in flight at once, in order with the program's stream.
 *
 * Usage: muon [WIDTH] */
#include <tegula.h>

#include <complex.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#ifdef WITH_CUDA
#include <cuda_runtime_api.h>
#endif

enum { BLOCKS = 3, KINDS = 4, LAYERS = BLOCKS * KINDS, STEPS = 5, USUAL_WIDTH = 128, WIDEST = 8192 };

static const double RATE = 0.02, MOMENTUM = 0.95, DECAY = 0.01;

static const struct {
    const char *name;
    int64_t rows, cols; /* in widths */
} kinds[KINDS] = {{"qkv", 3, 1}, {"projection", 1, 1}, {"up", 4, 1}, {"down", 1, 4}};

typedef struct {
    void *data;
    tg_matrix wrapped, matrix;
} tensor;

typedef struct {
    int64_t rows, cols;
    float *on_host;
    tensor weights, gradient, momentum, update;
} layer;

/* NULL without a GPU. */
static void *stream;

static void must(tg_status status)
{
    if (status != TG_OK) {
        fprintf(stderr, "%s\n", tg_last_error()->message);
        exit(EXIT_FAILURE);
    }
}

static void *allocated(void *memory)
{
    if (!memory) {
        fputs("out of memory\n", stderr);
        exit(EXIT_FAILURE);
    }
    return memory;
}

static void *allocate_zeros(size_t bytes)
{
#ifdef WITH_CUDA
    void *memory = NULL;
    if (stream)
        return allocated(cudaMalloc(&memory, bytes) || cudaMemsetAsync(memory, 0, bytes, stream) ? NULL : memory);
#endif
    return allocated(calloc(bytes, 1));
}

/* It stands for the program's own kernels. */
static void queue_copy(void *to, const void *from, size_t bytes)
{
#ifdef WITH_CUDA
    if (stream) {
        cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream);
        return;
    }
#endif
    memcpy(to, from, bytes);
}

static void free_tensor(tensor *t)
{
    must(tg_free(&t->wrapped));
#ifdef WITH_CUDA
    if (stream) {
        cudaFree(t->data);
        return;
    }
#endif
    free(t->data);
}

/* A row-major array is the transpose of a wrapped one. */
static tensor new_tensor(const layer *l, tg_type type)
{
    tensor t = {.data = allocate_zeros((size_t)(l->rows * l->cols) * (type == TG_FLOAT ? 4 : 2))};
    must(tg_wrap(NULL, &t.wrapped, type, l->cols, l->rows, t.data, l->cols));
    t.matrix = tg_transpose(t.wrapped);
    return t;
}

static size_t bytes_of_floats(const layer *l)
{
    return (size_t)(l->rows * l->cols) * sizeof(float);
}

static layer new_layer(int64_t rows, int64_t cols)
{
    layer l = {rows, .cols = cols};
    l.on_host = allocated(malloc(bytes_of_floats(&l)));
    l.weights = new_tensor(&l, TG_FLOAT);
    l.gradient = new_tensor(&l, TG_FLOAT);
    l.momentum = new_tensor(&l, TG_FLOAT);
    l.update = new_tensor(&l, TG_BFLOAT16);
    return l;
}

static void backward_pass(const layer *l)
{
    for (int64_t i = 0; i < l->rows * l->cols; i++)
        l->on_host[i] = (float)(1e-6 * (drand48() - 0.5));
    queue_copy(l->gradient.data, l->on_host, bytes_of_floats(l));
}

static void submit_step(const layer *l)
{
    const tg_matrix G = l->gradient.matrix, M = l->momentum.matrix, X = l->update.matrix;
    must(tg_add(NULL, 1, G, MOMENTUM, M));
    must(tg_add(NULL, MOMENTUM, M, 1, G));
    must(tg_copy(NULL, G, X));
    must(tg_newton_schulz(NULL, 0, STEPS, NULL, X, X));
    const double rate = RATE * sqrt(fmax(1, (double)l->rows / (double)l->cols));
    must(tg_add(NULL, -rate, X, 1 - RATE * DECAY, l->weights.matrix));
}

static double singular_value(tg_matrix s, int64_t index)
{
    tg_scalar value;
    must(tg_element(s, index, 0, &value));
    return creal(value);
}

/* The weights began as zeros, so they show the step. */
static void report(int number, const layer *l)
{
    tg_matrix W, s;
    must(tg_wrap(NULL, &W, TG_FLOAT, l->cols, l->rows, l->on_host, l->cols));
    must(tg_create(NULL, &s, TG_FLOAT, l->rows < l->cols ? l->rows : l->cols, 1));
    must(tg_gesvd(NULL, W, s, TG_NONE, TG_NONE, TG_NONE));
    printf("block %d, %s, %d x %d: the step's singular values are at most %.4f, and the median is %.4f\n",
           number / KINDS, kinds[number % KINDS].name, (int)l->rows, (int)l->cols, singular_value(s, 0),
           singular_value(s, s.rows / 2));
    must(tg_free(&s));
    must(tg_free(&W));
}

int main(int argc, char **argv)
{
    const int64_t width = argc > 1 ? strtol(argv[1], NULL, 10) : USUAL_WIDTH;
    if (argc > 2 || width < 1 || width > WIDEST) {
        fprintf(stderr, "Usage: muon [WIDTH], with a width from 1 to %d\n", WIDEST);
        return EXIT_FAILURE;
    }
#ifdef WITH_CUDA
    const tg_device_info *gpu = NULL;
    must(tg_device(1, &gpu));
    if (gpu)
        cudaStreamCreateWithFlags((cudaStream_t *)&stream, cudaStreamNonBlocking);
#endif
    layer layers[LAYERS];
    for (int i = 0; i < LAYERS; i++) {
        layers[i] = new_layer(kinds[i % KINDS].rows * width, kinds[i % KINDS].cols * width);
        backward_pass(&layers[i]);
    }

    must(tg_after_stream(NULL, stream));
    for (int i = 0; i < LAYERS; i++)
        submit_step(&layers[i]);
    for (int i = 0; i < LAYERS; i++) {
        must(tg_sync_stream(layers[i].gradient.wrapped, stream));
        must(tg_sync_stream(layers[i].weights.wrapped, stream));
        queue_copy(layers[i].on_host, layers[i].weights.data, bytes_of_floats(&layers[i]));
    }

#ifdef WITH_CUDA
    if (stream)
        cudaStreamSynchronize(stream);
#endif
    /* A gradient that was not finite shows here. */
    must(tg_wait(NULL));
    for (int i = 0; i < LAYERS; i++) {
        layer *l = &layers[i];
        report(i, l);
        free_tensor(&l->weights);
        free_tensor(&l->gradient);
        free_tensor(&l->momentum);
        free_tensor(&l->update);
        free(l->on_host);
    }
    must(tg_finalize());
    return EXIT_SUCCESS;
}
