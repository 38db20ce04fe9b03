#include "runtime/workers.h"

#include "runtime/address_space.h"
#include "runtime/calibration.h"
#include "runtime/codelet_hooks.h"
#include "runtime/cores.h"
#include "runtime/determinism.h"
#include "runtime/environment.h"
#include "runtime/gpu.h"
#include "runtime/idle.h"
#include "runtime/lane.h"
#include "runtime/log.h"
#include "runtime/memory.h"
#include "runtime/options.h"
#include "runtime/profile.h"
#include "runtime/relay.h"
#include "runtime/share.h"
#include "runtime/thread.h"
#include "runtime/trace/trace.h"

#include <inttypes.h>
#include <sched.h>
#include <starpu.h>
#include <stdatomic.h>
#include <string.h>

enum { MOST_GPUS = 64, WINDOW = 50000, WINDOW_IN_LIMITED_SPACE = 4096 };

/* StarPU takes small tiles out of chunks of 32 MiB, which are seldom full. */
static const int64_t ALLOCATOR_SLACK = (int64_t)64 << 20;

/* For the kernels that CUDA has yet to load, and for scratch memory, which may also be as large as one task's tiles. */
static const int64_t USUAL_WORKSPACE = (int64_t)1 << 30;

/* So that a loop of small calls does not ask the driver each time. */
static const double MEASUREMENT_LASTS_SECONDS = 1e-3;

typedef struct {
    tg_device_info info;
    int device;
    unsigned node;
    int64_t set_aside; /* of what StarPU may take */
} gpu_in_use;

static machine model;
static tg_device_info host;
static gpu_in_use gpus[MOST_GPUS];
static int gpus_in_use, window;
/* Of the cores, and then of each GPU. */
static tg_hardware hardware[1 + MOST_GPUS];
static double measured_at;
static _Atomic(const char *) worker_fault;

static tg_status check_counts(const char *routine, int64_t cores, int64_t *gpu_request)
{
    if (*gpu_request > gpu_count() && option_is_ours(OPTION_GPUS))
        return report(TG_INVALID_ARGUMENT, 0, routine, "the option gpus is %" PRId64 ", but %d can be used here",
                      *gpu_request, gpu_count());
    if (*gpu_request == AUTO || *gpu_request > gpu_count())
        *gpu_request = gpu_count();
    *gpu_request = min64(*gpu_request, STARPU_MAXCUDADEVS);
    if (cores > STARPU_MAXCPUS)
        return report(TG_INVALID_ARGUMENT, 0, routine,
                      "the option cores is %" PRId64 ", but this StarPU takes %d at most", cores, STARPU_MAXCPUS);
    if (cores == 0 && *gpu_request == 0)
        return report(TG_INVALID_ARGUMENT, 0, routine, "the option cores is 0 and no GPU is in use: no task could run");
    return TG_OK;
}

static int usable_cores(void)
{
    cpu_set_t mask;
    return sched_getaffinity(0, sizeof mask, &mask) == 0 ? CPU_COUNT(&mask) : CPU_SETSIZE;
}

static void pass_options_to_starpu(int64_t cores, int64_t gpu_request)
{
    const int64_t asked = option_number(NULL, OPTION_STREAMS), streams = asked == AUTO ? DEFAULT_STREAMS : asked;
    const int64_t memory = option_number(NULL, OPTION_GPU_MEMORY);
    if (cores != AUTO)
        environment_override_number("STARPU_NCPU", cores);
    if (memory != AUTO)
        environment_override_number("STARPU_LIMIT_CUDA_MEM", memory);
    environment_override_number("STARPU_NCUDA", gpu_request);
    environment_override_number("STARPU_NWORKER_PER_CUDA", streams);
    environment_override("STARPU_SCHED", option_text(OPTION_SCHEDULER));
    /* A vendor's routine can keep a thread launching for as long as the GPU works, but each thread takes a core. */
    if (!getenv("STARPU_CUDA_THREAD_PER_DEV") && 2 * streams * gpu_request <= usable_cores())
        environment_suggest("STARPU_CUDA_THREAD_PER_WORKER", "1");
    environment_suggest("STARPU_CUDA_PIPELINE", "2");
    environment_suggest("STARPU_NOPENCL", "0");
    environment_suggest("STARPU_CATCH_SIGNALS", "0");
    environment_suggest("STARPU_SILENT", "1");
}

static tg_status report_no_addresses(const char *routine, int workers)
{
    return report(TG_OUT_OF_MEMORY, 0, routine,
                  "the limit on the process's address space leaves no room for %d worker%s; see ulimit -v and -d, and "
                  "the option cores",
                  workers, workers == 1 ? "" : "s");
}

