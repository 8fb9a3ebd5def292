/* Allocation, and the policy that decides when to collect.
 *
 * Threads take zeroed buffers from the nursery and fill them inline. Large objects go straight to
 * the old space. The old space and the nursery's room together never exceed the heap limit. */
#include "heap.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#define BUFFER_SIZE (32 * KIB)
#define SMALLEST_NURSERY (4 * MIB)
#define LARGEST_NURSERY (128 * MIB)
#define SMALLEST_THRESHOLD (64 * MIB)
#define LARGEST_HEAP (31 * 1024 * MIB) /* `card_objects` counts words in 32 bits */
#define LONGEST_ARRAY (INT32_MAX - 2)   /* as in HotSpot */
/* Room beyond the limit in which to make, and report, an OutOfMemoryError. */
#define GRACE (1 * MIB)

Space nursery, old, spare;
uint32_t *card_objects;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static size_t nursery_size; /* as wanted */
static size_t nursery_room; /* as the limit allows */
static size_t old_threshold;

void *reserve(void *address, size_t size) {
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (address ? MAP_FIXED_NOREPLACE : 0);
    void *mapped = mmap(address, size, PROT_READ | PROT_WRITE, flags, -1, 0);
    if (mapped == MAP_FAILED || (address && mapped != address))
        fatal("cannot reserve %zu MiB for the heap: %s", size / MIB, strerror(errno));
    return mapped;
}

/* Zeroed memory below 2 GiB that is never moved or freed. */
void *ld_immortal(size_t size) {
    static pthread_mutex_t immortal_lock = PTHREAD_MUTEX_INITIALIZER;
    static char *top, *end;
    size = ALIGN(size, 16);
    pthread_mutex_lock(&immortal_lock);
    if (size > (size_t)(end - top)) {
        size_t chunk = MAX(size, 4 * MIB);
        top = mmap(NULL, chunk, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0);
        if (top == MAP_FAILED) fatal("no memory is left for classes");
        end = top + chunk;
    }
    void *memory = top;
    top += size;
    pthread_mutex_unlock(&immortal_lock);
    return memory;
}

static Space map_space(int index, size_t size) {
    size = ALIGN(size + STRESS_WINDOW + 2 * GRACE, 2 * MIB);
    char *base = reserve(HEAP_BASE + index * SPACE_SPAN, size);
    reserve(CARD(base), size >> CARD_SHIFT);
    /* A short program should not pay for zeroing a huge page. */
    madvise(base + 2 * MIB, size - 2 * MIB, MADV_HUGEPAGE);
    return (Space){base, base, base, base};
}

static size_t free_room(size_t limit) { return limit - MIN(limit, used(&old)); }

/* With next to nothing free the program would do little but collect. */
static bool has_room(size_t wanted) {
    return free_room(options.heap_limit) >= wanted + options.heap_limit / 64;
}

void start_heap(void) {
    if (!options.heap_limit) options.heap_limit = sysconf(_SC_PHYS_PAGES) / 4 * sysconf(_SC_PAGESIZE);
    size_t limit = options.heap_limit = MIN(MAX(options.heap_limit, 2 * MIB), LARGEST_HEAP);
    nursery = map_space(0, LARGEST_NURSERY);
    old = map_space(1, limit);
    spare = map_space(2, limit);
    card_objects = reserve(NULL, (limit + 2 * STRESS_WINDOW) / CARD_SIZE * sizeof *card_objects);
    nursery_room = nursery_size = MIN(SMALLEST_NURSERY, limit / 4);
    old_threshold = MIN(SMALLEST_THRESHOLD, limit - nursery_size);
}

/* Collects so that `wanted` more bytes fit, if they can. The world is stopped. */
bool collect(size_t wanted, bool everything) {
    size_t limit = options.heap_limit, before = used(&old), allocated = used(&nursery);
    collect_young();
    /* What survives is copied, so give it longer to die; a small nursery stays in the cache,
     * and memory is dear to touch for the first time. */
    size_t promoted = used(&old) - before;
    size_t largest = MIN(old_threshold / 2, MIN(LARGEST_NURSERY, limit / 4));
    if (promoted > nursery_size / 32)
        nursery_size = MIN(2 * nursery_size, largest);
    else if (promoted < allocated / 1024 && nursery_size >= 2 * SMALLEST_NURSERY)
        nursery_size /= 2;
    if (everything || used(&old) + wanted > old_threshold) {
        collect_old(false);
        if (!has_room(wanted) && holds_soft_referents) collect_old(true);
        old_threshold = MAX(SMALLEST_THRESHOLD, 3 * used(&old) + 2 * wanted);
        old_threshold = MIN(old_threshold, limit - limit / 16);
    }
    bool fits = has_room(wanted);
    nursery_room = MIN(nursery_size, fits ? free_room(limit) - wanted : free_room(limit + GRACE));
    if (!fits) nursery_room = MIN(nursery_room, GRACE / 4);
    return fits;
}

void collect_all(void) {
    stop_world();
    collect(0, true);
    resume_world();
}

/* In stress mode, collects at every nth call. */
void stress(void) {
    static _Atomic size_t safepoints;
    if (options.stress && !self->exhausted && ++safepoints % options.stress == 0) collect_all();
}

