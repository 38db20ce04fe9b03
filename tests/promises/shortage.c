#include "tests/promises/shortage.h"

#include "tegula/dry_run.h"
#include "tests/support/files.h"
#include "tests/support/ranks.h"

#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <link.h>
#include <locale.h>
#include <math.h>
#include <pthread.h>
#include <search.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { DEEPEST_STACK = 48, STAGES_COMPARED = 3 };
static const double LONGER_THAN_A_MEASUREMENT_LASTS = 0.011;
/* A rank waits for it to end. */
static const double SHORTAGE_ON_A_GRID = 0.003;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool is_watching, is_in_trial;
static const char *_Atomic memory_report;
static void *alive, *tried; /* trees of tsearch */
static int64_t alive_count, ordinals[ON_ANY_THREAD];
static allocating_threads swept;
static pthread_t sweeper;
static const char *library_start, *library_end;
static bool has_failed;
static double shortage_end; /* until then all allocations fail */

static int by_address(const void *a, const void *b)
{
    return (a > b) - (a < b);
}

static void keep(void *unused)
{
    (void)unused;
}

/* ---- Which allocation fails ---- */

bool tries_every_allocation(void)
{
    return getenv("TEGULA_TEST_EVERY_ALLOCATION");
}

static bool is_in_library(const void *address)
{
    return (const char *)address >= library_start && (const char *)address < library_end;
}

/* Of the two innermost functions of the library's that are on the stack, and of so many outermost. */
static uintptr_t hash_of_callers(int outermost)
{
    void *callers[DEEPEST_STACK];
    int first = 0, end = backtrace(callers, DEEPEST_STACK);
    while (first < end && !is_in_library(callers[first]))
        first++;
    while (first < end && !is_in_library(callers[end - 1]))
        end--;
    uintptr_t hash = 0;
    for (int i = first; i < end; i++)
        if (i <= first + 1 || i >= end - outermost)
            hash = hash * 1000003 + (uintptr_t)callers[i];
    return hash;
}

static bool is_first_try(uintptr_t key)
{
    const void *entry = (void *)key; /* NOLINT(performance-no-int-to-ptr) */
    return !tfind(entry, &tried, by_address) && tsearch(entry, &tried, by_address);
}

static bool fails(void)
{
    const allocating_threads here = pthread_equal(pthread_self(), sweeper) ? ON_THIS_THREAD : ON_OTHER_THREADS;
    if (!is_in_trial || !(swept & here))
        return false;
    pthread_mutex_lock(&lock);
    bool does = seconds_now() < shortage_end;
    if (!has_failed && !does) {
        const uintptr_t ordinal = tries_every_allocation() ? (uintptr_t)(2 * ordinals[here]++ + here) : 0;
        does = is_first_try(2 * (ordinal ?: hash_of_callers(STAGES_COMPARED)));
        if (!does && (does = is_first_try(2 * (ordinal ?: hash_of_callers(0)) + 1)))
            shortage_end = test_grid && here == ON_THIS_THREAD ? seconds_now() + SHORTAGE_ON_A_GRID : HUGE_VAL;
    }
    has_failed |= does;
    pthread_mutex_unlock(&lock);
    if (does)
        errno = ENOMEM;
    return does;
}

void begin_trial(void)
{
    pthread_mutex_lock(&lock);
    ordinals[ON_THIS_THREAD] = ordinals[ON_OTHER_THREADS] = 0;
    has_failed = false;
    shortage_end = 0;
    is_in_trial = true;
    pthread_mutex_unlock(&lock);
}

bool end_trial(void)
{
    pthread_mutex_lock(&lock);
    is_in_trial = false;
    const bool found = has_failed;
    pthread_mutex_unlock(&lock);
    return found;
}

void fail_allocations_here(void)
{
    begin_sweep(ON_THIS_THREAD);
    begin_trial();
    pthread_mutex_lock(&lock);
    shortage_end = HUGE_VAL;
    pthread_mutex_unlock(&lock);
}

