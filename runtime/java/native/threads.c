/* Threads, how they stop for the collector, and the signals on which they sleep. */
#include "runtime.h"

#include <linux/futex.h>
#include <sched.h>
#include <signal.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define DEFAULT_STACK (2 * MIB)
/* Below Java's limit: room for the runtime, a StackOverflowError's constructor and the JIT. */
#define STACK_RESERVE (1 * MIB)
#define SIGNAL_STACK (64 * KIB)
#define BILLION 1000000000

_Thread_local Thread *self __attribute__((tls_model("initial-exec")));
Thread *threads;
bool multithreaded;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t all_stopped = PTHREAD_COND_INITIALIZER, resumed = PTHREAD_COND_INITIALIZER;
static int running;
static bool stopping, frozen;

static void block_locked(void) {
    if (--running == 0 && stopping) pthread_cond_signal(&all_stopped);
}

/* Between `block` and `unblock` a thread must not touch the heap. One that is not Java's counts
 * as blocked, and may use the pair the other way round. */
void block(void) {
    pthread_mutex_lock(&lock);
    block_locked();
    pthread_mutex_unlock(&lock);
}

static void unblock_unless(const bool *barred) {
    pthread_mutex_lock(&lock);
    while (stopping || *barred) pthread_cond_wait(&resumed, &lock);
    running++;
    pthread_mutex_unlock(&lock);
}

void unblock(void) { unblock_unless(&frozen); }
void unblock_for_compiler(void) { unblock_unless(&stopping); }

static void set_polls(bool poll) {
    for (Thread *thread = threads; thread; thread = thread->next) thread->poll = poll;
}

/* Each thread stops for good at its next safepoint. Only the JIT's compilers go on. */
EXPORT void ld_freeze(void) {
    pthread_mutex_lock(&lock);
    frozen = true;
    set_polls(true);
    pthread_mutex_unlock(&lock);
}

void stop_world(void) {
    pthread_mutex_lock(&lock);
    block_locked();
    while (stopping) pthread_cond_wait(&resumed, &lock);
    stopping = true;
    set_polls(true);
    while (running) pthread_cond_wait(&all_stopped, &lock);
    pthread_mutex_unlock(&lock);
}

void resume_world(void) {
    pthread_mutex_lock(&lock);
    stopping = false;
    set_polls(options.stress || frozen);
    running++;
    pthread_cond_broadcast(&resumed);
    pthread_mutex_unlock(&lock);
}

void yield_point(void) {
    block();
    unblock();
    stress();
}

PROCEDURE(ld_yield, void) { yield_point(); }

/* The caller is running, so no collection is looking at the list. */
static Thread *new_thread(void (*body)(void *), void *argument, size_t stack_size) {
    static uint32_t last_id;
    pthread_mutex_lock(&lock);
    Thread *thread = threads;
    while (thread && thread->alive) thread = thread->next;
    if (!thread) {
        thread = calloc(1, sizeof *thread);
        thread->id = ++last_id;
        thread->hash_seed = thread->id * 0x9e3779b9u;
        thread->next = threads;
        threads = thread;
        multithreaded = last_id > 1;
    }
    thread->alive = true;
    thread->poll = stopping || options.stress;
    pthread_mutex_unlock(&lock);
    thread->thin_lock = thin_lock_of(thread);
    thread->top = thread->end = NULL;
    thread->object = thread->exception = thread->pending = NULL;
    thread->signals = 0;
    thread->body = body;
    thread->argument = argument;
    thread->stack_size = MAX(stack_size ?: options.stack_size ?: DEFAULT_STACK, 128 * KIB);
    return thread;
}

static void retire(Thread *thread) {
    pthread_mutex_lock(&lock);
    thread->alive = false;
    pthread_mutex_unlock(&lock);
}

static void *run(void *thread) {
    char signal_stack[SIGNAL_STACK];
    self = thread;
    self->stack_limit = signal_stack - self->stack_size;
    sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, NULL);
    unblock();
    self->body(self->argument);
    retire(self);
    block();
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
    return NULL;
}

static bool spawn(Thread *thread, pthread_t *handle) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    size_t size = ALIGN(thread->stack_size + STACK_RESERVE + SIGNAL_STACK, 4096);
    pthread_attr_setstacksize(&attributes, size);
    bool started = !pthread_create(handle, &attributes, run, thread);
    pthread_attr_destroy(&attributes);
    if (!started) retire(thread);
    return started;
}

/* From a thread that is not Java's: runs `body` on one that is, and waits for it. */
void run_on_new_thread(void (*body)(void *), void *argument) {
    pthread_t handle;
    unblock();
    if (!spawn(new_thread(body, argument, 0), &handle)) fatal("cannot start a thread");
    block();
    pthread_join(handle, NULL);
}

static void run_java_thread(void *unused) { CALL_JAVA(program->run_thread, (uintptr_t)self->object); }

PROCEDURE(Java_VM_startThread, Object *object, int64_t stack_size) {
    pthread_t handle;
    Thread *thread = new_thread(run_java_thread, NULL, MAX(stack_size, 0));
    thread->object = object;
    if (spawn(thread, &handle)) pthread_detach(handle);
    else raise_fault(NO_THREAD, 0, 0, NULL, NULL);
}

EXPORT Object *Java_VM_currentThread(void) { return self->object; }

EXPORT Thread *Java_VM_attach(Object *object) {
    self->object = object;
    return self;
}

PROCEDURE(Java_VM_yieldThread, void) {
    block();
    sched_yield();
    unblock();
}

int64_t monotonic_time(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * BILLION + now.tv_nsec;
}

/* Waits for ever if `nanoseconds` is 0, and may return early. */
void futex_wait(_Atomic uint32_t *word, uint32_t expected, int64_t nanoseconds) {
    struct timespec timeout = {nanoseconds / BILLION, nanoseconds % BILLION};
    syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, expected, nanoseconds ? &timeout : NULL);
}

void futex_wake(_Atomic uint32_t *word) { syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, 1); }

void send_signal(Thread *thread, uint32_t signal) {
    thread->signals |= signal;
    futex_wake(&thread->signals);
}

/* Sleeps, blocked, until one of `signals` is set or the time is up; 0 means no limit. */
void await_signal(uint32_t signals, int64_t nanoseconds) {
    int64_t start = monotonic_time(), left = nanoseconds;
    block();
    for (uint32_t seen; !((seen = self->signals) & signals);) {
        futex_wait(&self->signals, seen, left);
        if (nanoseconds && (left = nanoseconds - (monotonic_time() - start)) <= 0) break;
    }
    unblock();
}

EXPORT void Java_VM_signal(Thread *thread, int32_t signal) { send_signal(thread, signal); }

/* Only a thread that waits for a reference clears this signal, so the others are not woken again. */
void Java_VM_announceEnqueued(void) {
    for (Thread *thread = threads; thread; thread = thread->next)
        if (!(thread->signals & ENQUEUED)) send_signal(thread, ENQUEUED);
}

EXPORT int32_t Java_VM_cpuClock(void) {
    clockid_t clock;
    pthread_getcpuclockid(pthread_self(), &clock);
    return clock;
}

EXPORT void Java_VM_clearSignal(int32_t signal) { self->signals &= ~signal; }

PROCEDURE(Java_VM_awaitSignal, int32_t signals, int64_t nanoseconds) {
    await_signal(signals, nanoseconds);
}
