// RUN: ROUNDTRIP

// CHECK: @a(#ext.plain_tensor<i32, gate 1, [1, 2, 3, 0, 4], zeros 3>)
llvm.mlir.global internal @a(#ext.plain_tensor<i32, gate 1, [1, 2, 3, 0, 4], zeros 3>) : !llvm.array<4 x !llvm.array<2 x i32>>
// CHECK: @f(#ext.plain_tensor<f32, gate 0, zeros 1, [-0.000000e+00, 0x7f800000, 1.500000e+00]>)
llvm.mlir.global internal @f(#ext.plain_tensor<f32, gate 0, zeros 1, [-0.0, 0x7F800000, 1.5]>) : !llvm.array<4 x f32>
// CHECK: @s(#ext.image<24, 0 = "hi\0A", 4 = "\FF", 5 = "ok", 8 = @a + -4, 16 = @f>)
llvm.mlir.global internal @s(#ext.image<24, 0 = "hi\0A", 4 = "\FF", 5 = "ok", 8 = @a + -4, 16 = @f>) : !llvm.array<24 x i8>

llvm.func @ops(%x: i32, %y: f32, %n: i64, %byte: i8, ...) {
  %a = llvm.mlir.addressof @a : !llvm.ptr
  // CHECK: %p = ext.global_fix %a : !llvm.array<4 x !llvm.array<2 x i32>>
  %p = ext.global_fix %a : !llvm.array<4 x !llvm.array<2 x i32>>
  // CHECK-NEXT: %q = ext.nump2charp %p : i32
  %q = ext.nump2charp %p : i32
  // CHECK-NEXT: ext.memcpy %q, %p, 16 align 4
  ext.memcpy %q, %p, 16 align 4
  // CHECK-NEXT: ext.memclear %q, 32 align 16
  ext.memclear %q, 32 align 16
  // CHECK-NEXT: ext.memmove disjoint %q, %p, %n
  ext.memmove disjoint %q, %p, %n
  // CHECK-NEXT: ext.memset %q, %byte, %n
  ext.memset %q, %byte, %n
  // CHECK-NEXT: %m = ext.mull %x, -7 : i32
  %m = ext.mull %x, -7 : i32
  // CHECK-NEXT: %k = ext.mul_integrated msub(%x, %m, %x) : i32
  %k = ext.mul_integrated msub(%x, %m, %x) : i32
  // CHECK-NEXT: %l = ext.intrinsic smin(%x, %k) : i32
  %l = ext.intrinsic smin(%x, %k) : i32
  // CHECK-NEXT: %frozen = ext.freeze %l : i32
  %frozen = ext.freeze %l : i32
  // CHECK-NEXT: %left = ext.object_size %p
  %left = ext.object_size %p
  // CHECK-NEXT: %i = ext.fptosi %y : f32 to i32
  %i = ext.fptosi %y : f32 to i32
  // CHECK-NEXT: %u = ext.fptoui %y : f32 to i64
  %u = ext.fptoui %y : f32 to i64
  // CHECK-NEXT: %d = ext.uitofp %u : i64 to f64
  %d = ext.uitofp %u : i64 to f64
  // CHECK-NEXT: %v = ext.volatile_load %p : !llvm.ptr -> i32
  %v = ext.volatile_load %p : !llvm.ptr -> i32
  // CHECK-NEXT: ext.volatile_store %v, %p : i32, !llvm.ptr
  ext.volatile_store %v, %p : i32, !llvm.ptr
  // CHECK-NEXT: ext.barrier(%p : !llvm.ptr)
  ext.barrier(%p : !llvm.ptr)
  // CHECK-NEXT: %frame = ext.frame_address
  %frame = ext.frame_address
  // CHECK-NEXT: %read = ext.asm sideeffect "mov $1, $0", "=r,*m"(%frame) : (!llvm.ptr) -> i64
  %read = ext.asm sideeffect "mov $1, $0", "=r,*m"(%frame) : (!llvm.ptr) -> i64
  // CHECK-NEXT: ext.va_start %p
  ext.va_start %p
  // CHECK-NEXT: %t = ext.thread_local @a
  %t = ext.thread_local @a
  // CHECK-NEXT: ext.switch %x : i32, ^done [1: ^one(%l : i32), -2: ^done]
  ext.switch %x : i32, ^done [1: ^one(%l : i32), -2: ^done]
^one(%z: i32):
  llvm.br ^done
^done:
  llvm.return
}
