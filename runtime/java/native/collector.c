/* A precise, moving collector of two generations, by Cheney's algorithm.
 *
 * A young collection moves the nursery's survivors to the old space, and finds references from
 * there through dirty cards. A full one copies everything to the spare space, and the two swap.
 * Either leaves the nursery empty, so every card is clean afterwards. A moved object's header is
 * its new address plus one. */
#include "heap.h"

#include <sys/mman.h>

enum { POISON = 0xdb };

/* Objects this close to HEAP_BASE are being moved, unless they are in the old space. */
static size_t span;
/* The weakest kind of reference that keeps its referent alive in this collection. */
static uint32_t weakest_followed;
bool holds_soft_referents;
Root *_Atomic global_roots;

static inline bool condemned(Object *object) {
    size_t offset = (char *)object - HEAP_BASE;
    return offset < span && (size_t)((char *)object - old.base) >= SPACE_SPAN;
}

static inline Object *forwarded(Object *object) {
    uintptr_t header = *(uintptr_t *)object;
    return header & 1 ? (Object *)(header - 1) : NULL;
}

static inline void evacuate(Object **slot) {
    Object *object = *slot;
    if (!condemned(object)) return;
    Object *copy = forwarded(object);
    if (!copy) {
        size_t size = size_of(object);
        copy = (Object *)old.top;
        old.top += size;
        if (size <= 64)
            for (size_t at = 0; at < size; at += 16) memcpy((char *)copy + at, (char *)object + at, 16);
        else
            memcpy(copy, object, size);
        *(uintptr_t *)object = (uintptr_t)copy + 1;
    }
    *slot = copy;
}

static void evacuate_root(Object **slot) {
    /* Poison would pass for a forwarding address. */
    if (options.stress && condemned(*slot) && (*slot)->class == POISON * 0x01010101u)
        fatal("a root refers to an object that has moved: a GC map is wrong");
    evacuate(slot);
}

/* The library's `Reference` and `ReferenceQueue` start with these fields. */
typedef struct Weak {
    Object header;
    Object *referent;
    struct Queue {
        Object header;
        struct Weak *first;
    } *queue;
    struct Weak *next;
} Weak;

/* The weak references that this collection has scanned, but for their referents. */
static Weak **weak;
static size_t weak_count, weak_room;

static void note_weak(Object *object) {
    if (!condemned(((Weak *)object)->referent)) return;
    if (weak_count == weak_room) {
        weak = realloc(weak, (weak_room = 2 * weak_room + 64) * sizeof *weak);
        if (!weak) fatal("no memory is left for weak references");
    }
    weak[weak_count++] = (Weak *)object;
}

/* Scans an object; of an array, only the elements in [low, high). Gives its size. */
static inline size_t scan(Object *object, char *low, char *high) {
    Class *class = CLASS_OF(object);
    if (class->kind == INSTANCE) {
        List *offsets = PART(class, references);
        bool is_weak = class->strength > weakest_followed;
        if (is_weak) note_weak(object);
        if (class->strength == SOFT && ((Weak *)object)->referent) holds_soft_referents = true;
        for (uint32_t i = is_weak; i < offsets->count; i++)
            evacuate((Object **)((char *)object + offsets->items[i]));
        return class->size;
    }
    Array *array = (Array *)object;
    size_t size = array_size(class, array->length);
    if (class->kind == REFERENCE_ARRAY) {
        char *end = MIN(high, (char *)object + size);
        for (char *at = MAX(low, array->data); at < end; at += 8) evacuate((Object **)at);
    }
    return size;
}

static void scan_dirty_cards(char *limit) {
    uint8_t *end = CARD(limit + CARD_SIZE - 1);
    for (uint8_t *card = CARD(old.start); card < end; card++) {
        card = memchr(card, 1, end - card);
        if (!card) break;
        *card = 0;
        char *low = CARD_START(card), *high = MIN(low + CARD_SIZE, limit);
        char *at = old.base + 8 * (size_t)card_objects[(low - old.base) >> CARD_SHIFT];
        while (at < high) at += scan((Object *)at, low, high);
    }
}

static Object *survivor(Object *object) { return condemned(object) ? forwarded(object) : object; }

static void sweep_weak_references(void) {
    bool enqueued = false;
    while (weak_count) {
        Weak *it = weak[--weak_count];
        if ((it->referent = survivor(it->referent)) || !it->queue) continue;
        it->next = it->queue->first;
        it->queue->first = it;
        it->queue = NULL;
        enqueued = true;
    }
    if (enqueued) Java_VM_announceEnqueued();
}

static void trace(char *unscanned, bool young_only) {
    for (Object **slot = AT(program->static_roots); LOW(slot) < program->static_roots_end; slot++)
        evacuate_root(slot);
    evacuate_root(&spare_error);
    for (Root *root = global_roots; root; root = root->next) evacuate_root(root->slot);
    visit_interned(evacuate_root, young_only);
    for (Thread *thread = threads; thread; thread = thread->next) {
        if (!thread->alive) continue;
        thread->top = thread->end = NULL;
        evacuate_root(&thread->object);
        evacuate_root(&thread->exception);
        evacuate_root(&thread->pending);
        for (Root *root = thread->roots; root; root = root->next) evacuate_root(root->slot);
        visit_stack(thread, evacuate_root);
    }
    while (unscanned < old.top) {
        size_t size = scan((Object *)unscanned, NULL, (char *)UINTPTR_MAX);
        note_old_object(unscanned, size);
        unscanned += size;
    }
    old.clean = MAX(old.clean, old.top + 8); /* small objects are copied 16 bytes at a time */
    sweep_weak_references();
    sweep_monitors(survivor);
}

static void empty(Space *space) {
    if (options.stress) {
        memset(space->start, POISON, used(space));
        size_t next = ALIGN(space->top - space->base, CARD_SIZE);
        space->start = space->base + (next < STRESS_WINDOW ? next : 0);
    }
    space->top = space->start;
}

void collect_young(void) {
    char *promoted = old.top;
    span = SPACE_SPAN;
    weakest_followed = SOFT;
    scan_dirty_cards(promoted);
    trace(promoted, true);
    empty(&nursery);
}

void collect_old(bool clear_soft) {
    Space from = old;
    old = spare;
    span = 3 * SPACE_SPAN;
    weakest_followed = clear_soft ? STRONG : SOFT;
    holds_soft_referents = false;
    trace(old.top, false);
    memset(CARD(from.start), 0, used(&from) / CARD_SIZE + 1);
    empty(&nursery);
    empty(&from);
    /* Small spaces are cheaper to keep than to fault in again. */
    size_t touched = from.clean - from.base;
    if (!options.stress && touched > MIN(256 * MIB, options.heap_limit / 4)) {
        madvise(from.base, ALIGN(touched, 4096), MADV_DONTNEED);
        from.clean = from.base;
    }
    spare = from;
}
