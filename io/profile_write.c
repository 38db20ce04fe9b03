/* tg_profile_write: replaces some sections of a profile, and loses nothing else. */
#include "io/c_locale.h"
#include "io/output.h"
#include "runtime/cutoff.h"
#include "runtime/profile.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static const char routine[] = "tg_profile_write";

static bool write_text(FILE *stream, const void *contents)
{
    const profile *p = contents;
    return fwrite(p->text, 1, p->size, stream) == p->size;
}

static tg_status store(const char *path, profile *p)
{
    const int error = output_write(path, write_text, p);
    return error ? report(TG_FILE_ERROR, 0, routine, "%s: cannot write it: %s", path, strerror(error)) : TG_OK;
}

/* What would not be read back as it was given is not written. */
static tg_status compose(profile *fresh, const profile *old, const tg_hardware *hardware, int count)
{
    FILE *stream = fmemopen(fresh->text, sizeof fresh->text, "w");
    if (!stream)
        return report_no_memory(routine);
    profile_print(stream, old, hardware, count);
    const bool fits = fflush(stream) == 0 && !ferror(stream) && ftell(stream) <= LARGEST_PROFILE;
    fresh->size = (size_t)ftell(stream);
    fclose(stream);
    bool is_sound = fits ? profile_parse(fresh) : profile_fail(fresh, "it would be larger than 1 MiB");
    for (int i = 0; is_sound && i < count; i++) {
        tg_hardware trial = hardware[i];
        is_sound =
            profile_find(fresh, trial.name)
                ? profile_correct(fresh, &trial, 1)
                : profile_fail(
                      fresh, "a name must be UTF-8, with no control character, no blank at an end, and no # after a ]");
    }
    if (!is_sound && fresh->lacks_memory)
        return report_no_memory(routine);
    return is_sound
               ? TG_OK
               : report_argument(TG_INVALID_ARGUMENT, routine, 2, hardware, "makes no sound profile: %s", fresh->fault);
}

static tg_status update(const char *path, profile *old, profile *fresh, const tg_hardware *hardware, int count)
{
    const int error = profile_load(old, path);
    const bool is_new = error == ENOENT || (!error && old->size == 0);
    const bool is_sound = !error && profile_parse(old);
    if (!is_sound && old->lacks_memory)
        return report_no_memory(routine);
    const bool is_damaged = !error && !is_sound && old->version == PROFILE_VERSION;
    if (!is_new && !is_sound && !is_damaged)
        return report(TG_FILE_ERROR, 0, routine, "%s: %s; it is left as it is, so remove it or choose another path",
                      path, old->fault);
    char aside[PATH_MAX + 16];
    snprintf(aside, sizeof aside, "%s.damaged", path);
    tg_status status = compose(fresh, is_sound ? old : NULL, hardware, count);
    if (!status && is_damaged)
        status = store(aside, old);
    return status ? status : store(path, fresh);
}

/* A failure shows when the file is written. */
static void make_folders_above(char *path)
{
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = 0;
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
}

/* So that processes which tune at once keep each other's sections, where the file system has such locks. */
static int lock_folder_of(const char *path)
{
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    const int folder = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    while (folder >= 0 && flock(folder, LOCK_EX) != 0 && errno == EINTR)
        continue;
    return folder;
}

tg_status tg_profile_write(const char *path, const tg_hardware *hardware, int count)
{
    if (refuse_if_cut_off(__func__))
        return TG_UNSUPPORTED;
    tg_status status = profile_check_arguments(routine, path, hardware, count);
    if (status)
        return status;
    char located[PATH_MAX];
    const profile_origin origin = profile_locate(path, located);
    if (origin == NO_PROFILE)
        return report_argument(TG_INVALID_ARGUMENT, routine, 1, path,
                               "is NULL, but the option profile is off, or auto without a HOME");
    if (origin == DEFAULT_PROFILE)
        make_folders_above(located);
    locale_t previous;
    status = enter_c_locale(routine, &previous);
    if (status)
        return status;
    profile *both = malloc(2 * sizeof *both);
    const int folder = lock_folder_of(located);
    status = both ? update(located, &both[0], &both[1], hardware, count) : report_no_memory(routine);
    if (folder >= 0)
        close(folder);
    free(both);
    leave_c_locale(previous);
    return status;
}
