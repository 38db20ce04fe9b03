#include "io/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_LINKS = 40 };

/* The functions here give 0 or an errno. */

/* Puts name in the place of the last component of path. */
static int replace_name(char path[PATH_MAX], const char *name)
{
    const char *slash = strrchr(path, '/');
    size_t kept = slash && *name != '/' ? (size_t)(slash + 1 - path) : 0, size = strlen(name) + 1;
    if (kept + size > PATH_MAX)
        return ENAMETOOLONG;
    memcpy(path + kept, name, size);
    return 0;
}

/* Unlike realpath, this follows a link to a file that is yet to be made. */
static int follow_links(const char *path, char target[PATH_MAX])
{
    target[0] = '\0';
    int error = replace_name(target, path);
    for (int links = 0; !error && links < MOST_LINKS; links++) {
        char next[PATH_MAX];
        ssize_t length = readlink(target, next, sizeof next - 1);
        if (length < 0)
            return errno == EINVAL || errno == ENOENT ? 0 : errno;
        next[length] = '\0';
        error = replace_name(target, next);
    }
    return error ? error : ELOOP;
}

/* Turns path into that of a new file in the same folder. */
static int create_sibling(char path[PATH_MAX], mode_t mode, int *descriptor)
{
    static atomic_uint serial;
    do {
        char name[64];
        snprintf(name, sizeof name, ".tegula-%ld-%u.tmp", (long)getpid(), atomic_fetch_add(&serial, 1));
        int error = replace_name(path, name);
        if (error)
            return error;
        *descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    } while (*descriptor < 0 && errno == EEXIST);
    return *descriptor < 0 ? errno : 0;
}

/* As far as this user and this file system allow. A group that cannot be kept passes its rights to no other. */
static void copy_permissions(int descriptor, const struct stat *old)
{
    bool same_group =
        fchown(descriptor, old->st_uid, old->st_gid) == 0 || fchown(descriptor, (uid_t)-1, old->st_gid) == 0;
    fchmod(descriptor, old->st_mode & (same_group ? 0777U : 0707U));
}

static int write_and_close(int descriptor, file_writer *writer, const void *contents)
{
    FILE *stream = fdopen(descriptor, "wb");
    if (!stream) {
        int error = errno;
        close(descriptor);
        return error;
    }
    /* Pipes and devices answer fsync with EINVAL. */
    bool stored = writer(stream, contents) && fflush(stream) == 0 && (fsync(descriptor) == 0 || errno == EINVAL);
    int error = stored ? 0 : errno;
    return fclose(stream) == 0 || error ? error : errno;
}

static int replace_file(const char *path, const struct stat *old, file_writer *writer, const void *contents)
{
    char target[PATH_MAX], temporary[PATH_MAX];
    int descriptor = -1, error = follow_links(path, target);
    if (error)
        return error;
    memcpy(temporary, target, strlen(target) + 1);
    error = create_sibling(temporary, old ? 0600 : 0666, &descriptor);
    if (error)
        return error;
    if (old)
        copy_permissions(descriptor, old);
    error = write_and_close(descriptor, writer, contents);
    if (!error && rename(temporary, target) != 0)
        error = errno;
    if (error)
        unlink(temporary);
    return error;
}

int output_write(const char *path, file_writer *writer, const void *contents)
{
    struct stat old;
    if (stat(path, &old) != 0)
        return errno == ENOENT ? replace_file(path, NULL, writer, contents) : errno;
    /* rename would replace even a read-only file. */
    if (S_ISREG(old.st_mode))
        return faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) == 0 ? replace_file(path, &old, writer, contents) : errno;
    int descriptor = open(path, O_WRONLY | O_NOCTTY | O_CLOEXEC);
    return descriptor < 0 ? errno : write_and_close(descriptor, writer, contents);
}
