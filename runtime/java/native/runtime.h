/* What the parts of the runtime share.
 *
 * A thread is either running, when it may touch the heap, or blocked, when the collector may move
 * everything. C code never throws: it sets `self->pending` and returns, and the stub through
 * which Java entered unwinds. A reference held across anything that may collect needs a KEEP. */
#pragma once
#define _GNU_SOURCE
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "abi.h"
#include "stubs.h"

#define EXPORT __attribute__((visibility("default")))
#define NO_VECTORS __attribute__((target("general-regs-only")))
#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define ALIGN(n, to) (((n) + (to) - 1) & ~((size_t)(to) - 1))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

/* An address below 2 GiB. */
typedef uint32_t Low;
#define AT(low) ((void *)(uintptr_t)(low))
#define LOW(pointer) ((Low)(uintptr_t)(pointer))

typedef struct {
    Low class;
    _Atomic uint32_t lock;
} Object;

typedef struct {
    Object header;
    int32_t length, padding;
    char data[];
} Array;

typedef struct {
    Object header;
    Array *value;
    int32_t hash;
} String;

typedef struct {
    uint32_t count, items[];
} List;

/* frontends/java/metadata.py writes these. */
enum { INSTANCE, REFERENCE_ARRAY, PRIMITIVE_ARRAY, INTERFACE, PRIMITIVE };
enum { STRONG, SOFT, WEAK }; /* a phantom reference is weak */
enum { LINKED = INITIALIZED + 1, INITIALIZING, ERRONEOUS, UNLINKABLE };
typedef struct {
    Object header;
    _Atomic uint32_t state;
    uint32_t check_offset;
    Low display[DISPLAY_DEPTH], cache, element;
    uint32_t size; /* of an instance, or of an element */
    uint32_t kind;
    uint32_t selector_mask, selectors;
    Low super, initializer, enum_values;
    uint32_t modifiers, letter;
    /* Offsets from the descriptor's start, of two texts and four lists. */
    uint32_t name, simple_name, references, interfaces, prerequisites, fields;
    uint32_t traits; /* for the library's Class */
    uint32_t strength; /* of an instance's first reference field */
    _Atomic Low array_class;
    uint32_t initializing_thread;
    _Atomic uint32_t mirror; /* the index of the library's Mirror, or 0 */
    uint32_t unused[14];
    uint64_t interface_table[INTERFACE_SLOTS], vtable[];
} Class;

#define CLASS_OF(object) ((Class *)AT(((Object *)(object))->class))
#define PART(class, field) ((void *)((char *)(class) + (class)->field))
#define ELEMENTS(type, array) ((type *)(array)->data)

/* What a stub saves. It ends in the address to which the stub returns. */
typedef struct Anchor {
    uint64_t registers[16];
    uint64_t vectors[32];
    struct Anchor *previous;
    uint64_t pushed_rax;
    uintptr_t return_address;
} Anchor;

typedef struct Root {
    Object **slot;
    struct Root *next;
} Root;

enum { NOTIFIED = 1, INTERRUPTED = 2, PERMITTED = 4, ENQUEUED = 8 };

/* These are reused but never freed, so a late signal does no harm. */
typedef struct Thread {
    char *top, *end, *stack_limit;
    Object *exception;
    _Atomic uint32_t poll;
    uint32_t thin_lock; /* the lock word of an object that this thread holds once */
    Anchor *anchor;
    Object *pending;
    Object *object;
    Root *roots;
    _Atomic uint32_t signals;
    uint32_t id, hash_seed;
    bool alive, overflowed, exhausted;
    _Atomic bool entering; /* waiting for a monitor */
    size_t stack_size;
    void (*body)(void *);
    void *argument;
    struct Thread *next, *next_waiter;
} Thread;

/* What the runtime is told of a program. frontends/java/image.py and the JIT write it. */
typedef struct {
    Low object_class, class_class, string_class, object_vtable_size;
    Low fault, main, run_thread;
    Low static_roots, static_roots_end;
    Low literals; /* a List, or 0 */
} Program;

typedef struct {
    size_t heap_limit, stack_size; /* 0 for the default */
    size_t stress;                 /* collect at every nth safepoint; 0 for never */
} Options;

extern Program *program;
extern Options options;
extern _Thread_local Thread *self __attribute__((tls_model("initial-exec")));

static inline void drop_root(Root *root) { self->roots = root->next; }
#define KEEP(variable)                                                                  \
    Root root_##variable __attribute__((cleanup(drop_root))) = {(Object **)&(variable), \
                                                                self->roots};           \
    self->roots = &root_##variable

/* Defines `name`, which Java calls, and starts the C function behind it. That function may
 * collect and throw. `stub` is one of those in stubs.S. Arguments must all be in registers. */
