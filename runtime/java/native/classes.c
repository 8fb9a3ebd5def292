/* Classes: completing their descriptors, subtyping, and initialisation (JVMS 5.5). */
#include "runtime.h"

enum { PUBLIC = 0x1, VISIBILITY = 0x7, FINAL = 0x10, ABSTRACT = 0x400 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t initialization_ended = PTHREAD_COND_INITIALIZER;

/* A descriptor that the runtime makes has no tail: its lists and texts are these, empty. */
static void point_parts_at_zeros(Class *class) {
    class->name = class->simple_name = class->references = class->interfaces = class->fields =
        class->prerequisites = class->selectors = offsetof(Class, unused);
}

static size_t array_descriptor_size(void) { return sizeof(Class) + 8 * program->object_vtable_size; }

static void complete_array(Class *array, Class *element) {
    Class *object = AT(program->object_class);
    bool primitive = element->kind == PRIMITIVE;
    point_parts_at_zeros(array);
    array->header.class = program->class_class;
    array->kind = primitive ? PRIMITIVE_ARRAY : REFERENCE_ARRAY;
    array->size = primitive ? element->size : sizeof(Object *);
    array->element = LOW(element);
    array->display[0] = array->super = program->object_class;
    array->check_offset = CLASS_CACHE;
    array->modifiers = (element->modifiers & VISIBILITY) | FINAL | ABSTRACT;
    memcpy(array->interface_table, object->interface_table,
           array_descriptor_size() - offsetof(Class, interface_table));
    element->array_class = LOW(array);
}

Class *ld_primitive_class(int letter) {
    static const char letters[] = "ZBCSIFJDV", sizes[] = {1, 1, 2, 2, 4, 4, 8, 8, 0};
    static Class *_Atomic classes[sizeof sizes];
    size_t index = strchr(letters, letter) - letters;
    if (!classes[index]) {
        Class *class = ld_immortal(sizeof *class), *none = NULL;
        point_parts_at_zeros(class);
        class->header.class = program->class_class;
        class->kind = PRIMITIVE;
        class->size = sizes[index];
        class->letter = letter;
        class->check_offset = CLASS_CACHE;
        class->modifiers = PUBLIC | FINAL | ABSTRACT;
        atomic_compare_exchange_strong(&classes[index], &none, class);
    }
    return classes[index];
}

Class *ld_array_class(Class *element) {
    if (!element->array_class) {
        pthread_mutex_lock(&lock);
        if (!element->array_class) complete_array(ld_immortal(array_descriptor_size()), element);
        pthread_mutex_unlock(&lock);
    }
    return AT(element->array_class);
}

/* Completes an image's array class, which gives only its element, or a primitive's letter. */
void ld_register_class(Class *class) {
    complete_array(class, class->element ? AT(class->element) : ld_primitive_class(class->letter));
    class->letter = 0;
}

NO_VECTORS static bool search_supertypes(Class *sub, Class *super) {
    while (sub->kind == REFERENCE_ARRAY && super->kind == REFERENCE_ARRAY)
        sub = AT(sub->element), super = AT(super->element);
    if (super->kind != INTERFACE) {
        while (sub && sub != super) sub = AT(sub->super);
        return sub;
    }
    if (sub->element) return super->letter == '['; /* Cloneable and Serializable are so marked */
    List *interfaces = PART(sub, interfaces);
    for (uint32_t i = 0; i < interfaces->count; i++)
        if (interfaces->items[i] == LOW(super)) return true;
    return sub == super;
}

NO_VECTORS int is_subtype(Class *sub, Class *super) {
    if (*(Low *)((char *)sub + super->check_offset) == LOW(super)) return true;
    if (super->check_offset != CLASS_CACHE || !search_supertypes(sub, super)) return false;
    sub->cache = LOW(super);
    return true;
}

/* Waits for another thread's attempt, and gives the state found. LINKED is this thread's turn. */
static uint32_t claim(Class *class) {
    block();
    pthread_mutex_lock(&lock);
    while (class->state == INITIALIZING) pthread_cond_wait(&initialization_ended, &lock);
    uint32_t state = class->state;
    if (state == LINKED) {
        class->initializing_thread = self->id;
        class->state = INITIALIZING;
    }
    pthread_mutex_unlock(&lock);
    unblock();
    return state;
}

void initialize(Class *class) {
    uint32_t state = class->state;
    if (state == INITIALIZED || (state == INITIALIZING && class->initializing_thread == self->id))
        return;
    if (state == UNLINKABLE) { /* its initialiser is code that throws the cause, each time */
        CALL_JAVA(class->initializer);
        return;
    }
    state = claim(class);
    if (state == ERRONEOUS) raise_fault(INITIALIZER_FAILED, 0, 0, class, NULL);
    if (state != LINKED) return;
    List *first = PART(class, prerequisites);
    for (uint32_t i = 0; i < first->count && !self->pending; i++) initialize(AT(first->items[i]));
    if (!self->pending && class->initializer) {
        CALL_JAVA(class->initializer);
        if (self->pending) raise_fault(INITIALIZER_THREW, 0, 0, self->pending, NULL);
    }
    pthread_mutex_lock(&lock);
    class->state = self->pending ? ERRONEOUS : INITIALIZED;
    pthread_cond_broadcast(&initialization_ended);
    pthread_mutex_unlock(&lock);
}

PROCEDURE(ld_initialize, Class *class) {
    stress();
    initialize(class);
}

FUNCTION(Object *, Java_Class_enumValues, Class *class) {
    if (!class->enum_values) return NULL;
    initialize(class);
    return self->pending ? NULL : (Object *)CALL_JAVA(class->enum_values);
}

/* The offset of the field with this name's String.hashCode, if the descriptor lists it; or -1. */
EXPORT int32_t Java_VM_fieldOffset(Class *class, int32_t hash) {
    List *fields = PART(class, fields);
    for (uint32_t i = 0; i < fields->count; i += 2)
        if (fields->items[i] == (uint32_t)hash) return fields->items[i + 1];
    return -1;
}

EXPORT Class *Java_Object_getClass(Object *object) { return CLASS_OF(object); }
EXPORT Class *Java_Class_primitive(int32_t letter) { return ld_primitive_class(letter); }
EXPORT Class *Java_Class_arrayOf(Class *class) { return ld_array_class(class); }
EXPORT Class *Java_Class_getComponentType(Class *class) { return AT(class->element); }
EXPORT Class *Java_Class_parent(Class *class) { return AT(class->super); }
EXPORT int32_t Java_Class_getModifiers(Class *class) { return class->modifiers; }
EXPORT int32_t Java_Class_traits(Class *class) { return class->traits; }
EXPORT int32_t Java_Class_isInterface(Class *class) { return class->kind == INTERFACE; }
EXPORT int32_t Java_Class_letter(Class *class) { return class->kind == PRIMITIVE ? class->letter : 0; }
EXPORT int32_t Java_Class_isSubtypeOf(Class *sub, Class *super) { return is_subtype(sub, super); }
EXPORT char *Java_Class_nameText(Class *class) { return PART(class, name); }
EXPORT char *Java_Class_simpleNameText(Class *class) { return PART(class, simple_name); }
