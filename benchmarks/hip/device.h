// As much of HIP as these kernels need, so that plain clang compiles them.
#define KERNEL(threads) \
  extern "C" __attribute__((global, amdgpu_flat_work_group_size(1, threads))) void
#define DEVICE static __attribute__((device))
#define SHARED __attribute__((shared))
#define UNROLL _Pragma("unroll")
#define THREAD __builtin_amdgcn_workitem_id_x()
#define GROUP __builtin_amdgcn_workgroup_id_x()

template <class T, int N> using vec = T __attribute__((ext_vector_type(N)));
using half = _Float16;

DEVICE inline void barrier() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

DEVICE inline float from_lane(float value, int lane) {
  int word = __builtin_amdgcn_ds_bpermute(lane * 4, __builtin_bit_cast(int, value));
  return __builtin_bit_cast(float, word);
}

// A 16x16 tile of a matrix product: what one lane holds of an operand and of the sum.
#if __has_builtin(__builtin_amdgcn_mfma_f32_16x16x16f16)
using fragment = vec<half, 4>;
using tile = vec<float, 4>;
#define MULTIPLY_ADD(a, b, c) __builtin_amdgcn_mfma_f32_16x16x16f16(a, b, c, 0, 0, 0)
#elif __has_builtin(__builtin_amdgcn_wmma_f32_16x16x32_f16)
using fragment = vec<half, 16>;
using tile = vec<float, 8>;
#define MULTIPLY_ADD(a, b, c) __builtin_amdgcn_wmma_f32_16x16x32_f16(0, a, 0, b, 0, c, 0, 0)
#elif __has_builtin(__builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12)
using fragment = vec<half, 8>;
using tile = vec<float, 8>;
#define MULTIPLY_ADD __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12
#elif __has_builtin(__builtin_amdgcn_wmma_f32_16x16x16_f16_w32)
using fragment = vec<half, 16>;
using tile = vec<float, 8>;
#define MULTIPLY_ADD __builtin_amdgcn_wmma_f32_16x16x16_f16_w32
#endif
