#include "tools/tegula/outputs.h"

#include "tools/tegula/failure.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_same_file(const struct stat *file, const char *path)
{
    struct stat other;
    return stat(path, &other) == 0 && other.st_dev == file->st_dev && other.st_ino == file->st_ino;
}

static bool check_folder(const char *path)
{
    char resolved[PATH_MAX];
    if (!realpath(path, resolved))
        snprintf(resolved, sizeof resolved, "%s", path);
    const char *folder = dirname(resolved);
    return access(folder, W_OK | X_OK) == 0 ||
           refuse("%s: cannot write in the folder %s: %s", path, folder, strerror(errno));
}

static bool check_output(const char *path, const arguments *given)
{
    const char *extension = strrchr(path, '.');
    if (!extension || (strcasecmp(extension, ".mtx") != 0 && strcasecmp(extension, ".npy") != 0))
        return refuse("%s: the output must end in .mtx (Matrix Market) or .npy (NumPy)", path);

    struct stat file;
    if (stat(path, &file) != 0)
        return errno == ENOENT ? check_folder(path) : refuse("%s: cannot write it: %s", path, strerror(errno));
    for (int i = 0; i < MOST_OPERANDS; i++)
        if (given->operands[i] && is_same_file(&file, given->operands[i]))
            return refuse("%s: the output would replace the input %s", path, given->operands[i]);
    if (S_ISDIR(file.st_mode))
        return refuse("%s: the output is a folder", path);
    if (access(path, W_OK) != 0)
        return refuse("%s: cannot write it: %s", path, strerror(errno));
    return !S_ISREG(file.st_mode) || check_folder(path);
}

/* Neither has to exist yet. */
static bool name_one_file(const char *path, const char *other)
{
    struct stat file;
    if (stat(path, &file) == 0)
        return is_same_file(&file, other);
    char copies[4][PATH_MAX];
    for (int i = 0; i < 4; i++)
        snprintf(copies[i], PATH_MAX, "%s", i % 2 ? other : path);
    return strcmp(basename(copies[0]), basename(copies[1])) == 0 && stat(dirname(copies[2]), &file) == 0 &&
           is_same_file(&file, dirname(copies[3]));
}

bool check_outputs(const subcommand *command, const arguments *given, int count)
{
    const char *const *paths = given->values;
    for (int i = 0; i < count; i++) {
        if (paths[i] && !check_output(paths[i], given))
            return false;
        for (int earlier = 0; paths[i] && earlier < i; earlier++)
            if (paths[earlier] && name_one_file(paths[earlier], paths[i]))
                return refuse("%s: %s and %s name the same file", paths[i], command->flags[earlier].name,
                              command->flags[i].name);
    }
    return true;
}

bool write_outputs(const arguments *given, const tg_matrix *results, int count)
{
    for (int i = count - 1; i >= 0; i--)
        if (given->values[i] && !succeeded(tg_write(NULL, results[i], given->values[i])))
            return false;
    return true;
}
