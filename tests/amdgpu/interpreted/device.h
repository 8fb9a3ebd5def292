// What the kernels here need of HIP's headers, in clang's builtins.
#define KERNEL extern "C" __attribute__((global, amdgpu_flat_work_group_size(1, 256))) void
#define DEVICE __attribute__((device))
#define SHARED __attribute__((shared))
#define THREAD_X __builtin_amdgcn_workitem_id_x()
#define THREAD_Y __builtin_amdgcn_workitem_id_y()
#define THREAD_Z __builtin_amdgcn_workitem_id_z()
#define GROUP_X __builtin_amdgcn_workgroup_id_x()
#define GROUP_Y __builtin_amdgcn_workgroup_id_y()
#define GROUP_Z __builtin_amdgcn_workgroup_id_z()
#define GROUP_SIZE __builtin_amdgcn_workgroup_size_x()
#define GRID_SIZE __builtin_amdgcn_grid_size_x()
#define GLOBAL_X (GROUP_X * GROUP_SIZE + THREAD_X)
#define WAVE_SIZE __builtin_amdgcn_wavefrontsize()
#define ATOMIC(name, ...) __hip_atomic_##name(__VA_ARGS__, __ATOMIC_RELAXED, 4)
#define VECTOR(type, count) type __attribute__((ext_vector_type(count)))

typedef _Float16 half;
typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned u32;
typedef unsigned long u64;

#ifdef __AMDGPU__
DEVICE inline void sync_threads() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

DEVICE inline u32 lane_id() {
  return __builtin_amdgcn_mbcnt_hi(~0u, __builtin_amdgcn_mbcnt_lo(~0u, 0));
}

template <class T> DEVICE inline T shuffle(T value, int lane) {
  int word = __builtin_amdgcn_ds_bpermute(lane * 4, __builtin_bit_cast(int, value));
  return __builtin_bit_cast(T, word);
}
#endif