/* ---- What is alive ---- */

static void *born(void *block)
{
    if (!is_watching || !block)
        return block;
    pthread_mutex_lock(&lock);
    alive_count += !tfind(block, &alive, by_address) && tsearch(block, &alive, by_address);
    pthread_mutex_unlock(&lock);
    return block;
}

static void *dying(void *block)
{
    if (!is_watching)
        return block;
    pthread_mutex_lock(&lock);
    alive_count -= tdelete(block, &alive, by_address) != NULL;
    pthread_mutex_unlock(&lock);
    return block;
}

int64_t blocks_alive(void)
{
    pthread_mutex_lock(&lock);
    const int64_t count = alive_count;
    pthread_mutex_unlock(&lock);
    return count;
}

/* ---- What the library calls instead ---- */

/* clang-format off */
#define FAILING(name, parameters, arguments) \
    static void *failing_##name parameters { return fails() ? NULL : born(name arguments); }

FAILING(malloc, (size_t size), (size))
FAILING(calloc, (size_t count, size_t size), (count, size))
FAILING(realloc, (void *block, size_t size), (dying(block), size))
FAILING(aligned_alloc, (size_t alignment, size_t size), (alignment, size))
FAILING(strdup, (const char *text), (text))
FAILING(strndup, (const char *text, size_t most), (text, most))
FAILING(fopen, (const char *path, const char *mode), (path, mode))
FAILING(fdopen, (int descriptor, const char *mode), (descriptor, mode))
FAILING(fmemopen, (void *buffer, size_t size, const char *mode), (buffer, size, mode))
FAILING(open_memstream, (char **text, size_t *length), (text, length))
/* clang-format on */

/* The C locale is one object, however often it is made. */
static locale_t failing_newlocale(int categories, const char *name, locale_t base)
{
    return fails() ? (locale_t)0 : newlocale(categories, name, base);
}

static int failing_posix_memalign(void **block, size_t alignment, size_t size)
{
    const int error = fails() ? ENOMEM : posix_memalign(block, alignment, size);
    born(error ? NULL : *block);
    return error;
}

static int failing_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *), void *arg)
{
    return fails() ? EAGAIN : pthread_create(thread, attributes, run, arg);
}

static void watched_free(void *block)
{
    free(dying(block));
}

static int watched_fclose(FILE *file)
{
    return fclose(dying(file));
}

static int watched_open(const char *path, int flags, mode_t mode)
{
    const char *instead = strcmp(path, "/proc/meminfo") == 0 ? memory_report : NULL;
    return open(instead ?: path, flags, mode);
}

typedef struct {
    const char *name;
    void (*function)(void);
} replacement;

#define REPLACEMENT(prefix, name)              \
    {                                          \
#name, (void (*)(void))prefix##_##name \
    }

/* StarPU frees some of what the library allocates, so the first is for it too. */
static const replacement replacements[] = {
    REPLACEMENT(watched, free),           REPLACEMENT(watched, fclose),         REPLACEMENT(watched, open),
    REPLACEMENT(failing, malloc),         REPLACEMENT(failing, calloc),         REPLACEMENT(failing, realloc),
    REPLACEMENT(failing, aligned_alloc),  REPLACEMENT(failing, posix_memalign), REPLACEMENT(failing, strdup),
    REPLACEMENT(failing, strndup),        REPLACEMENT(failing, fopen),          REPLACEMENT(failing, fdopen),
    REPLACEMENT(failing, open_memstream), REPLACEMENT(failing, newlocale),      REPLACEMENT(failing, pthread_create),
    REPLACEMENT(failing, fmemopen)};

/* ---- The tables through which a shared library calls others ---- */

/* NOLINTBEGIN(performance-no-int-to-ptr) */
static uintptr_t dynamic_entry(const struct link_map *library, Elf64_Sxword tag)
{
    const Elf64_Dyn *entry = library->l_ld;
    while (entry->d_tag != DT_NULL && entry->d_tag != tag)
        entry++;
    return entry->d_tag == tag ? entry->d_un.d_ptr : 0;
}

