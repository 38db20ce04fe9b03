/* The public ways to a tg_hardware. */
#include "heuristics/hardware/hardware.h"
#include "runtime/cores.h"
#include "runtime/cutoff.h"
#include "runtime/error.h"
#include "runtime/gpu.h"
#include "runtime/profile.h"

static tg_status report_no_room(const char *routine)
{
    return report_argument(TG_INVALID_ARGUMENT, routine, 2, hardware, "is NULL");
}

tg_status tg_hardware_of_gpu(int device, tg_hardware *hardware)
{
    if (refuse_if_cut_off(__func__))
        return TG_UNSUPPORTED;
    if (!hardware)
        return report_no_room(__func__);
    if (gpu_count() == 0)
        return report(TG_UNSUPPORTED, 0, __func__, "%s; tg_hardware_named describes a card that is not here",
                      gpu_why_none());
    if (device < TG_CURRENT_GPU || device >= gpu_count())
        return report_argument(TG_INVALID_ARGUMENT, __func__, 1, device,
                               "is %d; valid values: TG_CURRENT_GPU, or 0 to %d", device, gpu_count() - 1);
    tg_hardware gpu;
    const char *fault = gpu_detect(device == TG_CURRENT_GPU ? gpu_select(CURRENT_GPU) : device, &gpu);
    if (fault)
        return report(TG_DEVICE_ERROR, 0, __func__, "CUDA cannot describe the GPU: %s", fault);
    profile_apply_or_warn(&gpu, 1);
    *hardware = gpu;
    return TG_OK;
}

tg_status tg_hardware_of_cores(int cores, tg_hardware *hardware)
{
    if (refuse_if_cut_off(__func__))
        return TG_UNSUPPORTED;
    if (!hardware)
        return report_no_room(__func__);
    if (cores < 0 || cores > MOST_MULTIPROCESSORS)
        return report_argument(TG_INVALID_ARGUMENT, __func__, 1, cores, "is %d; valid values: TG_ALL_CORES, or 1 to %d",
                               cores, MOST_MULTIPROCESSORS);
    *hardware = cores_describe(cores == TG_ALL_CORES ? cores_in_mask() : cores);
    profile_apply_or_warn(hardware, 1);
    return TG_OK;
}

tg_status tg_hardware_named(const char *name, tg_hardware *hardware)
{
    if (refuse_if_cut_off(__func__))
        return TG_UNSUPPORTED;
    if (!hardware)
        return report_no_room(__func__);
    const tg_hardware *card = name ? known_gpu_named(name) : NULL;
    if (card) {
        *hardware = *card;
        return TG_OK;
    }
    char valid[MESSAGE_SIZE / 2] = "";
    for (int i = 0, used = 0; known_gpu(i) && used < (int)sizeof valid; i++)
        used += snprintf(valid + used, sizeof valid - (size_t)used, "%s%s", i ? ", " : "", known_gpu(i)->name);
    return report(TG_INVALID_ARGUMENT, -1, __func__, "there is no GPU \"%s\"; valid names: %s", name ? name : "",
                  valid);
}

const tg_hardware *tg_known_gpu(int index)
{
    return known_gpu(index);
}
