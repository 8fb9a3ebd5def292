/* The natives under reflection: questions about classes, and calls whose types are known only at
 * run time. The library has checked each argument. */
#include "runtime.h"

FUNCTION(const void *, Java_Classes_ask, Array *question) {
    /* The collector may move the array while the JIT thinks. */
    char *copy = malloc(question->length);
    if (!copy) fatal("no memory is left for a class");
    const void *found = answer(memcpy(copy, question->data, question->length), question->length);
    free(copy);
    return found;
}

FUNCTION(int32_t, Java_Classes_isLeftOut, Array *name) { return is_left_out(name->data); }
EXPORT void *Java_Classes_objectAt(Low address) { return AT(address); }

EXPORT int32_t Java_Mirror_indexOf(Class *class) { return class->mirror; }
EXPORT void Java_Mirror_setIndex(Class *class, int32_t index) { class->mirror = index; }

EXPORT int32_t Java_Members_isInitialized(Class *class) { return class->state == INITIALIZED; }
PROCEDURE(Java_Members_runInitializer, Class *class) { initialize(class); }
FUNCTION(Object *, Java_Members_newObject, Class *class) { return new_instance(class); }

/* As `ld_interface_search` reads them. */
typedef struct {
    uint32_t low, high;
    Low code, unused;
} Selector;

EXPORT Low Java_MethodSlot_select(Object *receiver, int32_t offset, uint64_t selector) {
    Class *class = CLASS_OF(receiver);
    if (offset >= CLASS_VTABLE) return *(Low *)((char *)class + offset);
    for (uint32_t at = (uint32_t)selector >> 4;; at += sizeof(Selector)) {
        Selector *it = (Selector *)((char *)PART(class, selectors) + (at & class->selector_mask));
        if (!it->code || ((uint64_t)it->high << 32 | it->low) == selector) return it->code;
    }
}

static uint64_t unboxed(Object *value, char letter) {
    void *field = (char *)value + OBJECT_FIELDS;
    switch (letter) {
    case 'Z': case 'B': return *(int8_t *)field;
    case 'C': return *(uint16_t *)field;
    case 'S': return *(int16_t *)field;
    case 'I': case 'F': return *(int32_t *)field;
    case 'J': case 'D': return *(int64_t *)field;
    default: return (uintptr_t)value;
    }
}

/* `letters` has the type of each argument, and then that of the result. */
static uint64_t call_with(Low code, Object *receiver, Array *arguments, Array *letters) {
    int32_t count = letters->length - 1;
    uint64_t stack[count + 1];
    Call call = {.integers = {(uintptr_t)receiver}, .stack = stack};
    size_t integers = receiver != NULL, floats = 0;
    for (int32_t i = 0; i < count; i++) {
        char letter = letters->data[i];
        uint64_t bits = unboxed(ELEMENTS(Object *, arguments)[i], letter);
        bool is_float = letter == 'F' || letter == 'D';
        if (is_float && floats < 8) call.floats[floats++] = bits;
        else if (!is_float && integers < 6) call.integers[integers++] = bits;
        else stack[call.stack_count++] = bits;
    }
    bool gives_float = letters->data[count] == 'F' || letters->data[count] == 'D';
    call_java(self, code, &call);
    return gives_float ? call.floats[0] : call.integers[0];
}

FUNCTION(uint64_t, Java_MethodSlot_callForBits, Low code, Object *receiver, Array *arguments, Array *letters) {
    return call_with(code, receiver, arguments, letters);
}

FUNCTION(uint64_t, Java_MethodSlot_callForReference, Low code, Object *receiver, Array *arguments, Array *letters) {
    return call_with(code, receiver, arguments, letters);
}
