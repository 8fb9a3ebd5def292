/* As much of JNI as the JDK's own libraries need for files, zlib and processes. vm/jni.py decides
 * which native methods come here, and finds the classes and members that those ask for.
 *
 * Their code runs while its thread is blocked, so it may wait for a file. Each function of the
 * table unblocks the thread for as long as it touches the heap. None of them passes a float. */
#include "runtime.h"

#include <stdarg.h>

typedef Object **Handle;
typedef void *Env;

/* A jfieldID or a jmethodID; or a native method, which its stub passes in r11. */
typedef struct {
    uint64_t place;   /* a field's offset or address, a method's code, or the C function */
    uint64_t prepare; /* a function to call before the first call of that, or 0 */
    Low owner;        /* of a static member, or 0 */
    uint32_t slot;    /* where the receiver's class has a virtual method's code, or 0 */
    char letters[];   /* of the type or the result, and then of the parameters */
} Member;

enum Request { CLASS, FIELD, STATIC_FIELD, METHOD, STATIC_METHOD, REGISTRATION };
enum { NO_CLASS, NO_FIELD, NO_SUCH_METHOD }; /* as in abi.Linkage */
enum { MOST_ARGUMENTS = 16, JNI_ABORT = 2 };

typedef Low Resolver(enum Request, Class *, const char *name, const char *type, void *function);
static Resolver *resolve;
static void (*set_encoding)(Env, const char *);

/* How many functions of the table this thread is in, counting those that gave it a pointer. */
static _Thread_local int depth;

static int enter(void) { return depth++ ? 0 : (unblock(), 0); }
static void leave(int *unused) { if (!--depth) block(); }
#define IN_HEAP __attribute__((cleanup(leave))) int scope = enter()

typedef struct {
    Root root;
    Object *object;
} Reference;

static Reference *new_reference(void *object) {
    Reference *reference = malloc(sizeof *reference);
    if (!reference) fatal("no memory is left for a native method");
    *reference = (Reference){{&reference->object, NULL}, object};
    return reference;
}

/* It lasts until the native method returns. */
static Handle local(void *object) {
    if (!object) return NULL;
    Reference *reference = new_reference(object);
    reference->root.next = self->roots;
    self->roots = &reference->root;
    return &reference->object;
}

static void *object_of(Handle handle) { return handle ? *handle : NULL; }

static uint64_t extended(char letter, uint64_t bits) {
    switch (letter) {
    case 'Z': return (uint8_t)bits != 0;
    case 'B': return (int8_t)bits;
    case 'C': return (uint16_t)bits;
    case 'S': return (int16_t)bits;
    case 'I': return (int32_t)bits;
    default: return bits;
    }
}

static uint64_t to_java(char letter, uint64_t bits) {
    return letter == 'L' ? (uintptr_t)object_of((Handle)bits) : extended(letter, bits);
}

static uint64_t to_native(char letter, uint64_t bits) {
    return letter == 'L' ? (uintptr_t)local((void *)bits) : extended(letter, bits);
}

/* References */

static Handle NewLocalRef(Env env, Handle handle) { IN_HEAP; return local(object_of(handle)); }
static void DeleteRef(Env env, Handle handle) { IN_HEAP; if (handle) *handle = NULL; }
static int succeed(void) { return 0; }

static Handle NewGlobalRef(Env env, Handle handle) {
    IN_HEAP;
    if (!object_of(handle)) return NULL;
    for (Root *root = global_roots; root; root = root->next) { /* A deleted one is used again. There are few. */
        Handle slot = &((Reference *)root)->object;
        if (__sync_bool_compare_and_swap(slot, NULL, *handle)) return slot;
    }
    Reference *reference = new_reference(*handle);
    while (!atomic_compare_exchange_weak(&global_roots, &reference->root.next, &reference->root)) continue;
    return &reference->object;
}

static bool IsSameObject(Env env, Handle a, Handle b) { IN_HEAP; return object_of(a) == object_of(b); }

/* Strings */

static Handle NewString(Env env, const uint16_t *units, int32_t length) { IN_HEAP; return local(new_string(units, length)); }

static Handle NewStringUTF(Env env, const char *text) {
    if (!text) return NULL;
    uint16_t *units = malloc(2 * strlen(text) + 1), *end = units;
    for (const uint8_t *at = (const uint8_t *)text; *at; end++) {
        int following = *at >= 0xe0 ? 2 : *at >= 0xc0;
        *end = following ? *at++ & 0x3f >> following : *at++;
        for (; following && *at >> 6 == 2; following--) *end = *end << 6 | (*at++ & 0x3f);
    }
    Handle string = NewString(env, units, end - units);
    free(units);
    return string;
}

