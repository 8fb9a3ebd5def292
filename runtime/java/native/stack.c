/* Walking Java's frames: for roots, for handlers and for stack traces.
 *
 * A stack is runs of Java frames with C between them. Each run starts at an Anchor and ends at a
 * frame of `call_java`. The tables are those of ../tables.py. */
#include "runtime.h"

typedef struct {
    Low return_address;
    uint32_t frames, handlers, references;
} Site;

typedef struct {
    Low start, end;
    uint32_t frame_size, masks, site_count;
    Site sites[];
} Table;

typedef struct {
    Table *table;
    Site *site;
    uintptr_t pc;
    char *sp;
} Frame;

#define LIST(table, index) ((List *)((uint32_t *)(table) + (index)))

enum { MOST_TABLES = 1 << 22, CACHE_SIZE = 1 << 12, DEEPEST_TRACE = 1024 };

/* In the order of their code. The JIT only appends, so readers need no lock. */
static Low *tables;
static _Atomic size_t table_count;
static pthread_once_t sorted = PTHREAD_ONCE_INIT;
/* Recent answers: a table in the upper half and its site in the lower. */
static _Atomic uint64_t cache[CACHE_SIZE];

void ld_register_code(Low table) {
    if (!tables) tables = reserve(NULL, MOST_TABLES * sizeof *tables);
    if (table_count == MOST_TABLES) fatal("too many methods");
    tables[table_count] = table;
    table_count++;
}

void adopt_code(Low *given, size_t count) {
    tables = memcpy(malloc(count * sizeof *given), given, count * sizeof *given);
    table_count = count;
}

static int by_start(const void *a, const void *b) {
    return (int)((Table *)AT(*(Low *)a))->start - (int)((Table *)AT(*(Low *)b))->start;
}

static void sort_tables(void) {
    for (size_t i = 1, count = table_count; i < count; i++)
        if (by_start(&tables[i - 1], &tables[i]) > 0) {
            qsort(tables, count, sizeof *tables, by_start);
            return;
        }
}

static uint64_t search(uintptr_t pc) {
    pthread_once(&sorted, sort_tables);
    size_t low = 0, high = table_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (((Table *)AT(tables[middle]))->start < pc) low = middle + 1;
        else high = middle;
    }
    if (!low) return 0;
    Table *table = AT(tables[low - 1]);
    for (low = 0, high = table->site_count; low < high;) {
        size_t middle = (low + high) / 2;
        Site *site = &table->sites[middle];
        if (site->return_address == pc) return (uint64_t)LOW(table) << 32 | LOW(site);
        if (site->return_address < pc) low = middle + 1;
        else high = middle;
    }
    return 0;
}

bool is_site(uintptr_t return_address) { return search(return_address); }

/* Fills in the frame's table and site. False at the end of a run. */
static inline bool locate(Frame *frame) {
    if (frame->pc == (uintptr_t)call_java_return) return false;
    _Atomic uint64_t *entry = &cache[frame->pc % CACHE_SIZE];
    uint64_t found = *entry;
    if (!found || ((Site *)AT((Low)found))->return_address != frame->pc) {
        if (!(found = search(frame->pc))) fatal("the call before %#lx has no site", frame->pc);
        atomic_store_explicit(entry, found, memory_order_relaxed);
    }
    frame->table = AT(found >> 32);
    frame->site = AT((Low)found);
    return true;
}

static inline Frame first_frame(Anchor *anchor) {
    return (Frame){.pc = anchor->return_address, .sp = (char *)(anchor + 1)};
}

static inline void to_caller(Frame *frame) {
    frame->sp += frame->table->frame_size + 8;
    frame->pc = ((uintptr_t *)frame->sp)[-1];
}

static void visit_masks(Frame *frame, Visitor *visit) {
    List *masks = LIST(frame->table, frame->table->masks);
    for (uint32_t *mask = masks->items; mask < masks->items + 3 * masks->count; mask += 3) {
        uint8_t *bits = (uint8_t *)frame->sp + mask[0];
        for (uint32_t i = 0; i < mask[2]; i++)
            if (bits[i / 8] >> i % 8 & 1) visit((Object **)(frame->sp + mask[1]) + i);
    }
}

void visit_stack(Thread *thread, Visitor *visit) {
    for (Anchor *anchor = thread->anchor; anchor; anchor = anchor->previous)
        for (Frame frame = first_frame(anchor); locate(&frame); to_caller(&frame)) {
            List *references = LIST(frame.table, frame.site->references);
            for (uint32_t i = 0; i < references->count; i++) {
                int32_t location = references->items[i];
                if (location & 1 && frame.sp != (char *)(anchor + 1))
                    fatal("the call before %#lx keeps a reference in a register", frame.pc);
                visit(location & 1 ? (Object **)&anchor->registers[location / 2]
                                   : (Object **)(frame.sp + location));
            }
            visit_masks(&frame, visit);
        }
}

typedef struct {
    uintptr_t pc;
    char *sp;
} Continuation;

/* Where the pending exception goes: to a handler, or, still pending, back to `call_java`. */
Continuation unwind(Anchor *anchor) {
    Frame frame = first_frame(anchor);
    for (; locate(&frame); to_caller(&frame)) {
        List *handlers = LIST(frame.table, frame.site->handlers);
        for (uint32_t *it = handlers->items; it < handlers->items + 2 * handlers->count; it += 2)
            if (!it[0] || is_subtype(CLASS_OF(self->pending), AT(it[0]))) {
                self->exception = self->pending;
                self->pending = NULL;
                return (Continuation){it[1], frame.sp};
            }
    }
    return (Continuation){frame.pc, frame.sp};
}

/* For each frame, its table in the upper half of a long and its list of positions in the lower. */
FUNCTION(Array *, Java_VM_backtrace, void) {
    static Class *longs;
    uint64_t found[DEEPEST_TRACE + 16]; /* the library drops the exception's own frames */
    size_t count = 0, most = sizeof found / sizeof *found;
    for (Anchor *anchor = self->anchor; anchor; anchor = anchor->previous)
        for (Frame frame = first_frame(anchor); count < most && locate(&frame); to_caller(&frame))
            found[count++] = (uint64_t)LOW(frame.table) << 32 | frame.site->frames;
    if (!longs) longs = ld_array_class(ld_primitive_class('J'));
    Array *trace = new_array(longs, count);
    if (trace) memcpy(trace->data, found, count * sizeof *found);
    return trace;
}

/* `names` is a frame's class, and after that its method. */
static bool only_passes_calls_on(const char *names) {
    static const char *const prefixes[] = {"java/lang/invoke/", "java/lang/MethodSlot",
                                           "java/lang/reflect/Method", "jdk/internal/reflect/SlotCaller"};
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        if (!strncmp(names, prefixes[i], strlen(prefixes[i]))) return true;
    return false;
}

/* The class of the first frame that is not reflection's, after so many frames; or null. */
FUNCTION(const char *, Java_Classes_callerName, int32_t skipped) {
    for (Anchor *anchor = self->anchor; anchor; anchor = anchor->previous)
        for (Frame frame = first_frame(anchor); locate(&frame); to_caller(&frame)) {
            List *inlined = LIST(frame.table, frame.site->frames);
            for (uint32_t i = 0; i < inlined->count; i++) {
                const char *names = (char *)LIST(frame.table, inlined->items[3 * i]);
                if (skipped-- <= 0 && !only_passes_calls_on(names)) return names;
            }
        }
    return NULL;
}