void dirty_cards(void *start, size_t size) {
    if (size) memset(CARD(start), 1, CARD((char *)start + size - 1) - CARD(start) + 1);
}

static bool is_large(size_t size) { return size > MIN(nursery_size / 2, 16 * MIB); }

/* Takes `size` bytes, of which the first `*dirty` are not zero, or gives NULL. */
static char *take(size_t size, bool large, bool forced, size_t *dirty) {
    char *memory = NULL;
    *dirty = size;
    pthread_mutex_lock(&lock);
    if (!large && used(&nursery) + size <= nursery_room) {
        memory = nursery.top;
        nursery.top += size;
    } else if (large && (forced || (used(&old) + size <= old_threshold &&
                                    size + nursery_room <= free_room(options.heap_limit)))) {
        memory = old.top;
        old.top += size;
        *dirty = MIN(size, (size_t)(old.clean - memory));
        old.clean = MAX(old.clean, old.top);
        note_old_object(memory, size);
    }
    pthread_mutex_unlock(&lock);
    return memory;
}

static Object *allocate_slowly(size_t size, Class *class) {
    stress();
    bool large = is_large(size);
    size_t dirty, taken = large || options.stress || size > BUFFER_SIZE / 4 ? size : BUFFER_SIZE;
    char *memory = take(taken, large, false, &dirty);
    if (!memory) {
        stop_world();
        /* Another thread may have collected while this one waited. */
        memory = take(taken, large, false, &dirty);
        if (!memory && collect(taken, false)) {
            large = large || taken > nursery_room;
            if (large) taken = size;
            memory = take(taken, large, true, &dirty);
        }
        resume_world();
    }
    if (!memory) {
        raise_out_of_memory();
        return NULL;
    }
    memset(memory, 0, dirty);
    if (taken > size) self->top = memory + size, self->end = memory + taken;
    /* Compiled code may leave out the barrier for a new object. */
    if (large && class->kind != PRIMITIVE_ARRAY) dirty_cards(memory, size);
    return (Object *)memory;
}

static Object *allocate(size_t size, Class *class) {
    Object *object = (Object *)self->top;
    if (size <= (size_t)(self->end - self->top))
        self->top += size;
    else if (!(object = allocate_slowly(size, class)))
        return NULL;
    object->class = LOW(class);
    return object;
}

Object *new_instance(Class *class) { return allocate(class->size, class); }

Array *new_array(Class *class, int32_t length) {
    if (length < 0 || length > LONGEST_ARRAY) {
        raise_fault(length < 0 ? NEGATIVE_SIZE : OUT_OF_MEMORY, length, 0, NULL, NULL);
        return NULL;
    }
    Array *array = (Array *)allocate(array_size(class, length), class);
    if (array) array->length = length;
    return array;
}

static Array *new_multiarray(Class *class, const int32_t *lengths, int32_t dimensions) {
    Array *array = new_array(class, *lengths);
    KEEP(array);
    for (int32_t i = 0; array && dimensions > 1 && i < *lengths; i++) {
        Array *row = new_multiarray(AT(class->element), lengths + 1, dimensions - 1);
        if (!row) return NULL;
        ELEMENTS(Array *, array)[i] = row;
        *CARD(&ELEMENTS(Array *, array)[i]) = 1;
    }
    return array;
}

FUNCTION(Object *, ld_new, Class *class) { return new_instance(class); }

FUNCTION(Array *, ld_new_array, Class *class, int32_t length) { return new_array(class, length); }

FUNCTION(Array *, ld_new_multiarray, Class *class, Array *array) {
    int32_t lengths[256], dimensions = array->length;
    memcpy(lengths, array->data, dimensions * sizeof *lengths);
    for (int32_t i = 0; i < dimensions; i++)
        if (lengths[i] < 0) return new_array(class, lengths[i]);
    return new_multiarray(class, lengths, dimensions);
}

FUNCTION(Array *, Java_VM_newArray, Class *element, int32_t length) {
    return new_array(ld_array_class(element), length);
}

FUNCTION(Object *, Java_VM_duplicate, Object *original) {
    KEEP(original);
    size_t size = size_of(original);
    Object *copy = allocate(size, CLASS_OF(original));
    if (copy) memcpy(copy + 1, original + 1, size - sizeof(Object));
    return copy;
}

/* System.arraycopy, when it cannot fail. Gives whether it copied. */
EXPORT int32_t Java_VM_copy(Array *source, int32_t from, Array *target, int32_t to, int32_t count) {
    if (!source || !target || (from | to | count) < 0) return false;
    Class *class = CLASS_OF(target);
    if (!is_array(class) || (CLASS_OF(source) != class && !is_subtype(CLASS_OF(source), class)))
        return false;
    if (count > source->length - from || count > target->length - to) return false;
    size_t size = class->size;
    memmove(target->data + to * size, source->data + from * size, count * size);
    if (class->kind == REFERENCE_ARRAY && (char *)target >= HEAP_BASE + SPACE_SPAN)
        dirty_cards(target->data + to * size, count * size);
    return true;
}

PROCEDURE(Java_VM_collect, void) { collect_all(); }

EXPORT int64_t Java_VM_heapLimit(void) { return options.heap_limit; }

EXPORT int64_t Java_VM_heapUsed(void) { return used(&old) + used(&nursery); }
