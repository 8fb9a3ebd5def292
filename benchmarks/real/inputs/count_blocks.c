/* A plugin for qemu-user 7.2 that counts how often each block of instructions runs.
 * At the end it writes "ADDRESS INSTRUCTIONS RUNS" for each to standard error. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

typedef uint64_t u64;
struct block;

void qemu_plugin_register_vcpu_tb_trans_cb(u64 id, void (*)(u64, struct block *));
void qemu_plugin_register_vcpu_tb_exec_inline(struct block *, int op, void *counter, u64 amount);
void qemu_plugin_register_atexit_cb(u64 id, void (*)(u64, void *), void *);
size_t qemu_plugin_tb_n_insns(const struct block *);
u64 qemu_plugin_tb_vaddr(const struct block *);

enum { INLINE_ADD = 0 };

int qemu_plugin_version = 1;
static struct count { u64 address, length, runs; struct count *next; } *counts;

static void on_translate(u64 id, struct block *block) {
  struct count *count = malloc(sizeof *count);
  *count = (struct count){qemu_plugin_tb_vaddr(block), qemu_plugin_tb_n_insns(block), 0, counts};
  counts = count;
  qemu_plugin_register_vcpu_tb_exec_inline(block, INLINE_ADD, &count->runs, 1);
}

static void report(u64 id, void *unused) {
  for (struct count *each = counts; each; each = each->next)
    fprintf(stderr, "%" PRIu64 " %" PRIu64 " %" PRIu64 "\n", each->address, each->length, each->runs);
}

int qemu_plugin_install(u64 id, const void *info, int argc, char **argv) {
  qemu_plugin_register_vcpu_tb_trans_cb(id, on_translate);
  qemu_plugin_register_atexit_cb(id, report, NULL);
  return 0;
}
