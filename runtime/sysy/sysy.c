/* Input, output and timers for SysY programs, under the names that the contest's library uses. */

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* What scanf's %d reads, at a fraction of its cost. Gives 0 where there is no number. */
int getint(void) {
    int c;
    do
        c = getchar_unlocked();
    while (c == ' ' || (c >= '\t' && c <= '\r'));
    int negative = c == '-';
    if (c == '-' || c == '+')
        c = getchar_unlocked();
    unsigned value = 0;
    for (; c >= '0' && c <= '9'; c = getchar_unlocked())
        value = value * 10 + (unsigned)(c - '0');
    ungetc(c, stdin);
    return (int)(negative ? -value : value);
}

int getch(void) { return getchar_unlocked(); }

float getfloat(void) {
    float value;
    return scanf("%a", &value) == 1 ? value : 0;
}

int getarray(int items[]) {
    int count = getint();
    for (int i = 0; i < count; i++)
        items[i] = getint();
    return count;
}

int getfarray(float items[]) {
    int count = getint();
    for (int i = 0; i < count; i++)
        items[i] = getfloat();
    return count;
}

void putint(int value) { printf("%d", value); }

void putch(int value) { putchar_unlocked(value); }

void putfloat(float value) { printf("%a", value); }

void putarray(int count, const int items[]) {
    printf("%d:", count);
    for (int i = 0; i < count; i++)
        printf(" %d", items[i]);
    putch('\n');
}

void putfarray(int count, const float items[]) {
    printf("%d:", count);
    for (int i = 0; i < count; i++)
        printf(" %a", items[i]);
    putch('\n');
}

void putf(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
}

struct interval {
    int start_line, stop_line;
    long long microseconds;
};

static struct interval *intervals;
static size_t interval_count, interval_room;
static int start_line;
static long long start_time;

static long long now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000LL + time.tv_nsec / 1000;
}

void _sysy_starttime(int line) {
    start_line = line;
    start_time = now();
}

void _sysy_stoptime(int line) {
    long long elapsed = start_time ? now() - start_time : 0;
    if (interval_count == interval_room) {
        interval_room = 2 * interval_room + 16;
        intervals = realloc(intervals, interval_room * sizeof *intervals);
        if (!intervals)
            abort();
    }
    intervals[interval_count++] = (struct interval){start_line, line, elapsed};
}

static void report_duration(long long microseconds) {
    long long seconds = microseconds / 1000000;
    fprintf(stderr, "%lldH-%lldM-%lldS-%lldus\n", seconds / 3600, seconds / 60 % 60, seconds % 60,
            microseconds % 1000000);
}

__attribute__((destructor)) static void report_timers(void) {
    long long total = 0;
    for (size_t i = 0; i < interval_count; i++) {
        fprintf(stderr, "Timer@%04d-%04d: ", intervals[i].start_line, intervals[i].stop_line);
        report_duration(intervals[i].microseconds);
        total += intervals[i].microseconds;
    }
    if (interval_count) {
        fputs("TOTAL: ", stderr);
        report_duration(total);
    }
}
