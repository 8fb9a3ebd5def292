// RUN: xdsl-opt %s -p ssa-promote -t ll | filecheck %s

// Another thread may own `count` whenever `owned` is false, so no store may appear on that path.
// CHECK-LABEL: @shared(
// CHECK:       load i32, ptr @count
// CHECK-NEXT:  add
// CHECK-NEXT:  store i32 {{.*}}, ptr @count
// CHECK-NOT:   store
llvm.mlir.global external @count(0 : i32) : i32

llvm.func @shared(%n: i32, %owned: i1) {
  %one = llvm.mlir.constant(1 : i32) : i32
  %count = llvm.mlir.addressof @count : !llvm.ptr
  llvm.br ^loop(%n : i32)
^loop(%left: i32):
  llvm.cond_br %owned, ^update, ^next
^update:
  %old = llvm.load %count : !llvm.ptr -> i32
  %new = llvm.add %old, %one : i32
  llvm.store %new, %count : i32, !llvm.ptr
  llvm.br ^next
^next:
  %fewer = llvm.sub %left, %one : i32
  %more = llvm.icmp "sgt" %fewer, %one : i32
  llvm.cond_br %more, ^loop(%fewer : i32), ^done
^done:
  llvm.return
}
