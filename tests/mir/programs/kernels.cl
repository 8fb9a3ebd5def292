// One kernel for each thing that shows in a descriptor or in the metadata.
#define THREAD __builtin_amdgcn_workitem_id_x()
typedef int int4 __attribute__((ext_vector_type(4)));
void use(private void *);

kernel void ids(global int *out) {
  out[__builtin_amdgcn_workitem_id_z()] = __builtin_amdgcn_workgroup_id_y();
  out[1] = __builtin_amdgcn_grid_size_x();
}

kernel __attribute__((reqd_work_group_size(64, 1, 1)))
void shared(global int *out, local int *given) {
  local int fixed[100];
  fixed[THREAD] = given[THREAD];
  __builtin_amdgcn_s_barrier();
  *out = fixed[*out];
}

kernel void scratch(global int *out) {
  volatile int first[3];
  volatile int4 second[300];
  volatile char third[5];
  first[THREAD] = second[THREAD].x = third[THREAD] = 1;
  *out = first[1] + second[299].y + third[2] + third[3];
}

kernel void divide(global unsigned long *whole, global float *real) {
  whole[THREAD] /= whole[0];
  real[THREAD] /= real[0];
}

kernel void atomic(global int *out) { __atomic_fetch_add(out, THREAD, __ATOMIC_SEQ_CST); }
__attribute__((noinline)) int recursive(int n) { return n < 2 ? n : recursive(n - 1) ^ recursive(n - 2); }
kernel void calls(global int *out) { int n = recursive(*out); use(&n); }
kernel void fences(void) { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup", "local"); }
kernel void traps(int n) { if (n) __builtin_trap(); }

kernel __attribute__((amdgpu_num_sgpr(48))) void spills(global int *out, constant int *in, int n) {
  int v = THREAD, s[40];
#pragma unroll
  for (int i = 0; i < 40; i++) s[i] = in[i];
#pragma nounroll
  while (n--) {
#pragma unroll
    for (int i = 0; i < 40; i++) v = (v ^ (s[i] += s[(i + 1) % 40])) + (v >> 3);
  }
  out[THREAD] = v;
}
