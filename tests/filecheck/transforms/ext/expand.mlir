// RUN: xdsl-opt %s --split-input-file -p 'ext-expand{native=smin,ctlz,sqrt},ssa-verify' | filecheck %s

// CHECK-LABEL: @native
// CHECK-NEXT: %m = ext.intrinsic smin(%a, %a) : i32
// CHECK-NEXT: %r = ext.intrinsic sqrt(%x) : f64
llvm.func @native(%a: i32, %x: f64) {
  %m = ext.intrinsic smin(%a, %a) : i32
  %r = ext.intrinsic sqrt(%x) : f64
  llvm.return
}

// -----

// A narrow intrinsic uses the native one at 32 bits.
// CHECK-LABEL: @narrow
// CHECK: %[[WIDE:.*]] = llvm.zext %a : i8 to i32
// CHECK-NEXT: ext.intrinsic ctlz(%[[WIDE]]) : i32
// CHECK: llvm.icmp "ugt"
// CHECK-NEXT: llvm.select
llvm.func @narrow(%a: i8) -> i8 {
  %z = ext.intrinsic ctlz(%a) : i8
  %m = ext.intrinsic umax(%a, %z) : i8
  llvm.return %m : i8
}

// -----

// CHECK-LABEL: @library
// CHECK-NEXT: llvm.call @floorf(%x)
// CHECK-NEXT: llvm.call @fmodf(%x, %x)
// CHECK-NEXT: llvm.call @memcpy(%p, %p, %n)
// CHECK-NEXT: llvm.call @memmove(%p, %p, %n)
// CHECK: llvm.call @memset(%p, %{{.*}}, %n)
// CHECK: llvm.func @floorf(f32) -> f32
llvm.func @library(%x: f32, %p: !llvm.ptr, %n: i64, %byte: i8) {
  %f = ext.intrinsic floor(%x) : f32
  %r = llvm.frem %x, %x : f32
  %bytes = ext.nump2charp %p : i32
  ext.memmove disjoint %bytes, %p, %n
  ext.memmove %p, %p, %n
  ext.memset %p, %byte, %n
  llvm.return
}
