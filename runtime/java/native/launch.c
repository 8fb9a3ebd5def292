/* Starting the runtime and a program's `main`. */
#include "runtime.h"

Program *program;
Options options;

/* A number of bytes as `-Xmx` takes it, or 0 if the variable is not set. */
static size_t size_from(const char *variable) {
    const char *text = getenv(variable), *units = "kmg";
    if (!text || !*text) return 0;
    char *end;
    size_t size = strtoull(text, &end, 10);
    const char *unit = *end ? strchr(units, *end | 0x20) : NULL;
    if (*text < '0' || *text > '9' || (*end && (!unit || end[1])))
        fatal("%s must be a number, with k, m or g if you like, and not '%s'", variable, text);
    return unit ? size << 10 * (unit - units + 1) : size;
}

/* Options that are not given come from the environment. */
void ld_start(Program *given_program, Options *given) {
    program = given_program;
    options.heap_limit = given->heap_limit ?: size_from("LOWERDECK_HEAP");
    options.stack_size = given->stack_size ?: size_from("LOWERDECK_STACK");
    options.stress = given->stress ?: size_from("LOWERDECK_GC_STRESS");
    start_heap();
    catch_signals();
}

static struct {
    Class *class;
    Low code;
    const char *words;
    int32_t count, properties, status;
} launch;

static void run_main(void *unused) {
    int32_t status = CALL_JAVA(program->main, (uintptr_t)launch.words, launch.count, launch.properties);
    launch.status = self->pending ? 1 : status;
}

PROCEDURE(Java_VM_callMain, Array *arguments) {
    KEEP(arguments);
    initialize(launch.class);
    if (!self->pending) CALL_JAVA(launch.code, (uintptr_t)arguments);
}

/* `words` holds `count` C strings end to end: first the properties, as `key=value`, and then the
 * arguments. Gives the exit status, once every thread that is no daemon has ended. */
int ld_run_main(Class *class, Low code, const char *words, int32_t count, int32_t properties) {
    launch = (__typeof__(launch)){class, code, words, count, properties, 0};
    catch_termination();
    run_on_new_thread(run_main, NULL);
    return launch.status;
}
