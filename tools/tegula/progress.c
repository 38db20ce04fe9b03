#include "tools/tegula/progress.h"

#include "tools/tegula/ranks.h"

#include <math.h>
#include <pthread.h>
#include <semaphore.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

enum { NANOSECONDS_OF_A_FRAME = 100000000, WIDEST_LINE = 72, NARROWEST_BAR = 4 };

static struct {
    tg_context *ctx;
    const char *label;
    pthread_t thread;
    sem_t stop;
    bool is_running;
} bar;

static bool option_is(const char *option, const char *value)
{
    const char *actual = tg_get(NULL, option);
    return actual && strcmp(actual, value) == 0;
}

static bool log_goes_to_stderr(void)
{
    const bool is_off = (option_is("log_level", "off") || option_is("log_level", "0")) && option_is("log_mask", "0");
    return !is_off && option_is("log_file", "");
}

static bool is_in_background(void)
{
    const pid_t foreground = tcgetpgrp(STDERR_FILENO);
    return foreground > 0 && foreground != getpgrp();
}

/* A line that wrapped could not be taken back. */
static int line_width(void)
{
    struct winsize size = {0};
    const bool is_known = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
    return is_known && size.ws_col <= WIDEST_LINE ? size.ws_col - 1 : WIDEST_LINE;
}

/* Returns the columns that it has used. */
static int draw(double share)
{
    const int width = line_width(), cells = width - (int)(strlen(bar.label) + strlen(" [] 100%"));
    if (cells < NARROWEST_BAR || is_in_background())
        return 0;
    char filled[WIDEST_LINE] = "";
    memset(filled, '#', (size_t)(share * cells));
    fprintf(stderr, "\r%s [%-*s] %3d%%", bar.label, cells, filled, (int)(100 * share));
    return width;
}

static bool is_stopped_within_a_frame(void)
{
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_nsec += NANOSECONDS_OF_A_FRAME;
    deadline.tv_sec += deadline.tv_nsec / 1000000000;
    deadline.tv_nsec %= 1000000000;
    return sem_timedwait(&bar.stop, &deadline) == 0;
}

/* Before the first call, and between two, the context may have no work for a moment. */
static void *animate(void *unused)
{
    int used = 0;
    for (double shown = 0; !is_stopped_within_a_frame();) {
        const double share = tg_progress(bar.ctx);
        shown = share < 1 ? fmax(shown, share) : shown;
        const int drawn = draw(shown);
        used = drawn > 0 ? drawn : used;
    }
    if (used > 0)
        fprintf(stderr, "\r%*s\r", used, "");
    return unused;
}

void show_progress(tg_context *ctx, const char *label)
{
    bar.ctx = ctx;
    bar.label = label;
    bar.is_running = is_leader() && isatty(STDERR_FILENO) && !log_goes_to_stderr() && sem_init(&bar.stop, 0, 0) == 0 &&
                     pthread_create(&bar.thread, NULL, animate, NULL) == 0;
}

void hide_progress(void)
{
    if (!bar.is_running)
        return;
    sem_post(&bar.stop);
    pthread_join(bar.thread, NULL);
    sem_destroy(&bar.stop);
    bar.is_running = false;
}
