/* The heap's spaces, which the allocator fills and the collector empties.
 *
 * They lie at a fixed address, chosen so that `address >> CARD_SHIFT` is itself the address of a
 * card in otherwise unused memory. */
#pragma once
#include "runtime.h"

#define HEAP_BASE ((char *)((uintptr_t)1 << 44))
#define SPACE_SPAN ((size_t)1 << 36)
#define CARD_SIZE ((size_t)1 << CARD_SHIFT)
#define CARD(address) ((uint8_t *)((uintptr_t)(address) >> CARD_SHIFT))
#define CARD_START(card) ((char *)((uintptr_t)(card) << CARD_SHIFT))

typedef struct {
    char *base;  /* of the mapping */
    char *start; /* of the objects: the same, but in stress mode */
    char *top;
    char *clean; /* memory from here on is zero */
} Space;

extern Space nursery, old, spare;
/* For each card of `old`, where the object that covers its first byte starts, in words. */
extern uint32_t *card_objects;

static inline size_t used(Space *space) { return space->top - space->start; }
static inline bool in_heap(void *pointer) {
    return (size_t)((char *)pointer - HEAP_BASE) < 3 * SPACE_SPAN;
}

static inline void note_old_object(char *object, size_t size) {
    size_t offset = object - old.base;
    for (size_t at = ALIGN(offset, CARD_SIZE); at < offset + size; at += CARD_SIZE)
        card_objects[at >> CARD_SHIFT] = offset / 8;
}

/* heap.c */
bool collect(size_t wanted, bool everything);

/* collector.c; the world is stopped. Both leave the nursery empty. */
void collect_young(void);
void collect_old(bool clear_soft);
/* After `collect_old`: whether it met a soft reference that was not yet cleared. */
extern bool holds_soft_referents;

/* In stress mode a space's start creeps through this much, so that addresses are not reused. */
#define STRESS_WINDOW (4 * MIB)
