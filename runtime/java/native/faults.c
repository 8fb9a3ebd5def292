/* The exceptions that the runtime raises, and signals. The library's `VM.fault` words them. */
#include "runtime.h"

#include <math.h>
#include <semaphore.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <ucontext.h>
#include <unistd.h>

#define OVERFLOW_ROOM (128 * KIB)

/* The first OutOfMemoryError, for when there is no room for another. */
Object *spare_error;

void fatal(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("lowerdeck: fatal error: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    _exit(134);
}

void raise_fault(enum Fault fault, int32_t a, int32_t b, void *x, void *y) {
    self->pending = NULL;
    Object *made = (Object *)CALL_JAVA(program->fault, fault, a, b, (uintptr_t)x, (uintptr_t)y);
    if (!self->pending) self->pending = made;
}

void raise_out_of_memory(void) {
    if (self->exhausted) {
        if (!(self->pending = spare_error)) fatal("out of memory");
        return;
    }
    self->exhausted = true;
    raise_fault(OUT_OF_MEMORY, 0, 0, NULL, NULL);
    self->exhausted = false;
    if (!spare_error) spare_error = self->pending;
}

PROCEDURE(ld_stack_overflow, void) {
    if (self->overflowed) fatal("the stack overflowed while an overflow was being reported");
    char *limit = self->stack_limit;
    self->overflowed = true;
    self->stack_limit = MIN(limit, (char *)&limit) - OVERFLOW_ROOM;
    raise_fault(STACK_OVERFLOW, 0, 0, NULL, NULL);
    self->stack_limit = limit;
    self->overflowed = false;
}

PROCEDURE(ld_throw, Object *exception) {
    if (!(self->pending = exception)) raise_fault(NULL_POINTER, 0, 0, NULL, NULL);
    else if (self->poll) yield_point();
}

PROCEDURE(ld_throw_null, void) { raise_fault(NULL_POINTER, 0, 0, NULL, NULL); }
PROCEDURE(ld_throw_index, int32_t index, int32_t length) { raise_fault(INDEX, index, length, NULL, NULL); }
PROCEDURE(ld_throw_division, void) { raise_fault(DIVISION, 0, 0, NULL, NULL); }
PROCEDURE(ld_throw_cast, Object *object, Class *class) { raise_fault(CAST, 0, 0, object, class); }
PROCEDURE(ld_throw_store, Object *object) { raise_fault(STORE, 0, 0, object, NULL); }
PROCEDURE(ld_throw_linkage, int32_t kind, String *text) { raise_fault(LINKAGE, kind, 0, text, NULL); }
/* Stands in dispatch tables for a method without code. */
PROCEDURE(ld_no_method, Object *receiver) { raise_fault(NO_METHOD, 0, 0, receiver, NULL); }

EXPORT float ld_frem(float a, float b) { return fmodf(a, b); }
EXPORT double ld_drem(double a, double b) { return fmod(a, b); }

void ld_throw_null(void);
static struct sigaction previous_fault_action;

static void on_fault(int signal, siginfo_t *information, void *context) {
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    if (self && (uintptr_t)information->si_addr < 4096 && is_site(registers[REG_RIP] + 1)) {
        registers[REG_RSP] -= 8;
        *(greg_t *)registers[REG_RSP] = registers[REG_RIP] + 1;
        registers[REG_RIP] = (greg_t)ld_throw_null;
    } else {
        sigaction(signal, &previous_fault_action, NULL); /* and fault again */
    }
}

void catch_signals(void) {
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigaction(SIGSEGV, &action, &previous_fault_action);
}

static sem_t terminated;
static volatile sig_atomic_t termination, awaited;

static void on_termination(int signal) {
    if (!awaited || termination) _exit(128 + signal);
    termination = signal;
    sem_post(&terminated);
}

/* Makes Ctrl-C and the like end the process as they end `java`. */
void catch_termination(void) {
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    sem_init(&terminated, 0, 0);
    signal(SIGPIPE, SIG_IGN);
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++)
        if (signal(signals[i], on_termination) == SIG_IGN) signal(signals[i], SIG_IGN);
}

/* From now on a signal is left to the thread in `awaitTermination`, which runs shutdown hooks. */
EXPORT void Java_VM_deferTermination(void) { awaited = true; }

FUNCTION(int32_t, Java_VM_awaitTermination, void) {
    block();
    while (sem_wait(&terminated)) continue;
    unblock();
    return 128 + termination;
}
