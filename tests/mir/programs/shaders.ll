; Graphics conventions, whose inputs are described in registers of the driver's.
define amdgpu_ps float @pixel(i32 inreg %mask, <2 x float> %unused, <2 x float> %centre) {
  %x = extractelement <2 x float> %centre, i32 0
  %y = call float @llvm.amdgcn.wqm.f32(float %x)
  %keep = fcmp ogt float %y, 0.0
  call void @llvm.amdgcn.kill(i1 %keep)
  ret float %y
}

define amdgpu_vs void @vertex(i32 inreg %base, float %x) {
  call void @llvm.amdgcn.exp.f32(i32 12, i32 1, float %x, float %x, float %x, float %x, i1 1, i1 0)
  ret void
}

define amdgpu_cs void @compute(<4 x i32> inreg %buffer, i32 %i) {
  %p = alloca [64 x i32], addrspace(5)
  %q = getelementptr i32, ptr addrspace(5) %p, i32 %i
  %v = load volatile i32, ptr addrspace(5) %q
  call void @llvm.amdgcn.raw.buffer.store.i32(i32 %v, <4 x i32> %buffer, i32 0, i32 0, i32 0)
  ret void
}
