#include "runtime/trace/shared_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BUFFER_SIZE = 256 << 10, LONGEST_ENTRY = 1024 };
/* Locks on these bytes stand for the file. Each process shares the second until it ends. */
enum { WRITING, PRESENT };

struct shared_file {
    int descriptor, error;
    dev_t device;
    ino_t inode;
    const char *tail;
    shared_file *next;
    size_t length;
    char buffer[BUFFER_SIZE];
};

static shared_file *opened;

static bool lock_byte(int descriptor, int command, short type, off_t byte)
{
    struct flock range = {.l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
    while (fcntl(descriptor, command, &range) != 0)
        if (errno != EINTR)
            return false;
    return true;
}

/* Returns 0 or errno. */
static int write_at(int descriptor, const char *text, size_t length, off_t offset)
{
    for (size_t done = 0; done < length;) {
        const ssize_t written = pwrite(descriptor, text + done, length - done, offset + (off_t)done);
        if (written < 0 && errno != EINTR)
            return errno;
        done += written > 0 ? (size_t)written : 0;
    }
    return 0;
}

static int end_at(const shared_file *f, off_t offset)
{
    return ftruncate(f->descriptor, offset) ? errno : write_at(f->descriptor, f->tail, strlen(f->tail), offset);
}

static int start_anew(const shared_file *f, const char *head)
{
    const int error = write_at(f->descriptor, head, strlen(head), 0);
    return error ? error : end_at(f, (off_t)strlen(head));
}

static const char *join(const shared_file *f, const char *head, bool needs_locks)
{
    const bool has_locks = lock_byte(f->descriptor, F_OFD_SETLKW, F_WRLCK, WRITING);
    if (!has_locks && needs_locks)
        return "its file system has no locks, which several ranks need";
    const bool is_first = !has_locks || lock_byte(f->descriptor, F_OFD_SETLK, F_WRLCK, PRESENT);
    const int error = is_first ? start_anew(f, head) : 0;
    lock_byte(f->descriptor, F_OFD_SETLK, F_RDLCK, PRESENT);
    lock_byte(f->descriptor, F_OFD_SETLK, F_UNLCK, WRITING);
    return error ? strerror(error) : NULL;
}

static shared_file *opened_before(const struct stat *facts)
{
    shared_file *f = opened;
    while (f && (f->device != facts->st_dev || f->inode != facts->st_ino))
        f = f->next;
    return f;
}

static const char *adopt(shared_file **file, int descriptor, const char *head, const char *tail, bool needs_locks)
{
    struct stat facts;
    if (fstat(descriptor, &facts) || !S_ISREG(facts.st_mode))
        return "it is not a regular file";
    shared_file *f = opened_before(&facts);
    if (f && strcmp(f->tail, tail) != 0)
        return "another option writes there";
    if (f) {
        *file = f;
        return facts.st_size == 0 ? join(f, head, needs_locks) : NULL;
    }
    f = calloc(1, sizeof *f);
    if (!f)
        return strerror(ENOMEM);
    f->descriptor = descriptor;
    f->device = facts.st_dev;
    f->inode = facts.st_ino;
    f->tail = tail;
    f->next = opened;
    const char *reason = join(f, head, needs_locks);
    if (reason)
        free(f);
    else
        *file = opened = f;
    return reason;
}

const char *shared_file_open(shared_file **file, const char *path, const char *head, const char *tail, bool needs_locks)
{
    const int descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOCTTY, 0666);
    if (descriptor < 0)
        return strerror(errno);
    const char *reason = adopt(file, descriptor, head, tail, needs_locks);
    if (!opened || opened->descriptor != descriptor)
        close(descriptor);
    return reason;
}

void shared_file_read_head(const shared_file *f, char *text, size_t size)
{
    const ssize_t length = pread(f->descriptor, text, size - 1, 0);
    text[length > 0 ? length : 0] = '\0';
}

static void put_bytes(shared_file *f, const char *bytes, size_t count)
{
    if (count > BUFFER_SIZE - f->length)
        return;
    memcpy(f->buffer + f->length, bytes, count);
    f->length += count;
}

void put_text(shared_file *f, const char *text)
{
    put_bytes(f, text, strlen(text));
}

/* printf would take several times as long, which small tasks would feel. */
void put_number(shared_file *f, const char *before, int64_t number)
{
    char digits[24], *first = digits + sizeof digits;
    uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;
    do
        *--first = (char)('0' + rest % 10);
    while ((rest /= 10) > 0);
    if (number < 0)
        *--first = '-';
    put_text(f, before);
    put_bytes(f, first, (size_t)(digits + sizeof digits - first));
}

/* The entries take the place of the tail. If the disk is full, the file is left as it was. */
static void write_entries(shared_file *f)
{
    lock_byte(f->descriptor, F_OFD_SETLKW, F_WRLCK, WRITING);
    const off_t size = lseek(f->descriptor, 0, SEEK_END), tail = (off_t)strlen(f->tail);
    const off_t offset = size > tail ? size - tail : 0;
    put_text(f, f->tail);
    const int error = write_at(f->descriptor, f->buffer, f->length, offset);
    if (error) {
        f->error = error;
        end_at(f, offset);
    }
    lock_byte(f->descriptor, F_OFD_SETLK, F_UNLCK, WRITING);
    f->length = 0;
}

void end_entry(shared_file *f)
{
    if (f->length > BUFFER_SIZE - 2 * LONGEST_ENTRY)
        write_entries(f);
}

int shared_file_flush(shared_file *f)
{
    if (f->length > 0)
        write_entries(f);
    const int error = f->error;
    f->error = 0;
    return error;
}
