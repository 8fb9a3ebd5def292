// RUN: xdsl-opt %s --split-input-file --verify-diagnostics -p ext-legalize,ssa-verify | filecheck %s

// An i128 is two words, which an ABI may want side by side, and comes back as a struct.
// CHECK: llvm.func @wide(%[[LOW:.*]]: i64 {llvm.alignstack = 16 : i64, ext.parts = 2 : i64}, %[[HIGH:.*]]: i64) -> !llvm.struct<(i64, i64)>
// CHECK: %[[SUM:.*]] = llvm.add %[[LOW]], %[[LOW]] : i64
// CHECK-NEXT: llvm.icmp "ult" %[[SUM]], %[[LOW]]
// CHECK: llvm.insertvalue %[[SUM]]
llvm.func @wide(%a: i128) -> i128 {
  %sum = llvm.add %a, %a : i128
  llvm.return %sum : i128
}

// An i24 touches three bytes, not four.
// CHECK-LABEL: @three_bytes
// CHECK: llvm.load %p : !llvm.ptr -> i16
// CHECK: llvm.getelementptr {{.*}}%p[2]
// CHECK-NEXT: llvm.load {{.*}} -> i8
llvm.func @three_bytes(%p: !llvm.ptr) -> i32 {
  %x = llvm.load %p : !llvm.ptr -> i24
  %y = llvm.zext %x : i24 to i32
  llvm.return %y : i32
}

// More results than registers go through memory.
// CHECK: llvm.func @three(%{{.*}}: !llvm.ptr {llvm.sret = !llvm.array<24 x i8>
// CHECK-COUNT-3: llvm.store
llvm.func @three() -> !llvm.array<3 x i64> {
  %zeros = llvm.mlir.zero : !llvm.array<3 x i64>
  llvm.return %zeros : !llvm.array<3 x i64>
}

// CHECK-LABEL: @foreign
// CHECK-NEXT: %[[ROOT:.*]] = ext.intrinsic sqrt(%x) : f32
// CHECK-NEXT: %[[SINE:.*]] = llvm.call @sinf(%[[ROOT]])
// CHECK-NEXT: ext.volatile_store %[[SINE]], %p
llvm.func @foreign(%x: f32, %p: !llvm.ptr) {
  %root = llvm.intr.sqrt(%x) : (f32) -> f32
  %sine = llvm.intr.sin(%root) : (f32) -> f32
  llvm.store volatile %sine, %p : f32, !llvm.ptr
  llvm.return
}

// CHECK-LABEL: @legal
// CHECK-NEXT: %sum = llvm.add %a, %a overflow<nsw> : i16
llvm.func @legal(%a: i16) -> i16 {
  %sum = llvm.add %a, %a overflow<nsw> : i16
  llvm.return %sum : i16
}

// -----

// CHECK: the type vector<2x2xi32> are not supported
llvm.func @vector(%p: !llvm.ptr) {
  %v = llvm.load %p : !llvm.ptr -> vector<2x2xi32>
  llvm.return
}

// -----

// CHECK: 'llvm.udiv' is not supported beyond 128 bits
llvm.func @divide(%a: i256) -> i256 {
  %q = llvm.udiv %a, %a : i256
  llvm.return %q : i256
}
