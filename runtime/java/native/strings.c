/* The table of interned strings. It keeps them for ever. */
#include "heap.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static String **strings; /* in the order of their arrival */
static uint32_t *slots;  /* open addressing: an index into `strings`, plus one */
static uint32_t count, capacity, first_young;

static uint32_t *slot_for(const uint16_t *characters, int32_t length) {
    uint32_t hash = 0;
    for (int32_t i = 0; i < length; i++) hash = (hash ^ characters[i]) * 0x01000193;
    for (hash ^= hash >> 15;; hash++) {
        uint32_t *slot = &slots[hash & (2 * capacity - 1)];
        if (!*slot) return slot;
        Array *value = strings[*slot - 1]->value;
        if (value->length == length && !memcmp(value->data, characters, 2 * (size_t)length)) return slot;
    }
}

static uint32_t *slot_of(String *string) {
    return slot_for(ELEMENTS(uint16_t, string->value), string->value->length);
}

/* The index of the equal string, which is this one if there was none. The lock is held. */
static uint32_t add(String *string) {
    if (count == capacity) {
        capacity = capacity ? 2 * capacity : 1024;
        strings = realloc(strings, capacity * sizeof *strings);
        free(slots);
        slots = calloc(2 * (size_t)capacity, sizeof *slots);
        if (!strings || !slots) fatal("no memory is left for interned strings");
        for (uint32_t i = 0; i < count; i++) *slot_of(strings[i]) = i + 1;
    }
    uint32_t *slot = slot_of(string);
    if (!*slot) strings[count] = string, *slot = ++count;
    return *slot - 1;
}

EXPORT String *Java_String_intern(String *string) {
    pthread_mutex_lock(&lock);
    List *literals = count ? NULL : AT(program->literals);
    for (uint32_t i = 0; literals && i < literals->count; i++) add(AT(literals->items[i]));
    uint32_t index = add(string);
    string = strings[index];
    pthread_mutex_unlock(&lock);
    return string;
}

void visit_interned(Visitor *visit, bool young_only) {
    for (uint32_t i = young_only ? first_young : 0; i < count; i++) visit((Object **)&strings[i]);
    first_young = count;
}

static Class *char_array_class(void) { return ld_array_class(ld_primitive_class('C')); }

String *new_string(const uint16_t *characters, int32_t length) {
    Array *value = new_array(char_array_class(), length);
    if (!value) return NULL;
    memcpy(value->data, characters, 2 * (size_t)length);
    KEEP(value);
    String *string = (String *)new_instance(AT(program->string_class));
    if (string) string->value = value;
    return string;
}

/* For the JIT, on a blocked thread: the literal with this text, at an address that stays. */
EXPORT String *ld_literal(const uint16_t *characters, int32_t length) {
    String *literal = ld_immortal(sizeof(String) + array_size(char_array_class(), length));
    literal->header.class = program->string_class;
    literal->value = (Array *)(literal + 1);
    literal->value->header.class = LOW(char_array_class());
    literal->value->length = length;
    memcpy(literal->value->data, characters, 2 * (size_t)length);
    unblock_for_compiler();
    pthread_mutex_lock(&lock);
    uint32_t index = add(literal);
    bool movable = in_heap(strings[index]);
    if (!movable) literal = strings[index];
    pthread_mutex_unlock(&lock);
    if (movable) {
        /* The program interned an equal string first, so that one must become the literal. */
        stop_world();
        collect(0, false);
        literal->header.lock = strings[index]->header.lock;
        *(uintptr_t *)strings[index] = (uintptr_t)literal + 1;
        collect_old(false);
        resume_world();
    }
    block();
    return literal;
}
