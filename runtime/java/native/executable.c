/* The `main` of a compiled program. frontends/java/image.py writes what it refers to. */
#include "runtime.h"

#include <unistd.h>

extern Program ld_program;
extern struct {
    Low main_class, main;
    uint32_t has_assertions;
    List array_classes; /* each after its element */
} ld_image;
extern Low __start_lowerdeck_code[], __stop_lowerdeck_code[];

extern List ld_answers; /* pairs of a question and its answer, sorted */

static int by_question(const void *question, const void *pair) {
    return strcmp(question, AT(*(const Low *)pair));
}

const void *answer(const char *question, size_t size) {
    Low *pair = bsearch(question, ld_answers.items, ld_answers.count / 2, 2 * sizeof(Low), by_question);
    return pair ? AT(pair[1]) : NULL;
}

extern List ld_left_out; /* the CRC-32 of each other file's name that the JDK or the class path has */

void before_halting(int32_t status) {}

bool is_left_out(const char *name) {
    uint32_t sum = ~0u;
    for (; *name; name++) {
        sum ^= (uint8_t)*name;
        for (int bit = 0; bit < 8; bit++) sum = sum >> 1 ^ (sum & 1 ? 0xEDB88320 : 0);
    }
    for (uint32_t i = 0; i < ld_left_out.count; i++)
        if (ld_left_out.items[i] == ~sum) return true;
    return false;
}

int main(int count, char **arguments) {
    ld_start(&ld_program, &(Options){0});
    adopt_code(__start_lowerdeck_code, __stop_lowerdeck_code - __start_lowerdeck_code);
    List *arrays = &ld_image.array_classes;
    for (uint32_t i = 0; i < arrays->count; i++) ld_register_class(AT(arrays->items[i]));
    size_t size = sizeof "=";
    for (int i = 1; i < count; i++) size += strlen(arguments[i]) + 1;
    char *words = malloc(size), *end = words;
    int properties = ld_image.has_assertions;
    if (properties) end = stpcpy(end, "=") + 1;
    for (int i = 1; i < count; i++) end = stpcpy(end, arguments[i]) + 1;
    _exit(ld_run_main(AT(ld_image.main_class), ld_image.main, words, properties + count - 1, properties));
}
