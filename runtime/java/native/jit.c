/* What the JIT needs besides an executable's runtime: a way from a stub to the compiler, a queue
 * of hot methods, and calls from Python.
 *
 * The compiler runs while its thread is blocked, so waiting for Python's lock or for the
 * compilers' never holds up a collection. */
#include "runtime.h"

#include <errno.h>
#include <sys/mman.h>

/* A method that has not been compiled. Its stub passes this in r11. */
typedef struct {
    uint32_t id;
    List references; /* its arguments: a register's number, or 16 + a stack slot's */
} Pending;

/* Gives the method's code, or 0 if the compiler itself failed. */
static Low (*compile)(uint32_t id);

EXPORT void ld_set_compiler(Low (*given)(uint32_t)) { compile = given; }

ENTRY(enter_detour, uintptr_t, ld_compile, void) {
    Anchor *anchor = self->anchor;
    Pending *method = AT((Low)anchor->registers[11]);
    List *references = &method->references;
    Root roots[256], *outer = self->roots;
    for (uint32_t i = 0; i < references->count; i++) {
        uint32_t at = references->items[i];
        uint64_t *slot = at < 16 ? &anchor->registers[at] : (uint64_t *)(anchor + 1) + at - 16;
        roots[i] = (Root){(Object **)slot, self->roots};
        self->roots = &roots[i];
    }
    stress();
    block();
    Low code = compile(method->id);
    unblock();
    self->roots = outer;
    if (!code) fatal("the compiler failed");
    return code;
}

static const void *(*oracle)(const char *question, size_t size);

EXPORT void ld_set_oracle(const void *(*given)(const char *, size_t)) { oracle = given; }

static void (*halter)(int32_t status);

EXPORT void ld_set_halter(void (*given)(int32_t)) { halter = given; }

void before_halting(int32_t status) {
    block();
    halter(status);
}

bool is_left_out(const char *resource) { return false; }

const void *answer(const char *question, size_t size) {
    block();
    const void *found = oracle(question, size);
    unblock();
    return found;
}

/* For the compiler, on the blocked thread that called it: runs a static method that takes a
 * loader's number and a name. Python's frames may have passed the stack's limit, so the outermost
 * such call borrows from the reserve below it. */
EXPORT void ld_ask_loader(Low code, int32_t loader, const char *name) {
    static _Thread_local size_t depth;
    size_t borrowed = depth++ ? 0 : 256 * KIB;
    unblock();
    self->stack_limit -= borrowed;
    CALL_JAVA(code, loader, (uintptr_t)name);
    self->pending = NULL;
    self->stack_limit += borrowed;
    block();
    depth--;
}

typedef struct Request {
    uint32_t id;
    struct Request *next;
} Request;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t requested = PTHREAD_COND_INITIALIZER;
static Request *first, **last = &first;
static void (*optimize_now)(uint32_t id);

/* Makes hot methods wait for `given`, in place of the queue. */
EXPORT void ld_set_batch_optimizer(void (*given)(uint32_t)) { optimize_now = given; }

EXPORT void ld_request(uint32_t id) {
    Request *request = malloc(sizeof *request);
    *request = (Request){id, NULL};
    pthread_mutex_lock(&lock);
    *last = request;
    last = &request->next;
    pthread_cond_signal(&requested);
    pthread_mutex_unlock(&lock);
}

typedef struct {
    int64_t left, granted;
} Alarm;

/* JET's code calls this when an alarm runs out, which it then does ever more rarely. */
PROCEDURE(ld_hot, uint32_t id) {
    Alarm *alarm = AT(id);
    int64_t more = alarm->granted / 2 + 1;
    alarm->left += more;
    alarm->granted += more;
    if (optimize_now) {
        block();
        optimize_now(id);
        unblock();
    } else
        ld_request(id);
}

/* The address of the next alarm that has run out. If there is none: waits, or gives -1. */
EXPORT int32_t ld_next_hot(int32_t wait) {
    pthread_mutex_lock(&lock);
    while (wait && !first) pthread_cond_wait(&requested, &lock);
    Request *request = first;
    if (request && !(first = request->next)) last = &first;
    pthread_mutex_unlock(&lock);
    int32_t id = request ? (int32_t)request->id : -1;
    free(request);
    return id;
}

/* A file in memory, or a negated errno. Some builds of Python have no `os.memfd_create`. */
EXPORT int ld_code_file(void) {
    int file = memfd_create("lowerdeck-code", MFD_CLOEXEC);
    return file < 0 ? -errno : file;
}

typedef struct {
    uint32_t offset, is_relative : 1, symbol : 31;
} Hole;

/* Adds their symbols' addresses to the holes in a piece that will lie at `start`. */
EXPORT void ld_fill(char *data, Low start, const Hole *holes, size_t count, const Low *addresses) {
    for (const Hole *hole = holes; hole < holes + count; hole++) {
        uint32_t word;
        memcpy(&word, data + hole->offset, sizeof word);
        word += addresses[hole->symbol] - (hole->is_relative ? start : 0);
        memcpy(data + hole->offset, &word, sizeof word);
    }
}

/* Other threads may be running the bytes, which lie within one aligned word. */
EXPORT void ld_patch(char *address, const char *bytes, size_t count) {
    _Atomic uint64_t *word = (void *)((uintptr_t)address & ~7ul);
    uint64_t value = *word;
    memcpy((char *)&value + (address - (char *)word), bytes, count);
    *word = value;
}

/* A call from Python. Strings travel as UTF-16, which the caller of `ld_invoke` frees. */
typedef struct {
    uint16_t *characters;
    int64_t length;
    uint64_t *slot; /* where in `call` the String belongs */
} Text;

typedef struct {
    Call call;
    Class *class;
    uint64_t code, describe, returns_string, text_count;
    Text *texts, result;
    uint64_t threw;
} Invocation;

static void invoke(void *argument) {
    Invocation *it = argument;
    Root roots[256];
    for (size_t i = 0; i < it->text_count && !self->pending; i++) {
        Text *text = &it->texts[i];
        *text->slot = (uintptr_t)new_string(text->characters, text->length);
        roots[i] = (Root){(Object **)text->slot, self->roots};
        self->roots = &roots[i];
    }
    if (!self->pending) initialize(it->class);
    self->roots = NULL;
    if (!self->pending) call_java(self, it->code, &it->call);
    String *result = it->returns_string ? (String *)it->call.integers[0] : NULL;
    if ((it->threw = self->pending != NULL)) {
        Object *exception = self->pending;
        self->pending = NULL;
        result = (String *)CALL_JAVA(it->describe, (uintptr_t)exception);
    }
    if (result && !self->pending) {
        size_t size = 2 * (size_t)(it->result.length = result->value->length);
        it->result.characters = memcpy(malloc(size + 1), result->value->data, size);
    }
}

EXPORT void ld_invoke(Invocation *invocation) { run_on_new_thread(invoke, invocation); }

EXPORT void ld_free(void *memory) { free(memory); }
