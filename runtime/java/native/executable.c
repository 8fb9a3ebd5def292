/* The `main` of a compiled program. frontends/java/image.py writes what it refers to. */
#include "runtime.h"

#include <unistd.h>

extern Program ld_program;
extern struct {
    Low main_class, main;
    List array_classes; /* each after its element */
} ld_image;
extern Low __start_lowerdeck_code[], __stop_lowerdeck_code[];

extern List ld_findable; /* pairs of a name and its class */

Class *find_class(const char *name) {
    for (uint32_t i = 0; i < ld_findable.count; i += 2)
        if (!strcmp(AT(ld_findable.items[i]), name)) return AT(ld_findable.items[i + 1]);
    return NULL;
}

extern List ld_left_out; /* the CRC-32 of each other name that the JDK or the class path has */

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
    size_t size = 1;
    for (int i = 1; i < count; i++) size += strlen(arguments[i]) + 1;
    char *words = malloc(size), *end = words;
    for (int i = 1; i < count; i++) end = stpcpy(end, arguments[i]) + 1;
    _exit(ld_run_main(AT(ld_image.main_class), ld_image.main, words, count - 1, 0));
}