static Array *characters(Handle string) { return ((String *)*string)->value; }
static int32_t GetStringLength(Env env, Handle string) { IN_HEAP; return characters(string)->length; }

/* In the modified UTF-8 of class files. */
static char *GetStringUTFChars(Env env, Handle string, bool *is_copy) {
    IN_HEAP;
    Array *units = characters(string);
    char *text = malloc(3 * (size_t)units->length + 1), *end = text;
    for (int32_t i = 0; i < units->length; i++) {
        uint16_t unit = ELEMENTS(uint16_t, units)[i];
        int following = unit >= 0x800 ? 2 : unit >= 0x80 || !unit;
        *end++ = following ? 0xff80 >> following | unit >> 6 * following : unit;
        while (following--) *end++ = 0x80 | (unit >> 6 * following & 0x3f);
    }
    *end = 0;
    if (is_copy) *is_copy = true;
    return text;
}

static void ReleaseStringChars(Env env, Handle string, void *copy) { free(copy); }

/* Classes and members */

static void *find(enum Request request, Handle class, const char *name, const char *type) {
    Class *owner = object_of(class); /* which never moves */
    Low found = resolve(request, owner, name, type, NULL);
    IN_HEAP;
    if (!found) {
        int kind = request == CLASS ? NO_CLASS : request < METHOD ? NO_FIELD : NO_SUCH_METHOD;
        raise_fault(LINKAGE, kind, 0, object_of(NewStringUTF(NULL, name)), NULL);
        return NULL;
    }
    if (self->pending) return AT(found);
    initialize(owner ?: AT(found));
    return self->pending ? NULL : AT(found);
}

static Handle FindClass(Env env, const char *name) {
    Class *class = find(CLASS, NULL, name, "");
    IN_HEAP;
    return local(class);
}

#define FINDER(function, request) \
    static Member *function(Env env, Handle class, const char *name, const char *type) { return find(request, class, name, type); }
FINDER(GetFieldID, FIELD)
FINDER(GetStaticFieldID, STATIC_FIELD)
FINDER(GetMethodID, METHOD)
FINDER(GetStaticMethodID, STATIC_METHOD)

typedef struct {
    const char *name, *type;
    void *function;
} Registration;

static int32_t RegisterNatives(Env env, Handle class, Registration *rows, int32_t count) {
    while (count--) resolve(REGISTRATION, object_of(class), rows[count].name, rows[count].type, rows[count].function);
    return 0;
}

static Handle GetObjectClass(Env env, Handle object) { IN_HEAP; return local(CLASS_OF(*object)); }
static Handle GetSuperclass(Env env, Handle class) { IN_HEAP; return local(AT(((Class *)*class)->super)); }

static bool IsInstanceOf(Env env, Handle object, Handle class) {
    IN_HEAP;
    return !object_of(object) || is_subtype(CLASS_OF(*object), (Class *)*class);
}

/* Fields. One function serves all types, since a member knows its own. */

static size_t width_of(char letter) { return letter == 'L' ? sizeof(Object *) : ld_primitive_class(letter)->size; }
static char *address_of(Handle object, Member *field) { return (char *)((field->owner ? 0 : (uintptr_t)*object) + field->place); }

static uint64_t GetField(Env env, Handle object, Member *field) {
    IN_HEAP;
    uint64_t bits = 0;
    memcpy(&bits, address_of(object, field), width_of(*field->letters));
    return to_native(*field->letters, bits);
}

static void SetField(Env env, Handle object, Member *field, uint64_t value) {
    IN_HEAP;
    uint64_t bits = to_java(*field->letters, value);
    memcpy(address_of(object, field), &bits, width_of(*field->letters));
    if (!field->owner) dirty_cards(*object, 1);
}

/* Calls */

static uint64_t CallMethodV(Env env, Handle receiver, Member *method, va_list arguments) {
    IN_HEAP;
    uint64_t words[MOST_ARGUMENTS] = {0}, count = 0;
    if (!method->owner) words[count++] = (uintptr_t)*receiver;
    for (char *letter = method->letters + 1; *letter; letter++) words[count++] = to_java(*letter, va_arg(arguments, uint64_t));
    Call call = {.stack_count = MAX(count, 6) - 6, .stack = words + 6};
    memcpy(call.integers, words, sizeof call.integers);
    call_java(self, method->slot ? *(Low *)((char *)CLASS_OF(*receiver) + method->slot) : method->place, &call);
    return self->pending ? 0 : to_native(*method->letters, call.integers[0]);
}