#define ENTRY(stub, type, name, ...)                                                         \
    __asm__(".pushsection .text\n.globl " #name "\n.type " #name ",@function\n" #name ":\n"  \
            "push %rax\nlea " #name "_body(%rip), %rax\njmp " #stub "\n.popsection");        \
    __attribute__((used)) static type name##_body(__VA_ARGS__)
#define PROCEDURE(name, ...) ENTRY(enter_procedure, void, name, __VA_ARGS__)
#define FUNCTION(type, name, ...) ENTRY(enter_function, type, name, __VA_ARGS__)

/* stubs.S */
typedef struct {
    uint64_t integers[6], floats[8]; /* the first of each receives the result */
    uint64_t stack_count, *stack;
} Call;
void call_java(Thread *thread, Low code, Call *call);
extern char call_java_return[];
#define CALL_JAVA(code, ...)                      \
    ({                                            \
        Call call = {.integers = {__VA_ARGS__}};  \
        call_java(self, code, &call);             \
        call.integers[0];                         \
    })

/* heap.c */
typedef void Visitor(Object **slot);
void start_heap(void);
void *reserve(void *address, size_t size);
EXPORT void *ld_immortal(size_t size);
Object *new_instance(Class *class);
Array *new_array(Class *class, int32_t length);
void dirty_cards(void *start, size_t size);
void collect_all(void);
void stress(void);
static inline size_t array_size(Class *class, int32_t length) {
    return ALIGN(ARRAY_DATA + (size_t)length * class->size, OBJECT_ALIGNMENT);
}
static inline bool is_array(Class *class) {
    return class->kind == REFERENCE_ARRAY || class->kind == PRIMITIVE_ARRAY;
}
static inline size_t size_of(Object *object) {
    Class *class = CLASS_OF(object);
    return class->kind == INSTANCE ? class->size : array_size(class, ((Array *)object)->length);
}

/* stack.c */
EXPORT void ld_register_code(Low table);
void adopt_code(Low *tables, size_t count);
bool is_site(uintptr_t return_address);
void visit_stack(Thread *thread, Visitor *visit);

/* collector.c */
extern Root *_Atomic global_roots; /* of native code, besides each thread's */

/* threads.c */
extern Thread *threads;
extern bool multithreaded;
void block(void);
void unblock(void);
void unblock_for_compiler(void); /* even after ld_freeze */
void yield_point(void);
void stop_world(void);
void resume_world(void);
void run_on_new_thread(void (*body)(void *), void *argument);
void send_signal(Thread *thread, uint32_t signal);
EXPORT void Java_VM_announceEnqueued(void);
void await_signal(uint32_t signals, int64_t nanoseconds);
void futex_wait(_Atomic uint32_t *word, uint32_t expected, int64_t nanoseconds);
void futex_wake(_Atomic uint32_t *word);
int64_t monotonic_time(void);

/* monitors.c */
void sweep_monitors(Object *(*survivor)(Object *));
uint32_t thin_lock_of(Thread *thread);

/* classes.c */
EXPORT void ld_register_class(Class *class);
EXPORT Class *ld_array_class(Class *element);
EXPORT Class *ld_primitive_class(int letter);
int is_subtype(Class *sub, Class *super);
void initialize(Class *class);

/* executable.c or jit.c */
const void *answer(const char *question, size_t size); /* The library's Classes has the topics. */
void before_halting(int32_t status);
bool is_left_out(const char *resource); /* The file exists, but an executable does not have it. */

/* strings.c */
void visit_interned(Visitor *visit, bool young_only);
String *new_string(const uint16_t *characters, int32_t length);

/* faults.c; the library's VM.fault has the same numbers. */
enum Fault {
    NULL_POINTER, INDEX, DIVISION, NEGATIVE_SIZE, CAST, STORE, LINKAGE, STACK_OVERFLOW,
    OUT_OF_MEMORY, NOT_OWNER, INITIALIZER_THREW, INITIALIZER_FAILED, NO_METHOD, NO_THREAD,
};
void raise_fault(enum Fault fault, int32_t a, int32_t b, void *x, void *y);
void raise_out_of_memory(void);
void catch_signals(void);
void catch_termination(void);
extern Object *spare_error;
_Noreturn void fatal(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* launch.c */
EXPORT void ld_start(Program *program, Options *options);
EXPORT int ld_run_main(Class *class, Low code, const char *words, int32_t count, int32_t properties);

#define CHECK_OFFSET(type, field, offset) _Static_assert(offsetof(type, field) == offset, #offset)
CHECK_OFFSET(Object, class, OBJECT_CLASS);
CHECK_OFFSET(Object, lock, OBJECT_LOCK);
CHECK_OFFSET(Array, length, ARRAY_LENGTH);
CHECK_OFFSET(Array, data, ARRAY_DATA);
CHECK_OFFSET(Class, state, CLASS_STATE);
CHECK_OFFSET(Class, check_offset, CLASS_CHECK_OFFSET);
CHECK_OFFSET(Class, display, CLASS_DISPLAY);
CHECK_OFFSET(Class, cache, CLASS_CACHE);
CHECK_OFFSET(Class, element, CLASS_ELEMENT);
CHECK_OFFSET(Class, selector_mask, CLASS_SELECTOR_MASK);
CHECK_OFFSET(Class, selectors, CLASS_SELECTORS);
CHECK_OFFSET(Class, interface_table, CLASS_INTERFACE_TABLE);
CHECK_OFFSET(Class, vtable, CLASS_VTABLE);
CHECK_OFFSET(Thread, top, THREAD_TOP);
CHECK_OFFSET(Thread, end, THREAD_END);
CHECK_OFFSET(Thread, stack_limit, THREAD_STACK_LIMIT);
CHECK_OFFSET(Thread, exception, THREAD_EXCEPTION);
CHECK_OFFSET(Thread, poll, THREAD_POLL);
CHECK_OFFSET(Thread, thin_lock, THREAD_THIN_LOCK);
CHECK_OFFSET(Thread, anchor, THREAD_ANCHOR);
CHECK_OFFSET(Thread, pending, THREAD_PENDING);
CHECK_OFFSET(Anchor, vectors, ANCHOR_VECTORS);
CHECK_OFFSET(Anchor, previous, ANCHOR_PREVIOUS);
CHECK_OFFSET(Anchor, pushed_rax, ANCHOR_RAX);
CHECK_OFFSET(Call, floats, CALL_FLOATS);
CHECK_OFFSET(Call, stack_count, CALL_STACK);