/* Cores that the user has not counted are as many as fit. */
static tg_status fit_address_space(const char *routine, int64_t cores)
{
    const int counted = starpu_getenv_number("STARPU_NCPU"), wanted = counted < 0 ? cores_in_mask() : counted;
    const int fitting = address_space_workers(wanted);
    if (fitting == wanted)
        return TG_OK;
    if (cores != AUTO || fitting == 0)
        return report_no_addresses(routine, cores == AUTO ? 1 : wanted);
    /* With half of that room left for matrices. */
    environment_override_number("STARPU_NCPU", (fitting + 1) / 2);
    return TG_OK;
}

static tg_status init_starpu(const char *routine)
{
    const int error = starpu_init(NULL);
    return error ? report(TG_DEVICE_ERROR, 0, routine, "StarPU did not start: %s", strerror(-error)) : TG_OK;
}

/* A graph is submitted only so far ahead, which bounds its memory. */
static void limit_window(void)
{
    const int asked = starpu_getenv_number("STARPU_LIMIT_MAX_SUBMITTED_TASKS");
    const int most = window = asked > 0 ? asked : host_memory_find_limits() ? WINDOW_IN_LIMITED_SPACE : WINDOW;
    starpu_set_limit_max_submitted_tasks(most);
    if (starpu_getenv_number("STARPU_LIMIT_MIN_SUBMITTED_TASKS") < 0)
        starpu_set_limit_min_submitted_tasks(most - most / 10);
}

static tg_status start_own_starpu(const char *routine)
{
    const int64_t cores = option_number(NULL, OPTION_CORES);
    const int64_t asked = option_number(NULL, OPTION_GPUS);
    const bool takes_one = asked == AUTO && gpu_count() > 1 && option_number(NULL, OPTION_DETERMINISTIC);
    int64_t gpu_request = share_enter(cores, takes_one ? 1 : asked);
    tg_status status = check_counts(routine, cores, &gpu_request);
    if (!status) {
        pass_options_to_starpu(cores, gpu_request);
        status = fit_address_space(routine, cores);
    }
    if (!status)
        status = calibration_begin(routine);
    if (!status)
        status = environment_is_as_asked() ? init_starpu(routine) : report_no_memory(routine);
    calibration_end();
    environment_restore();
    share_leave();
    if (!status)
        limit_window();
    return status;
}

static tg_status join_starpu(const char *routine)
{
    const tg_status status = option_check(routine, OPTION_SCHEDULER, "the scheduler of the application's StarPU",
                                          starpu_sched_get_sched_policy()->policy_name);
    return status ? status : init_starpu(routine);
}

static gpu_in_use *find_gpu(int device)
{
    for (int i = 0; i < gpus_in_use; i++)
        if (gpus[i].device == device)
            return &gpus[i];
    return NULL;
}

static void set_aside(gpu_in_use *gpu, int64_t bytes)
{
    if (bytes > gpu->set_aside)
        starpu_memory_allocate(gpu->node, (size_t)(bytes - gpu->set_aside), STARPU_MEMORY_OVERFLOW);
    else if (bytes < gpu->set_aside)
        starpu_memory_deallocate(gpu->node, (size_t)(gpu->set_aside - bytes));
    gpu->set_aside = bytes;
}

/* StarPU would fill all that others have left of a card, and the tasks' workspace would not fit. So the rest of its
 * limit is booked as used, though not while tasks count on it. It can evict what it holds. */
static int64_t room_for_tiles(gpu_in_use *gpu)
{
    const int64_t reachable =
        gpu_free_memory(gpu->device) + (int64_t)starpu_memory_get_used(gpu->node) - gpu->set_aside;
    const int64_t workspace = max64(reachable / (DEFAULT_STREAMS + 1), min64(reachable / 2, USUAL_WORKSPACE));
    const int64_t surplus = max64(gpu->info.memory - (reachable - workspace), 0);
    if (window > 0 && (surplus < gpu->set_aside || starpu_task_nsubmitted() == 0))
        set_aside(gpu, surplus);
    return gpu->info.memory - max64(surplus, gpu->set_aside) - ALLOCATOR_SLACK;
}

static void measure_gpu_memory(void)
{
    const int64_t asked = option_number(NULL, OPTION_GPU_MEMORY);
    model.gpu_memory = gpus_in_use > 0 || asked == AUTO ? INT64_MAX : asked << 20;
    for (int i = 0; i < gpus_in_use; i++)
        model.gpu_memory = min64(model.gpu_memory, room_for_tiles(&gpus[i]));
    measured_at = seconds_now();
}

/* Unlike StarPU's limit, it does not follow what was free at the start. */
static int64_t fixed_gpu_memory(void)
{
    const int64_t asked = option_number(NULL, OPTION_GPU_MEMORY);
    return (asked == AUTO ? hardware[1].memory / 4 * 3 / share_ranks_on_gpu() : asked << 20) - ALLOCATOR_SLACK;
}

