/* Linked into a program for RV64, this carries out Zicond's instructions where QEMU lacks them. */
#ifdef __riscv
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

static void carry_out(int number, siginfo_t *info, void *context) {
  /* The pc stands where x0 would. */
  unsigned long *x = ((ucontext_t *)context)->uc_mcontext.__gregs;
  unsigned word;
  memcpy(&word, (void *)x[0], sizeof word);
  if ((word & 0xFE00507F) != 0x0E005033) abort();
  unsigned rd = word >> 7 & 31, rs1 = word >> 15 & 31, rs2 = word >> 20 & 31;
  int is_nez = word >> 13 & 1, is_set = rs2 && x[rs2];
  if (rd) x[rd] = rs1 && is_set != is_nez ? x[rs1] : 0;
  x[0] += sizeof word;
}

__attribute__((constructor)) static void install(void) {
  sigaction(SIGILL, &(struct sigaction){.sa_sigaction = carry_out, .sa_flags = SA_SIGINFO}, NULL);
}
#endif
