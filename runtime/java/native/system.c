/* The library's natives for files, time, raw memory and mathematics. */
#include "heap.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

/* The heap may move while a thread waits for a file, so bytes pass through the stack. Results
 * below zero are `-errno`. */
enum { TRANSFER_SIZE = 32 * KIB };

#define WHILE_BLOCKED(call)                                       \
    ({                                                            \
        block();                                                  \
        ssize_t result;                                           \
        while ((result = (call)) < 0 && errno == EINTR) continue; \
        if (result < 0) result = -errno;                          \
        unblock();                                                \
        result;                                                   \
    })

FUNCTION(int32_t, Java_VM_read, int32_t file, Array *bytes, int32_t offset, int32_t length) {
    char buffer[TRANSFER_SIZE];
    KEEP(bytes);
    ssize_t count = WHILE_BLOCKED(read(file, buffer, MIN(length, TRANSFER_SIZE)));
    if (count > 0) memcpy(bytes->data + offset, buffer, count);
    return count;
}

FUNCTION(int32_t, Java_VM_write, int32_t file, Array *bytes, int32_t offset, int32_t length) {
    char buffer[TRANSFER_SIZE];
    length = MIN(length, TRANSFER_SIZE);
    memcpy(buffer, bytes->data + offset, length);
    return WHILE_BLOCKED(write(file, buffer, length));
}

/* `path` ends in a zero. `mode` is 'r', 'w', 'a', or 'x' for a new file. */
FUNCTION(int32_t, Java_VM_open, Array *path, int32_t mode) {
    int how = mode == 'a' ? O_APPEND : mode == 'x' ? O_EXCL : O_TRUNC;
    int flags = mode == 'r' ? O_RDONLY : O_WRONLY | O_CREAT | how;
    char *name = strdup(path->data);
    int file = WHILE_BLOCKED(open(name, flags | O_CLOEXEC, 0666));
    free(name);
    struct stat status;
    if (file < 0 || fstat(file, &status) || !S_ISDIR(status.st_mode)) return file;
    close(file);
    return -EISDIR;
}

EXPORT int32_t Java_VM_close(int32_t file) { return close(file) ? -errno : 0; }

EXPORT int32_t Java_VM_available(int32_t file) {
    int count;
    return ioctl(file, FIONREAD, &count) ? 0 : count;
}

/* A file's size, its mode, or when it changed, as `which` is 0, 1 or 2; or -1. */
EXPORT int64_t Java_VM_fileStatus(Array *path, int32_t which) {
    struct stat status;
    if (stat(path->data, &status)) return -1;
    int64_t changed = status.st_mtim.tv_sec * 1000 + status.st_mtim.tv_nsec / 1000000;
    return (int64_t[]){status.st_size, status.st_mode, changed}[which];
}

EXPORT DIR *Java_VM_openFolder(Array *path) { return opendir(path->data); }

/* The next name; or, having closed the folder, NULL. */
EXPORT char *Java_VM_nextInFolder(DIR *folder) {
    struct dirent *entry = readdir(folder);
    if (!entry) closedir(folder);
    return entry ? entry->d_name : NULL;
}

EXPORT char *Java_VM_workingFolder(void) {
    static char *path;
    return path = path ?: getcwd(NULL, 0) ?: ".";
}

EXPORT char *Java_VM_systemRelease(void) {
    static struct utsname names;
    uname(&names);
    return names.release;
}

EXPORT int32_t Java_VM_permits(Array *path, int32_t mode) { return !access(path->data, mode); }
EXPORT int32_t Java_VM_makeFolder(Array *path) { return !mkdir(path->data, 0777); }
EXPORT int32_t Java_VM_rename(Array *from, Array *to) { return !rename(from->data, to->data); }
EXPORT int32_t Java_VM_remove(Array *path) { return !remove(path->data); }
EXPORT char *Java_VM_errorText(int32_t result) { return strerror(-result); }
EXPORT char *Java_VM_environment(Array *name) { return getenv(name->data); }
EXPORT char *Java_VM_environmentEntry(int32_t index) { return environ[index]; }
EXPORT void Java_VM_halt(int32_t status) { _exit(status); }
EXPORT int64_t Java_System_nanoTime(void) { return monotonic_time(); }

EXPORT int64_t Java_System_currentTimeMillis(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* How many seconds local time is now ahead of UTC. */
EXPORT int32_t Java_VM_zoneOffset(void) {
    struct tm local;
    return localtime_r(&(time_t){time(NULL)}, &local)->tm_gmtoff;
}

EXPORT char *Java_VM_zoneName(void) {
    struct tm local;
    return (char *)localtime_r(&(time_t){time(NULL)}, &local)->tm_zone;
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
    *CARD(base + offset) = 1;
    *(Object *volatile *)(base + offset) = value;
}

EXPORT Object *Java_VM_exchangeReference(char *base, int64_t offset, Object *from, Object *to) {
    *CARD(base + offset) = 1;
    return __sync_val_compare_and_swap((Object **)(base + offset), from, to);
}

EXPORT void Java_VM_move(char *source, int64_t from, char *target, int64_t to, int64_t size) {
    memmove(target + to, source + from, size);
}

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

/* These serve StrictMath too, where the JDK has no Java code for it. */
EXPORT double Java_Math_sqrt(double x) { return sqrt(x); }
EXPORT double Java_Math_floor(double x) { return floor(x); }
EXPORT double Java_Math_ceil(double x) { return ceil(x); }
EXPORT double Java_Math_rint(double x) { return rint(x); }
EXPORT double Java_Math_sin(double x) { return sin(x); }
EXPORT double Java_Math_cos(double x) { return cos(x); }
EXPORT double Java_Math_tan(double x) { return tan(x); }
EXPORT double Java_Math_asin(double x) { return asin(x); }
EXPORT double Java_Math_acos(double x) { return acos(x); }
EXPORT double Java_Math_atan(double x) { return atan(x); }
EXPORT double Java_Math_sinh(double x) { return sinh(x); }
EXPORT double Java_Math_cosh(double x) { return cosh(x); }
EXPORT double Java_Math_tanh(double x) { return tanh(x); }
EXPORT double Java_Math_exp(double x) { return exp(x); }
EXPORT double Java_Math_expm1(double x) { return expm1(x); }
EXPORT double Java_Math_log(double x) { return log(x); }
EXPORT double Java_Math_log10(double x) { return log10l(x); } /* log10 is often an ulp off */
EXPORT double Java_Math_log1p(double x) { return log1p(x); }
EXPORT double Java_Math_atan2(double y, double x) { return atan2(y, x); }
EXPORT double Java_Math_IEEEremainder(double x, double y) { return remainder(x, y); }
EXPORT double Java_MathCuts_fusedDouble(double a, double b, double c) { return fma(a, b, c); }
EXPORT float Java_MathCuts_fusedFloat(float a, float b, float c) { return fmaf(a, b, c); }

EXPORT double Java_Math_pow(double x, double y) {
    if (y == 2) return x * x;
    return isnan(y) || (fabs(x) == 1 && isinf(y)) ? NAN : pow(x, y); /* where C says 1 */
}