static uint64_t NewObjectV(Env env, Handle class, Member *constructor, va_list arguments) {
    IN_HEAP;
    Handle object = local(new_instance((Class *)*class));
    if (object) CallMethodV(env, object, constructor, arguments);
    return self->pending ? 0 : (uintptr_t)object;
}

#define VARIADIC(function)                                                      \
    static uint64_t function(Env env, Handle subject, Member *method, ...) {    \
        va_list arguments;                                                      \
        va_start(arguments, method);                                            \
        uint64_t result = function##V(env, subject, method, arguments);         \
        va_end(arguments);                                                      \
        return result;                                                          \
    }
VARIADIC(CallMethod)
VARIADIC(NewObject)

/* Exceptions */

static int32_t Throw(Env env, Handle exception) { IN_HEAP; self->pending = *exception; return 0; }
static Handle ExceptionOccurred(Env env) { IN_HEAP; return local(self->pending); }
static bool ExceptionCheck(Env env) { return self->pending; }
static void ExceptionClear(Env env) { IN_HEAP; self->pending = NULL; }

static int32_t ThrowNew(Env env, Handle class, const char *message) {
    ExceptionClear(env);
    Member *constructor = GetMethodID(env, class, "<init>", "(Ljava/lang/String;)V");
    Handle exception = constructor ? (Handle)NewObject(env, class, constructor, NewStringUTF(env, message)) : NULL;
    return exception ? Throw(env, exception) : -1;
}

/* Arrays */

static Array *array_of(Handle array) { return (Array *)*array; }
static int32_t GetArrayLength(Env env, Handle array) { IN_HEAP; return array_of(array)->length; }
static size_t bytes_in(Handle array, int32_t count) { return (size_t)count * CLASS_OF(*array)->size; }

/* Where these elements start; or NULL, having thrown. */
static char *region(Handle array, int32_t start, int32_t count) {
    int32_t length = array_of(array)->length;
    if ((start | count) >= 0 && count <= length - start) return array_of(array)->data + bytes_in(array, start);
    raise_fault(INDEX, start, length, NULL, NULL);
    return NULL;
}

static Handle GetObjectArrayElement(Env env, Handle array, int32_t index) {
    IN_HEAP;
    return local(object_of((Handle)region(array, index, 1)));
}

static void SetObjectArrayElement(Env env, Handle array, int32_t index, Handle value) {
    IN_HEAP;
    Object **slot = (Object **)region(array, index, 1);
    if (slot) *slot = object_of(value), dirty_cards(slot, 1);
}

static Handle NewObjectArray(Env env, int32_t length, Handle class, Handle each) {
    IN_HEAP;
    Handle array = local(new_array(ld_array_class((Class *)*class), length));
    for (int32_t i = 0; array && each && i < length; i++) SetObjectArrayElement(env, array, i, each);
    return array;
}

static Handle new_numbers(char letter, int32_t length) { IN_HEAP; return local(new_array(ld_array_class(ld_primitive_class(letter)), length)); }
static Handle NewByteArray(Env env, int32_t length) { return new_numbers('B', length); }
static Handle NewIntArray(Env env, int32_t length) { return new_numbers('I', length); }
static Handle NewLongArray(Env env, int32_t length) { return new_numbers('J', length); }

static void GetArrayRegion(Env env, Handle array, int32_t start, int32_t count, void *target) {
    IN_HEAP;
    char *source = region(array, start, count);
    if (source) memcpy(target, source, bytes_in(array, count));
}

static void SetArrayRegion(Env env, Handle array, int32_t start, int32_t count, void *source) {
    IN_HEAP;
    char *target = region(array, start, count);
    if (target) memcpy(target, source, bytes_in(array, count));
}

static void *GetArrayElements(Env env, Handle array, bool *is_copy) {
    IN_HEAP;
    size_t size = bytes_in(array, array_of(array)->length);
    if (is_copy) *is_copy = true;
    return memcpy(malloc(size + 1), array_of(array)->data, size);
}

static void ReleaseArrayElements(Env env, Handle array, void *copy, int32_t mode) {
    if (mode != JNI_ABORT) SetArrayRegion(env, array, 0, GetArrayLength(env, array), copy);
    free(copy);
}

static void *GetStringChars(Env env, Handle string, bool *is_copy) {
    IN_HEAP;
    return GetArrayElements(env, local(characters(string)), is_copy);
}

/* The thread stays running until the release, so nothing moves. */
static void *GetArrayCritical(Env env, Handle array, bool *is_copy) {
    enter();
    if (is_copy) *is_copy = false;
    return array_of(array)->data;
}

