/* Monitors and identity hashes, which share an object's lock word.
 *
 *     hash:30                 00    free; a hash of 0 means none yet
 *     thread:20  depth-1:10   01    thin: held, without a hash and without contention
 *     index:30                10    inflated: a Monitor has it all, until the object dies
 *
 * Any thread may inflate a thin lock, so its owner too changes the word only by compare-and-swap. */
#include "runtime.h"

enum { FREE, THIN, INFLATED, TAG = 3, ONE_DEEPER = 4, DEPTH = 0xffc, OWNER_SHIFT = 12 };
enum { UNLOCKED, LOCKED, CONTENDED };
enum { MOST_MONITORS = 1 << 26, SPINS = 64 };

typedef struct {
    _Atomic uint32_t mutex, owner, hash;
    uint32_t depth;
    Thread *waiters; /* guarded by the monitor itself */
    Thread *woken;   /* notified, but left asleep until the monitor is free */
    Object *object;  /* weak; NULL if this monitor is unused */
    uint32_t next_unused;
} Monitor;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Monitor *monitors;
static uint32_t monitor_count = 1, first_unused;

uint32_t thin_lock_of(Thread *thread) { return thread->id << OWNER_SHIFT | THIN; }

NO_VECTORS static bool swap(_Atomic uint32_t *word, uint32_t from, uint32_t to) {
    return atomic_compare_exchange_strong(word, &from, to);
}

NO_VECTORS static bool thin_and_mine(uint32_t word) { return (word & ~DEPTH) == self->thin_lock; }

static Monitor *inflate(Object *object) {
    uint32_t word = object->lock;
    if ((word & TAG) == INFLATED) return &monitors[word >> 2];
    pthread_mutex_lock(&lock);
    if (!monitors) monitors = reserve(NULL, MOST_MONITORS * sizeof *monitors);
    while (((word = object->lock) & TAG) != INFLATED) {
        uint32_t index = first_unused ?: monitor_count;
        if (index == MOST_MONITORS) fatal("too many monitors");
        Monitor *monitor = &monitors[index];
        bool held = (word & TAG) == THIN;
        monitor->mutex = held ? LOCKED : UNLOCKED;
        monitor->owner = held ? word >> OWNER_SHIFT : 0;
        monitor->depth = held ? (word & DEPTH) / ONE_DEEPER + 1 : 0;
        monitor->hash = held ? 0 : word >> 2;
        if (!swap(&object->lock, word, index << 2 | INFLATED)) continue;
        monitor->object = object;
        if (first_unused) first_unused = monitor->next_unused;
        else monitor_count++;
    }
    pthread_mutex_unlock(&lock);
    return &monitors[word >> 2];
}

void sweep_monitors(Object *(*survivor)(Object *)) {
    for (uint32_t index = 1; index < monitor_count; index++) {
        Monitor *monitor = &monitors[index];
        if (monitor->object && !(monitor->object = survivor(monitor->object))) {
            monitor->next_unused = first_unused;
            first_unused = index;
        }
    }
}

static void acquire(Monitor *monitor, uint32_t depth) {
    for (int spin = 0; monitor->mutex || !swap(&monitor->mutex, UNLOCKED, LOCKED); spin++) {
        __builtin_ia32_pause();
        if (spin < SPINS) continue;
        block();
        self->entering = true;
        while (atomic_exchange(&monitor->mutex, CONTENDED)) futex_wait(&monitor->mutex, CONTENDED, 0);
        self->entering = false;
        unblock();
        break;
    }
    atomic_store_explicit(&monitor->owner, self->id, memory_order_relaxed);
    monitor->depth = depth;
}

static void release(Monitor *monitor) {
    Thread *woken = monitor->woken;
    monitor->woken = NULL;
    atomic_store_explicit(&monitor->owner, 0, memory_order_relaxed);
    if (atomic_exchange(&monitor->mutex, UNLOCKED) == CONTENDED) futex_wake(&monitor->mutex);
    if (woken) futex_wake(&woken->signals);
}

/* The object's monitor if this thread holds it; otherwise NULL, with an exception pending. */
static Monitor *owned(Object *object) {
    Monitor *monitor = inflate(object);
    if (monitor->owner == self->id) return monitor;
    raise_fault(NOT_OWNER, 0, 0, NULL, NULL);
    return NULL;
}