static void redirect_in(const struct link_map *library, Elf64_Sxword table, Elf64_Sxword size, int count)
{
    const Elf64_Sym *symbols = (const Elf64_Sym *)dynamic_entry(library, DT_SYMTAB);
    const char *names = (const char *)dynamic_entry(library, DT_STRTAB);
    const Elf64_Rela *relocations = (const Elf64_Rela *)dynamic_entry(library, table);
    const uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE);
    const size_t length = symbols && names && relocations ? dynamic_entry(library, size) / sizeof *relocations : 0;
    for (size_t r = 0; r < length; r++) {
        const char *name = names + symbols[ELF64_R_SYM(relocations[r].r_info)].st_name;
        const uintptr_t slot = library->l_addr + relocations[r].r_offset;
        for (int i = 0; i < count; i++) {
            if (strcmp(name, replacements[i].name) != 0)
                continue;
            ck_assert_int_eq(mprotect((void *)(slot / page * page), page, PROT_READ | PROT_WRITE), 0);
            *(void (**)(void))slot = replacements[i].function;
        }
    }
}
/* NOLINTEND(performance-no-int-to-ptr) */

static const struct link_map *redirect_library_of(const char *symbol, int count)
{
    Dl_info found;
    struct link_map *library = NULL;
    ck_assert(dladdr1(dlsym(RTLD_NEXT, symbol), &found, (void **)&library, RTLD_DL_LINKMAP));
    redirect_in(library, DT_JMPREL, DT_PLTRELSZ, count);
    redirect_in(library, DT_RELA, DT_RELASZ, count);
    return library;
}

static void redirect(void)
{
    static bool is_done;
    if (is_done)
        return;
    /* The first loads the unwinder. */
    hash_of_callers(0);
    const struct link_map *library = redirect_library_of("tg_version", COUNT(replacements));
    /* Its code lies before its dynamic section. */
    library_start = (const char *)library->l_addr; /* NOLINT(performance-no-int-to-ptr) */
    library_end = (const char *)library->l_ld;
    redirect_library_of("starpu_init", 1);
    is_done = true;
}

/* ---- Sweeps ---- */

static void stop_counting(void *unused)
{
    (void)unused;
    pthread_mutex_lock(&lock);
    is_watching = is_in_trial = false;
    tdestroy(alive, keep);
    alive = NULL;
    alive_count = 0;
    pthread_mutex_unlock(&lock);
}

void count_blocks(void)
{
    redirect();
    is_watching = true;
    at_test_end(stop_counting, NULL);
}

void begin_sweep(allocating_threads threads)
{
    redirect();
    pthread_mutex_lock(&lock);
    tdestroy(tried, keep);
    tried = NULL;
    swept = threads;
    sweeper = pthread_self();
    pthread_mutex_unlock(&lock);
}

/* ---- The machine's memory ---- */

static void show_the_system(void *unused)
{
    (void)unused;
    memory_report = NULL;
    sleep_seconds(LONGER_THAN_A_MEASUREMENT_LASTS);
    (void)tg_host_memory_left();
}

static void report_memory_from(const char *path)
{
    redirect();
    memory_report = path;
    at_test_end(show_the_system, NULL);
}

void pretend_available(int64_t size)
{
    report_memory_from(save(text_bytes(scratch_text("MemAvailable: %lld kB\n", (long long)(size / 1024)))));
    sleep_seconds(LONGER_THAN_A_MEASUREMENT_LASTS);
}

int64_t steady_memory_left(void)
{
    report_memory_from("/dev/null");
    return tg_host_memory_left();
}

/* A created matrix counts against the host's memory, though it takes none until it is used. */
void leave_only(int64_t size)
{
    enum { COLUMN = 1 << 10 };
    const int64_t columns = (steady_memory_left() - size) / COLUMN;
    assert_ok(tg_create(scratch_context(), scratch_matrix(), TG_FLOAT, COLUMN / sizeof(float), columns));
}
