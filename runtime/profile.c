#include "runtime/profile.h"

#include "heuristics/hardware/hardware.h"
#include "runtime/cutoff.h"
#include "runtime/log.h"
#include "runtime/options.h"
#include "runtime/printable.h"
#include "runtime/types.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Of a measured figure to the peak. Wide, since the peaks of cores are guesses, and a BLAS may be unoptimised. */
static const double LEAST_SHARE = 1e-3, LARGEST_SHARE = 16;

/* XDG takes a relative path as not set. */
static bool join(char path[PATH_MAX], const char *variable, const char *rest)
{
    const char *folder = getenv(variable);
    return folder && *folder == '/' && snprintf(path, PATH_MAX, "%s/%s", folder, rest) < PATH_MAX;
}

profile_origin profile_locate(const char *given, char path[PATH_MAX])
{
    options_refresh();
    char option[PATH_MAX];
    option_copy(OPTION_PROFILE, option, sizeof option);
    const char *value = given ? given : option;
    if (!given && strcmp(value, "off") == 0)
        return NO_PROFILE;
    if (!given && (strcmp(value, "auto") == 0 || !*value))
        return join(path, "XDG_CONFIG_HOME", "tegula/profile") || join(path, "HOME", ".config/tegula/profile")
                   ? DEFAULT_PROFILE
                   : NO_PROFILE;
    snprintf(path, PATH_MAX, "%s", value);
    return CHOSEN_PROFILE;
}

static int read_whole(profile *p, int descriptor)
{
    struct stat facts;
    if (fstat(descriptor, &facts) != 0)
        return errno;
    if (!S_ISREG(facts.st_mode))
        return S_ISDIR(facts.st_mode) ? EISDIR : ENODEV;
    for (p->size = 0; p->size < sizeof p->text;) {
        const ssize_t got = read(descriptor, p->text + p->size, sizeof p->text - p->size);
        if (got == 0)
            return 0;
        if (got < 0 && errno != EINTR)
            return errno;
        p->size += (size_t)max64(got, 0);
    }
    return EFBIG;
}

int profile_load(profile *p, const char *path)
{
    /* A pipe in its place must not hold up the start. */
    const int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    const int error = descriptor < 0 ? errno : read_whole(p, descriptor);
    if (descriptor >= 0)
        close(descriptor);
    if (error == EFBIG)
        profile_fail(p, "it is larger than the 1 MiB that a profile may have");
    else if (error == ENODEV)
        profile_fail(p, "it is not a regular file");
    else if (error)
        profile_fail(p, "cannot read it: %s", strerror(error));
    return error;
}

static bool correct_one(profile *p, tg_hardware *h)
{
    const profile_section *section = profile_find(p, h->name);
    if (!section)
        return true;
    const double share = (double)h->multiprocessors / section->hardware.multiprocessors;
    h->measured = section->hardware.measured;
    h->measured.rates = scaled_rates(h->measured.rates, share);
    h->measured.memory_bandwidth *= share;

    tg_rates *rates = &h->measured.rates;
    const struct {
        const char *key;
        double *measured, peak;
    } pairs[] = {
        {"fp64", &rates->fp64, h->peak.fp64}, {"fp32", &rates->fp32, h->peak.fp32},
        {"tf32", &rates->tf32, h->peak.tf32}, {"fp16", &rates->fp16, h->peak.fp16},
        {"fp8", &rates->fp8, h->peak.fp8},    {"fp4", &rates->fp4, h->peak.fp4},
        {"int8", &rates->int8, h->peak.int8}, {"memory_bandwidth", &h->measured.memory_bandwidth, h->memory_bandwidth}};
    for (int i = 0; i < COUNT_OF(pairs); i++) {
        if (pairs[i].peak == 0)
            *pairs[i].measured = 0;
        const double measured = *pairs[i].measured, peak = pairs[i].peak;
        if (measured != 0 && (measured < LEAST_SHARE * peak || measured > LARGEST_SHARE * peak))
            return profile_fail(p, "%s of [%s] comes to %.3g, which cannot be with a peak of %.3g", pairs[i].key,
                                h->name, measured, peak);
    }
    const char *fault = hardware_fault(h);
    return !fault || profile_fail(p, "[%s]: %s", h->name, fault);
}

bool profile_correct(profile *p, tg_hardware *hardware, int count)
{
    for (int i = 0; i < count; i++) {
        tg_hardware trial = hardware[i];
        if (!correct_one(p, &trial))
            return false;
    }
    for (int i = 0; i < count; i++)
        correct_one(p, &hardware[i]);
    return true;
}

/* Leaves "path: cause" in fault. */
static tg_status apply(const char *given, tg_hardware *hardware, int count, char fault[MESSAGE_SIZE])
{
    char path[PATH_MAX];
    const profile_origin origin = profile_locate(given, path);
    if (origin == NO_PROFILE || (origin == DEFAULT_PROFILE && access(path, F_OK) != 0))
        return TG_OK;
    profile *p = malloc(sizeof *p);
    const bool applied = p && profile_load(p, path) == 0 && profile_parse(p) && profile_correct(p, hardware, count);
    const tg_status status = applied ? TG_OK : p && !p->lacks_memory ? TG_FILE_ERROR : TG_OUT_OF_MEMORY;
    if (status)
        format_shortened(fault, MESSAGE_SIZE, "%s: %s", path, p ? p->fault : "there is no memory to read it");
    for (int i = 0; applied && i < count; i++)
        if (profile_find(p, hardware[i].name))
            log_line(TG_LOG_DECISIONS, "the profile %s corrects the model of %s", path, hardware[i].name);
    free(p);
    return status;
}

void profile_apply_or_warn(tg_hardware *hardware, int count)
{
    char fault[MESSAGE_SIZE];
    if (apply(NULL, hardware, count, fault))
        log_line(TG_LOG_ERRORS, "the profile is ignored: %s", fault);
}

tg_status profile_check_arguments(const char *routine, const char *path, const tg_hardware *hardware, int count)
{
    if (path && strlen(path) >= PATH_MAX)
        return report_argument(TG_INVALID_ARGUMENT, routine, 1, path, "is longer than %d bytes", PATH_MAX - 1);
    if (count < 0)
        return report_argument(TG_INVALID_ARGUMENT, routine, 3, count, "is %d, but must be 0 or more", count);
    if (count > 0 && !hardware)
        return report_argument(TG_INVALID_ARGUMENT, routine, 2, hardware, "is NULL");
    for (int i = 0; i < count; i++)
        if (hardware_fault(&hardware[i]))
            return report(TG_INVALID_ARGUMENT, -2, routine, "argument 2 (hardware), element %d: %s", i,
                          hardware_fault(&hardware[i]));
    return TG_OK;
}

tg_status tg_profile_apply(const char *path, tg_hardware *hardware, int count)
{
    if (refuse_if_cut_off(__func__))
        return TG_UNSUPPORTED;
    char fault[MESSAGE_SIZE];
    tg_status status = profile_check_arguments(__func__, path, hardware, count);
    if (status)
        return status;
    status = apply(path, hardware, count, fault);
    return status ? report(status, 0, __func__, "%s", fault) : TG_OK;
}

const char *tg_profile_path(void)
{
    static _Thread_local char path[PATH_MAX];
    return profile_locate(NULL, path) == NO_PROFILE ? NULL : path;
}
