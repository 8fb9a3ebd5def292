/* The library's natives for files. A path ends in a zero. */
#include "runtime.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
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

static int64_t outcome(int64_t result) { return result < 0 ? -errno : result; }

FUNCTION(int32_t, Java_VM_open, Array *path, int32_t flags, int32_t permissions) {
    char *name = strdup(path->data);
    int file = WHILE_BLOCKED(open(name, flags | O_CLOEXEC, permissions));
    free(name);
    return file;
}

EXPORT int32_t Java_VM_close(int32_t file) { return outcome(close(file)); }
EXPORT int64_t Java_VM_skip(int32_t file, int64_t count) { return outcome(lseek(file, count, SEEK_CUR)); }

EXPORT int32_t Java_VM_available(int32_t file) {
    struct stat status;
    if (!fstat(file, &status) && S_ISREG(status.st_mode)) {
        off_t left = status.st_size - lseek(file, 0, SEEK_CUR);
        return MIN(MAX(left, 0), INT32_MAX);
    }
    int count;
    return ioctl(file, FIONREAD, &count) ? 0 : count;
}

/* Fills `facts` with a file's size, its mode, and when it changed. */
EXPORT int32_t Java_VM_fileStatus(Array *path, int32_t follow_links, Array *facts) {
    struct stat status;
    if (fstatat(AT_FDCWD, path->data, &status, follow_links ? 0 : AT_SYMLINK_NOFOLLOW)) return -errno;
    ELEMENTS(int64_t, facts)[0] = status.st_size;
    ELEMENTS(int64_t, facts)[1] = status.st_mode;
    ELEMENTS(int64_t, facts)[2] = status.st_mtim.tv_sec * 1000 + status.st_mtim.tv_nsec / 1000000;
    return 0;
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

EXPORT int32_t Java_VM_readLink(Array *path, Array *target) {
    return outcome(readlink(path->data, target->data, target->length));
}

EXPORT int32_t Java_VM_permits(Array *path, int32_t mode) { return !access(path->data, mode); }
EXPORT int32_t Java_VM_makeFolder(Array *path) { return outcome(mkdir(path->data, 0777)); }
EXPORT int32_t Java_VM_rename(Array *from, Array *to) { return !rename(from->data, to->data); }
EXPORT int32_t Java_VM_remove(Array *path) { return outcome(remove(path->data)); }
