// Kernels with planted faults, and their like without. Most run with 128 threads and 128 words.
#include "device.h"

KERNEL no_barrier(int *out) {
  SHARED int staged[128];
  staged[THREAD_X] = THREAD_X;
  out[THREAD_X] = staged[GROUP_SIZE - 1 - THREAD_X];
}

KERNEL no_second_barrier(int *out) {
  SHARED int staged[128];
  for (int round = 0; round < 2; round++) {
    staged[THREAD_X] = out[THREAD_X] + round;
    sync_threads();
    out[THREAD_X] = staged[127 - THREAD_X];
  }
}

DEVICE inline void publish(int *out, int value) {
  SHARED int cell;
  cell = value;
  sync_threads();
  out[THREAD_X] = cell;
}

KERNEL two_writers(int *out) { publish(out, THREAD_X / 64); }
KERNEL two_lanes(int *out) { publish(out, THREAD_X); }
KERNEL same_flag(int *out) { publish(out, out[THREAD_X] + 1); }

KERNEL early_total(int *out) {
  SHARED int total;
  total = 0;
  sync_threads();
  ATOMIC(fetch_add, &total, 1);
  out[THREAD_X] = *(volatile int *)&total;
}

DEVICE inline int of_first_hundred(int index) {
  SHARED int staged[128];
  if (THREAD_X < 100) staged[THREAD_X] = THREAD_X;
  sync_threads();
  int value = staged[index];
  asm volatile("" : "+v"(value));
  return value;
}

KERNEL unwritten_lds(int *out) { out[THREAD_X] = of_first_hundred(THREAD_X) * 3 + 1; }

KERNEL unused_read(int *out) {
  int value = of_first_hundred(THREAD_X);
  out[THREAD_X] = THREAD_X < 100 ? value : -1;
}

KERNEL undefined_condition(int *out) {
  if (__builtin_amdgcn_readfirstlane(of_first_hundred(100)) > 5) *out = 1;
}

KERNEL unwritten_scratch(int *out) {
  int words[200];
  words[out[0]] = 1;
  out[THREAD_X] = words[out[1] + 1];
}

KERNEL past_the_input(int *out) { out[THREAD_X] = out[THREAD_X + 1]; }
KERNEL past_the_output(int *out) { out[THREAD_X + 1] = 1; }

KERNEL staged_past_the_input(int *out) {
  SHARED int staged[128];
  staged[THREAD_X] = out[THREAD_X + 1];
  sync_threads();
  out[THREAD_X] = staged[127 - THREAD_X];
}

KERNEL past_dynamic_lds(int *out) {
  extern SHARED int dynamic[];
  dynamic[THREAD_X] = 1;
}

KERNEL trap(int *out) { __builtin_trap(); }
KERNEL clock(long *out) { asm volatile("s_memtime %0" : "=s"(*out)); }

extern "C" DEVICE void elsewhere();
KERNEL missing_function(int *out) { elsewhere(); }

KERNEL assembly(int *out) {
  int sum, half_way;
  float rounded = 0;
  asm("v_mad_u32_u24 %0, %2, 3, 1 ; a comment\n s_nop 0\n v_lshrrev_b32_e32 %1, 1, %2"
      : "=&v"(sum), "=v"(half_way) : "v"(THREAD_X));
  asm("v_fmac_f32 %0, 1.0, %1" : "+v"(rounded) : "v"((float)half_way));
  asm volatile("global_store_dword %0, %1, off offset:-4"
               : : "v"(out + THREAD_X + 1), "v"(sum + (int)rounded) : "memory");
}

KERNEL scale(float *x, float factor, signed char bias) { x[GLOBAL_X] = x[GLOBAL_X] * factor + bias; }

struct Entry { char letter; half weight; const int *count; };
DEVICE int counts[] = {10, 20, 30};
DEVICE Entry entries[3] = {{'a', 0.5, counts}, {'b', -2.25, counts + 2}, {0, 0, counts}};

DEVICE struct __attribute__((packed)) { char name[3]; VECTOR(float, 2) same; float tenth; } odd = {
    "ab", {4, 4}, 0.1f};

KERNEL variables(double *out) {
  Entry entry = entries[THREAD_X];
  out[THREAD_X] = entry.letter + (double)entry.weight + *entry.count;
  out[3] = odd.name[1] + odd.same[1] + (double)odd.tenth;
}
