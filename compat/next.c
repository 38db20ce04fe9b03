#include "compat/next.h"

#include "compat/dialect.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <unistd.h>

enum { UNDEFINED_SYMBOL_STATUS = 127 };

typedef struct {
    int skipped;
    char path[PATH_MAX];
} object_search;

static int copy_path(struct dl_phdr_info *object, size_t size, void *arg)
{
    (void)size;
    object_search *search = arg;
    if (search->skipped-- > 0)
        return 0;
    snprintf(search->path, sizeof search->path, "%s", object->dlpi_name);
    return 1;
}

static bool is_ours(const void *address)
{
    Dl_info found, own;
    return dladdr(address, &found) && dladdr(&dialect, &own) && found.dli_fbase == own.dli_fbase;
}

/* RTLD_NEXT does not reach what Python's modules bring along. The object that has the symbol stays loaded. */
static void *in_any_object(const char *symbol)
{
    for (int index = 0;; index++) {
        object_search search = {.skipped = index};
        if (!dl_iterate_phdr(copy_path, &search))
            return NULL;
        void *object = *search.path ? dlopen(search.path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
        void *found = object ? dlsym(object, symbol) : NULL;
        if (found && !is_ours(found))
            return found;
        if (object)
            dlclose(object);
    }
}

void *next_definition(const char *symbol)
{
    void *found = dlsym(RTLD_NEXT, symbol);
    if (!found)
        found = in_any_object(symbol);
    /* A linker may have dropped the program's LAPACK as not needed. libtegula brings one. */
    if (!found && load_tegula())
        found = in_any_object(symbol);
    if (found)
        return found;
    fprintf(stderr, "%s: no shared library after this one defines %s\n", dialect.library, symbol);
    _exit(UNDEFINED_SYMBOL_STATUS);
}
