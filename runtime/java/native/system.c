/* The library's natives for the process, time and raw memory. */
#include "heap.h"

#include <langinfo.h>
#include <locale.h>
#include <pwd.h>
#include <sched.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

EXPORT char *Java_VM_systemRelease(void) {
    static struct utsname names;
    uname(&names);
    return names.release;
}

EXPORT char *Java_SystemProperties_userName(void) {
    struct passwd *user = getpwuid(getuid());
    return user ? user->pw_name : "?";
}

EXPORT char *Java_SystemProperties_userHome(void) {
    struct passwd *user = getpwuid(getuid());
    return user ? user->pw_dir : getenv("HOME") ?: "?";
}

EXPORT char *Java_VM_errorText(int32_t result) { return strerror(-result); }
EXPORT char *Java_VM_environment(Array *name) { return getenv(name->data); }
EXPORT char *Java_VM_environmentEntry(int32_t index) { return environ[index]; }
EXPORT int64_t Java_System_nanoTime(void) { return monotonic_time(); }

PROCEDURE(Java_VM_halt, int32_t status) {
    before_halting(status);
    _exit(status);
}

EXPORT int64_t Java_System_currentTimeMillis(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* In nanoseconds; or -1 for the clock of a thread that has ended. */
EXPORT int64_t Java_VM_readClock(int32_t clock) {
    struct timespec now;
    return clock_gettime(clock, &now) ? -1 : now.tv_sec * 1000000000 + now.tv_nsec;
}

EXPORT int32_t Java_VM_loadAverages(Array *averages, int32_t count) { return getloadavg(ELEMENTS(double, averages), count); }

/* How many seconds local time is now ahead of UTC. */
EXPORT int32_t Java_VM_zoneOffset(void) {
    struct tm local;
    return localtime_r(&(time_t){time(NULL)}, &local)->tm_gmtoff;
}

EXPORT int32_t Java_VM_processors(void) {
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) ? 1 : CPU_COUNT(&allowed);
}

/* Memory at an offset from an object, or from null. */
#define ACCESSORS(Name, type, passed)                                                         \
    EXPORT passed Java_VM_get##Name(char *base, int64_t offset) {                             \
        return *(volatile type *)((uintptr_t)base + offset);                                  \
    }                                                                                         \
    EXPORT void Java_VM_put##Name(char *base, int64_t offset, passed value) {                 \
        *(volatile type *)(base + offset) = value;                                            \
    }                                                                                         \
    EXPORT passed Java_VM_exchange##Name(char *base, int64_t offset, passed from, passed to) { \
        return __sync_val_compare_and_swap((type *)(base + offset), (type)from, (type)to);    \
    }
ACCESSORS(Byte, int8_t, int32_t)
ACCESSORS(Short, int16_t, int32_t)
ACCESSORS(Int, int32_t, int32_t)
ACCESSORS(Long, int64_t, int64_t)

EXPORT Object *Java_VM_getReference(char *base, int64_t offset) {
    return *(Object *volatile *)(base + offset);
}

EXPORT void Java_VM_putReference(char *base, int64_t offset, Object *value) {
    if (base) *CARD(base + offset) = 1; /* a static field has no card */
    *(Object *volatile *)(base + offset) = value;
}

EXPORT Object *Java_VM_exchangeReference(char *base, int64_t offset, Object *from, Object *to) {
    if (base) *CARD(base + offset) = 1;
    return __sync_val_compare_and_swap((Object **)(base + offset), from, to);
}

EXPORT void Java_VM_move(char *source, int64_t from, char *target, int64_t to, int64_t size) {
    memmove(target + to, source + from, size);
}

EXPORT void Java_VM_fill(char *base, int64_t offset, int64_t size, int32_t value) { memset(base + offset, value, size); }
EXPORT void *Java_VM_reallocate(void *memory, int64_t size) { return realloc(memory, size); }
EXPORT void Java_VM_free(void *memory) { free(memory); }

/* The index of the first byte that differs, or -1. */
EXPORT int64_t Java_VM_mismatch(char *a, int64_t a_offset, char *b, int64_t b_offset, int64_t size) {
    int64_t at = 0;
    a += a_offset, b += b_offset;
    while (at + 8 <= size && !memcmp(a + at, b + at, 8)) at += 8;
    while (at < size && a[at] == b[at]) at++;
    return at < size ? at : -1;
}

EXPORT void Java_VM_fence(void) { atomic_thread_fence(memory_order_seq_cst); }

#define REINTERPRET(From, To, value) ((union { From from; To to; }){value}).to
EXPORT int64_t Java_Double_doubleToRawLongBits(double x) { return REINTERPRET(double, int64_t, x); }
EXPORT double Java_Double_longBitsToDouble(int64_t x) { return REINTERPRET(int64_t, double, x); }
EXPORT int32_t Java_Float_floatToRawIntBits(float x) { return REINTERPRET(float, int32_t, x); }
EXPORT float Java_Float_intBitsToFloat(int32_t x) { return REINTERPRET(int32_t, float, x); }

/* Such as de_DE.UTF-8: the environment's locale for formats, or else for messages, as `java` chooses them. */
EXPORT const char *Java_HostLocale_name(int32_t for_formats) {
    static locale_t all;
    all = all ?: newlocale(LC_ALL_MASK, "", NULL);
    return all ? nl_langinfo_l(_NL_LOCALE_NAME(for_formats ? LC_CTYPE : LC_MESSAGES), all) : "C";
}

/* Writes the language and country of the environment's locale, and gives their length. Gives zero
 * if it writes numbers as English does. As for `java`, a locale that is not installed means "C". */
EXPORT int32_t Java_HostLocale_writeName(Array *buffer) {
    locale_t all = newlocale(LC_ALL_MASK, "", NULL);
    if (!all) return 0;
    /* `java` takes its formats from LC_CTYPE. */
    const char *name = nl_langinfo_l(_NL_LOCALE_NAME(LC_CTYPE), all);
    size_t length = 0;
    locale_t numbers = newlocale(LC_NUMERIC_MASK, name, NULL);
    if (numbers) {
        const char *point = nl_langinfo_l(RADIXCHAR, numbers);
        const char *separator = nl_langinfo_l(THOUSEP, numbers);
        bool is_english = !strcmp(point, ".") && (!*separator || !strcmp(separator, ","));
        if (!is_english) length = strnlen(name, buffer->length);
        memcpy(buffer->data, name, length);
        if (length > strcspn(name, ".@")) length = strcspn(name, ".@");
        freelocale(numbers);
    }
    freelocale(all);
    return length;
}
