#include "compat/loader.h"

#include "compat/dialect.h"
#include "compat/next.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <string.h>

#define SONAME "libtegula.so.0"

struct tegula tegula;
static bool is_loaded;

static void *program_copy(void)
{
    return dlopen(SONAME, RTLD_LAZY | RTLD_NOLOAD);
}

bool program_has_tegula(void)
{
    return program_copy() != NULL;
}

static void *copy_beside_this_library(void)
{
    Dl_info own;
    const char *slash = dladdr(&tegula, &own) ? strrchr(own.dli_fname, '/') : NULL;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s" SONAME, slash ? (int)(slash + 1 - own.dli_fname) : 0,
             slash ? own.dli_fname : "");
    return dlopen(path, RTLD_LAZY | RTLD_LOCAL);
}

static void load(void)
{
    void *library = program_copy();
    library = library ? library : copy_beside_this_library();
    is_loaded = library && (tegula.none = dlsym(library, "TG_NONE"));
#define LOOK_UP(name) is_loaded = is_loaded && (tegula.name = AS_FUNCTION(tegula.name, dlsym(library, "tg_" #name)));
    FUNCTIONS(LOOK_UP)
    if (!is_loaded)
        fprintf(stderr, "%s passes all calls on: %s\n", dialect.library, dlerror());
}

bool load_tegula(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return is_loaded;
}
