#include "runtime/calibration.h"

#include "runtime/environment.h"
#include "runtime/error.h"
#include "runtime/gpu.h"
#include "runtime/types.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <spawn.h>
#include <starpu.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define STARPU_TOOL "starpu_machine_display"

static int folder_lock = -1;

static bool make_own_folder(char folder[PATH_MAX], const char *parent, const char *name)
{
    struct stat facts;
    if (!parent || !*parent || snprintf(folder, PATH_MAX, "%s/%s", parent, name) >= PATH_MAX)
        return false;
    mkdir(folder, S_IRWXU);
    return stat(folder, &facts) == 0 && S_ISDIR(facts.st_mode) && facts.st_uid == geteuid() &&
           access(folder, W_OK) == 0;
}

static bool make_cache_folder(char folder[PATH_MAX])
{
    char home_cache[PATH_MAX], private_name[32];
    snprintf(private_name, sizeof private_name, "tegula-%u", geteuid());
    return make_own_folder(folder, getenv("STARPU_HOME"), "tegula") ||
           make_own_folder(folder, getenv("XDG_CACHE_HOME"), "tegula") ||
           (make_own_folder(home_cache, getenv("HOME"), ".cache") && make_own_folder(folder, home_cache, "tegula")) ||
           make_own_folder(folder, getenv("TMPDIR"), private_name) || make_own_folder(folder, "/tmp", private_name);
}

/* StarPU would abort in one that it cannot write. */
static bool make_chosen_folder(char folder[PATH_MAX])
{
    const char *chosen = getenv("STARPU_PERF_MODEL_DIR");
    if (!chosen || !*chosen || snprintf(folder, PATH_MAX, "%s", chosen) >= PATH_MAX)
        return false;
    for (char *slash = strchr(folder + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(folder, S_IRWXU);
        *slash = '/';
    }
    mkdir(folder, S_IRWXU);
    return access(folder, W_OK | X_OK) == 0;
}

/* Jobs that see different GPUs would otherwise measure anew in turns. */
static void name_this_machine(void)
{
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    char host[HOST_NAME_MAX + 1] = "", name[sizeof host + 32];
    gethostname(host, sizeof host - 1);
    snprintf(name, sizeof name, "%s-%d-%08x", host, gpu_count(), starpu_hash_crc32c_string(visible ? visible : "", 0));
    environment_suggest("STARPU_HOSTNAME", name);
}

/* A process that was killed while it measured, or a full disk, leaves empty files. StarPU would abort on them at every
 * start, and measures anew without them. */
static void remove_empty_measurements(const char *folder)
{
    static const char *const kinds[] = {"config", "affinity", "latency", "bandwidth"};
    for (int i = 0; i < COUNT_OF(kinds); i++) {
        char path[PATH_MAX];
        struct stat facts;
        const char *name = getenv("STARPU_HOSTNAME");
        if (name && snprintf(path, sizeof path, "%s/bus/%s.%s", folder, name, kinds[i]) < PATH_MAX &&
            stat(path, &facts) == 0 && facts.st_size == 0)
            unlink(path);
    }
}

static bool run_quietly(char *program)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    pid_t child = 0;
    const int error = posix_spawnp(&child, program, &actions, NULL, (char *[]){program, NULL}, environ);
    posix_spawn_file_actions_destroy(&actions);
    int status = 0;
    while (!error && waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    return !error && WIFEXITED(status) && WEXITSTATUS(status) == 0;
}

/* The tool starts StarPU, which measures only if it has to. The one installed with the library comes first. */
static bool calibrate_in_another_process(void)
{
    Dl_info library;
    char path[PATH_MAX], tool[PATH_MAX + 64];
    if (dladdr(&starpu_interface_matrix_ops, &library) && realpath(library.dli_fname, path)) {
        const char *folder = dirname(path), *const ways_to_bin[] = {"../bin", "../../bin"};
        for (int i = 0; i < COUNT_OF(ways_to_bin); i++) {
            snprintf(tool, sizeof tool, "%s/%s/" STARPU_TOOL, folder, ways_to_bin[i]);
            if (access(tool, X_OK) == 0)
                return run_quietly(tool);
        }
    }
    return run_quietly((char[]){STARPU_TOOL});
}

/* scripts/build-starpu removes the reset, and leaves this symbol to say so. */
extern int starpu_keeps_gpu_memory __attribute__((weak, visibility("default")));

tg_status calibration_begin(const char *routine)
{
    char folder[PATH_MAX];
    if (!make_chosen_folder(folder) && !make_cache_folder(folder))
        return report(TG_FILE_ERROR, 0, routine, "StarPU needs a folder that it can write; set XDG_CACHE_HOME");
    environment_override("STARPU_PERF_MODEL_DIR", folder);
    folder_lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    while (folder_lock >= 0 && flock(folder_lock, LOCK_EX) != 0 && errno == EINTR)
        continue;
    name_this_machine();
    remove_empty_measurements(folder);
    if (&starpu_keeps_gpu_memory || gpu_count() == 0)
        return TG_OK;
    if (!calibrate_in_another_process())
        return report(TG_DEVICE_ERROR, 0, routine,
                      "this StarPU resets the GPUs when it calibrates, and its " STARPU_TOOL
                      " could not be run to do that apart; put it on PATH, or use the StarPU of scripts/setup");
    environment_override("STARPU_BUS_CALIBRATE", "0");
    return TG_OK;
}

void calibration_end(void)
{
    /* Closing alone would leave it locked for as long as a child lives that another thread has forked meanwhile. */
    if (folder_lock >= 0) {
        flock(folder_lock, LOCK_UN);
        close(folder_lock);
    }
    folder_lock = -1;
}
