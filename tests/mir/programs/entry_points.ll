; What OpenCL C cannot say: LDS that is sized at launch, preloaded arguments, a dynamic stack.
@words = external addrspace(3) global [0 x i32], align 16
@bytes = external addrspace(3) global [0 x i8], align 1

define amdgpu_kernel void @dynamic_words(i32 %i) {
  %p = getelementptr i32, ptr addrspace(3) @words, i32 %i
  store i32 1, ptr addrspace(3) %p
  ret void
}

define amdgpu_kernel void @"dynamic bytes"() {
  store i8 1, ptr addrspace(3) @bytes
  ret void
}

define amdgpu_kernel void @preloaded(ptr addrspace(1) inreg %out, i32 inreg %x) #0 {
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %sum = add i32 %x, %group
  store i32 %sum, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @dynamic_stack(i32 %n) {
  %p = alloca i32, i32 %n, addrspace(5)
  store volatile i32 1, ptr addrspace(5) %p
  ret void
}

attributes #0 = { "amdgpu-no-queue-ptr" "amdgpu-no-dispatch-id" "amdgpu-no-dispatch-ptr" }