/* These two give whether they have done it, which they do unless a thread must sleep or wake. */
NO_VECTORS bool enter_quickly(Object *object) {
    uint32_t word = object->lock;
    if (thin_and_mine(word))
        return (word & DEPTH) != DEPTH && swap(&object->lock, word, word + ONE_DEEPER);
    if ((word & TAG) != INFLATED) return false;
    Monitor *monitor = &monitors[word >> 2];
    if (monitor->owner == self->id) return monitor->depth++, true;
    if (monitor->mutex || !swap(&monitor->mutex, UNLOCKED, LOCKED)) return false;
    atomic_store_explicit(&monitor->owner, self->id, memory_order_relaxed);
    return monitor->depth = 1, true;
}

NO_VECTORS bool exit_quickly(Object *object) {
    uint32_t word = object->lock;
    if (thin_and_mine(word))
        return swap(&object->lock, word, word & DEPTH ? word - ONE_DEEPER : FREE);
    if ((word & TAG) != INFLATED) return false;
    Monitor *monitor = &monitors[word >> 2];
    if (monitor->owner != self->id || monitor->woken) return false;
    if (monitor->depth > 1) return monitor->depth--, true;
    atomic_store_explicit(&monitor->owner, 0, memory_order_relaxed);
    if (swap(&monitor->mutex, LOCKED, UNLOCKED)) return true;
    atomic_store_explicit(&monitor->owner, self->id, memory_order_relaxed);
    return false;
}

PROCEDURE(ld_monitor_enter_slow, Object *object) {
    KEEP(object);
    Monitor *monitor = inflate(object);
    if (monitor->owner == self->id) monitor->depth++;
    else acquire(monitor, 1);
}

PROCEDURE(ld_monitor_exit_slow, Object *object) {
    Monitor *monitor = owned(object);
    if (monitor && --monitor->depth == 0) release(monitor);
}

EXPORT int32_t Java_VM_isEntering(Thread *thread) { return thread->entering; }

EXPORT int32_t Java_VM_holdsLock(Object *object) {
    uint32_t word = object->lock;
    return (word & TAG) == INFLATED ? monitors[word >> 2].owner == self->id : thin_and_mine(word);
}

PROCEDURE(Java_VM_checkOwner, Object *object) {
    if (!Java_VM_holdsLock(object)) raise_fault(NOT_OWNER, 0, 0, NULL, NULL);
}

/* Gives whether it was a notification that ended the wait. */
FUNCTION(int32_t, Java_VM_waitOn, Object *object, int64_t nanoseconds) {
    KEEP(object);
    Monitor *monitor = owned(object);
    if (!monitor) return false;
    Thread **link = &monitor->waiters;
    while (*link) link = &(*link)->next_waiter;
    *link = self;
    self->next_waiter = NULL;
    self->signals &= ~NOTIFIED;
    uint32_t depth = monitor->depth;
    release(monitor);
    await_signal(NOTIFIED | INTERRUPTED, nanoseconds);
    acquire(monitor, depth);
    if (self->signals & NOTIFIED) return true;
    for (link = &monitor->waiters; *link != self;) link = &(*link)->next_waiter;
    *link = self->next_waiter;
    return false;
}

PROCEDURE(Java_VM_notifyOn, Object *object, int32_t all) {
    if (thin_and_mine(object->lock)) return; /* waiting inflates */
    Monitor *monitor = owned(object);
    for (Thread *waiter; monitor && (waiter = monitor->waiters);) {
        monitor->waiters = waiter->next_waiter;
        waiter->signals |= NOTIFIED;
        if (monitor->woken) futex_wake(&waiter->signals);
        else monitor->woken = waiter;
        if (!all) break;
    }
}

static uint32_t new_hash(void) {
    uint32_t x = self->hash_seed;
    do {
        x ^= x << 13;
        x ^= x >> 17;
        x ^= x << 5;
    } while (!(x >> 2));
    return (self->hash_seed = x) >> 2;
}

EXPORT int32_t Java_VM_identityHash(Object *object) {
    if (!object->lock) swap(&object->lock, FREE, new_hash() << 2);
    uint32_t word = object->lock;
    if (word && (word & TAG) == FREE) return word >> 2;
    Monitor *monitor = inflate(object);
    if (!monitor->hash) swap(&monitor->hash, 0, new_hash());
    return monitor->hash;
}