static void ReleaseArrayCritical(void) { leave(NULL); }

/* The table, by the numbers of the JNI specification. A family has a place for each type. */

static void missing(void) { fatal("a library of the JDK has called a function of JNI that is not supported"); }

#define CALLS(at) [at] = CallMethod, [at + 1] = CallMethodV
#define INTEGER_CALLS(at) CALLS(at), CALLS(at + 3), CALLS(at + 6), CALLS(at + 9), CALLS(at + 12), CALLS(at + 15), CALLS(at + 18)

static void *functions[256] = {
    [0 ... 255] = missing,
    [6] = FindClass, [10] = GetSuperclass, [13] = Throw, [14] = ThrowNew, [15] = ExceptionOccurred, [17] = ExceptionClear,
    [21] = NewGlobalRef, [22 ... 23] = DeleteRef, [24] = IsSameObject, [25] = NewLocalRef, [26] = succeed,
    [28] = NewObject, [29] = NewObjectV, [31] = GetObjectClass, [32] = IsInstanceOf,
    [33] = GetMethodID, INTEGER_CALLS(34), CALLS(61), [94] = GetFieldID, [95 ... 101] = GetField, [104 ... 110] = SetField,
    [113] = GetStaticMethodID, INTEGER_CALLS(114), CALLS(141),
    [144] = GetStaticFieldID, [145 ... 151] = GetField, [154 ... 160] = SetField,
    [163] = NewString, [164] = GetStringLength, [165] = GetStringChars, [166] = ReleaseStringChars,
    [167] = NewStringUTF, [169] = GetStringUTFChars, [170] = ReleaseStringChars,
    [171] = GetArrayLength, [172] = NewObjectArray, [173] = GetObjectArrayElement, [174] = SetObjectArrayElement,
    [176] = NewByteArray, [179] = NewIntArray, [180] = NewLongArray,
    [183 ... 190] = GetArrayElements, [191 ... 198] = ReleaseArrayElements,
    [199 ... 206] = GetArrayRegion, [207 ... 214] = SetArrayRegion, [215] = RegisterNatives,
    [222] = GetArrayCritical, [223] = ReleaseArrayCritical, [224] = GetStringChars, [225] = ReleaseStringChars,
    [228] = ExceptionCheck,
};
static void **environment = functions;

static int32_t GetEnv(void *machine, Env *env, int32_t version) { return *env = &environment, 0; }
static void **machine = (void *[]){[0 ... 5] = missing, GetEnv};

EXPORT void ld_start_jni(Resolver *resolver, void (*initialize_encoding)(Env, const char *)) {
    resolve = resolver;
    set_encoding = initialize_encoding;
}

/* What the JVM would have done as it started, or loaded the library. Twice does no harm. */
static void prepare(Member *method) {
    static _Atomic bool has_encoding;
    if (!has_encoding) {
        /* Under its usual name, libjava would read the bytes of the JDK's strings. It looks for their fields all the same. */
        set_encoding(&environment, "utf-8");
        ExceptionClear(NULL);
        has_encoding = true;
    }
    int32_t (*on_load)(void *machine, void *reserved) = (void *)method->prepare;
    if (on_load) on_load(&machine, NULL), method->prepare = 0;
}

FUNCTION(uint64_t, ld_jni, void) {
    static const int argument_registers[] = {7, 6, 2, 1, 8, 9};
    Anchor *anchor = self->anchor;
    Member *method = AT((Low)anchor->registers[11]);
    Root *outer = self->roots;
    uint64_t w[MOST_ARGUMENTS] = {0}, count = 0, taken = 0;
    w[count++] = (uintptr_t)local(method->owner ? AT(method->owner) : (void *)anchor->registers[argument_registers[taken++]]);
    for (char *letter = method->letters + 1; *letter; letter++, taken++)
        w[count++] = to_native(*letter, taken < 6 ? anchor->registers[argument_registers[taken]] : ((uint64_t *)(anchor + 1))[taken - 6]);
    stress();
    int outer_depth = depth;
    depth = 0;
    block();
    prepare(method);
    uint64_t (*function)(Env, ...) = (void *)method->place;
    uint64_t result = function(&environment, w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10], w[11], w[12], w[13], w[14], w[15]);
    unblock();
    depth = outer_depth;
    result = self->pending ? 0 : to_java(*method->letters, result);
    while (self->roots != outer) {
        Root *root = self->roots;
        self->roots = root->next;
        free(root);
    }
    return result;
}