static void describe_workers(void)
{
    gpus_in_use = 0;
    for (int worker = 0; worker < (int)starpu_worker_get_count(); worker++) {
        if (starpu_worker_get_type(worker) != STARPU_CUDA_WORKER || gpu_count() == 0)
            continue;
        gpu_in_use *gpu = find_gpu(starpu_worker_get_devid(worker));
        if (!gpu) {
            gpu = &gpus[gpus_in_use++];
            *gpu = (gpu_in_use){.device = starpu_worker_get_devid(worker)};
            gpu->node = starpu_worker_get_memory_node((unsigned)worker);
            gpu->info = (tg_device_info){hardware[gpus_in_use].name, true, 0, starpu_memory_get_total(gpu->node)};
            const char *fault = gpu_detect(gpu->device, &hardware[gpus_in_use]);
            if (fault)
                worker_fault = fault;
        }
        gpu->info.workers++;
    }
    host = (tg_device_info){"CPU", false, (int)starpu_cpu_worker_get_count(), host_memory_capacity()};
    hardware[0] = cores_describe(host.workers > 0 ? host.workers : 1);
    if (!option_number(NULL, OPTION_DETERMINISTIC))
        profile_apply_or_warn(hardware, 1 + gpus_in_use);
    const tg_hardware no_gpu = {0};
    model = (machine){.processors = {describe_processor(&hardware[0], host.workers),
                                     describe_processor(gpus_in_use ? &hardware[1] : &no_gpu, gpus_in_use)},
                      .streams = gpus_in_use ? gpus[0].info.workers : 0,
                      .grid = describe_grid(1, 1, false)};
}

static void open_gpu_worker(void *unused)
{
    (void)unused;
    const int worker = starpu_worker_get_id();
    const char *fault = lane_open(worker, trace_needs_times());
    if (!fault)
        fault = codelets_open_worker(worker);
    if (fault)
        worker_fault = fault;
    else
        relay_open(worker);
}

static void close_gpu_worker(void *unused)
{
    (void)unused;
    codelets_close_worker(starpu_worker_get_id());
    lane_close(starpu_worker_get_id());
    relay_close(starpu_worker_get_id());
}

tg_status workers_start(const char *routine)
{
    const bool joins = starpu_is_initialized();
    window = 0;
    host_memory_find_limits();
    const int application_gpu = gpu_select(CURRENT_GPU);
    const tg_status status = joins ? join_starpu(routine) : start_own_starpu(routine);
    gpu_select(application_gpu);
    if (status)
        return status;
    worker_fault = NULL;
    describe_workers();
    if (gpu_count() > 0)
        starpu_execute_on_each_worker(open_gpu_worker, NULL, STARPU_CUDA);
    measure_gpu_memory();
    if (worker_fault) {
        workers_stop();
        return report(TG_DEVICE_ERROR, 0, routine, "a GPU could not be set up: %s", worker_fault);
    }
    determinism_start(option_number(NULL, OPTION_DETERMINISTIC), fixed_gpu_memory());
    if (is_deterministic() && gpus_in_use > 1) {
        workers_stop();
        return report(TG_UNSUPPORTED, 0, routine, "the option deterministic allows one GPU for each process");
    }
    if (!address_space_provide_for(host.workers)) {
        workers_stop();
        return report_no_addresses(routine, host.workers);
    }
    /* Only now: workers that were paused as idle would never open their lanes. */
    if (!joins && !idle_start(gpus_in_use > 0)) {
        workers_stop();
        return report_no_memory(routine);
    }
    log_line(TG_LOG_DECISIONS, "%s StarPU with %d cores, %d GPUs of %d streams and the scheduler %s",
             joins ? "joined" : "started", host.workers, gpus_in_use, model.streams,
             starpu_sched_get_sched_policy()->policy_name);
    return TG_OK;
}

void workers_stop(void)
{
    const int application_gpu = gpu_select(CURRENT_GPU);
    if (gpus_in_use > 0)
        starpu_execute_on_each_worker(close_gpu_worker, NULL, STARPU_CUDA);
    for (int i = 0; i < gpus_in_use; i++)
        set_aside(&gpus[i], 0);
    gpus_in_use = 0;
    starpu_shutdown();
    gpu_select(application_gpu);
}

const machine *workers_machine(void)
{
    return &model;
}

const tg_hardware *workers_gpu_hardware(int device)
{
    const gpu_in_use *gpu = find_gpu(device);
    return gpu ? &hardware[1 + (gpu - gpus)] : NULL;
}

const tg_device_info *workers_device(int index)
{
    if (index < 0 || index > gpus_in_use)
        return NULL;
    return index == 0 ? &host : &gpus[index - 1].info;
}

int gpu_node(int device)
{
    const gpu_in_use *gpu = find_gpu(device);
    return gpu ? (int)gpu->node : NO_NODE;
}

int first_gpu(void)
{
    return gpus_in_use > 0 ? gpus[0].device : NO_GPU;
}

void refresh_gpu_memory(void)
{
    if (seconds_now() - measured_at > MEASUREMENT_LASTS_SECONDS)
        measure_gpu_memory();
}

int workers_window(void)
{
    return window;
}

bool on_worker_thread(void)
{
    return starpu_is_initialized() && starpu_worker_get_id() >= 0;
}
