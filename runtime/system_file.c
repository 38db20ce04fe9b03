#include "runtime/system_file.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool system_file_read(system_file *file, const char *path)
{
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    const ssize_t length = descriptor < 0 ? 0 : read(descriptor, file->text, sizeof file->text - 1);
    if (descriptor >= 0)
        close(descriptor);
    file->text[length > 0 ? length : 0] = '\0';
    return length > 0;
}

int64_t system_file_number(const system_file *file, const char *label)
{
    const char *line = file->text;
    while (line && strncmp(line, label, strlen(label)) != 0)
        line = strchr(line, '\n') ? strchr(line, '\n') + 1 : NULL;
    if (!line)
        return -1;
    char *end = NULL;
    const int64_t number = strtoll(line + strlen(label), &end, 10);
    return end == line + strlen(label) ? -1 : number;
}
