// RUN: xdsl-opt %s -p convert-llvm-to-rv | filecheck %s

// A word that a caller has not promised to extend is extended; one that it has is marked.
llvm.func @words(%a: i32, %b: i32 {llvm.signext}) -> i32 {
  %small = llvm.mlir.constant(2047 : i32) : i32
  %large = llvm.mlir.constant(5000 : i32) : i32
  %0 = llvm.add %a, %small : i32
  %1 = llvm.add %b, %large : i32
  %2 = llvm.mul %0, %1 : i32
  llvm.return %2 : i32
}
// CHECK-LABEL: @words
// CHECK:      [[B:%\d+]] = mach.copy [sext32] x11
// CHECK-NEXT: [[A:%\d+]] = rv.addiw %0, 0
// CHECK-NEXT: rv.addiw [[A]], 2047
// CHECK-NEXT: [[K:%\d+]] = rv.li 5000
// CHECK-NEXT: rv.addw [[B]], [[K]]
// CHECK-NEXT: rv.mulw

// A field's offset goes into the access, two fields share their element's address, and a load
// extends as its user wants.
llvm.func @fields(%p: !llvm.ptr, %i: i64) {
  %a = llvm.getelementptr %p[%i, 1] : (!llvm.ptr, i64) -> !llvm.ptr, !llvm.struct<(i64, i8, i32)>
  %b = llvm.getelementptr %p[%i, 2] : (!llvm.ptr, i64) -> !llvm.ptr, !llvm.struct<(i64, i8, i32)>
  %byte = llvm.load %a : !llvm.ptr -> i8
  %word = llvm.sext %byte : i8 to i32
  llvm.store %word, %b : i32, !llvm.ptr
  llvm.return
}
// CHECK-LABEL: @fields
// CHECK:      rv.slli %1, 4
// CHECK-NEXT: [[E:%\d+]] = rv.add %0,
// CHECK-NEXT: [[V:%\d+]] = rv.lb [[E]], 8
// CHECK-NEXT: rv.sw [[V]], [[E]], 12

// The bound is made before the loop, and the comparison is the branch.
llvm.func @count(%p: !llvm.ptr) {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %one = llvm.mlir.constant(1 : i64) : i64
  llvm.br ^loop(%zero : i64)
^loop(%i: i64):
  llvm.store %zero, %p : i64, !llvm.ptr
  %next = llvm.add %i, %one : i64
  %bound = llvm.mlir.constant(5000 : i64) : i64
  %done = llvm.icmp "sgt" %next, %bound : i64
  llvm.cond_br %done, ^exit, ^loop(%next : i64)
^exit:
  llvm.return
}
// CHECK-LABEL: @count
// CHECK:      [[BOUND:%\d+]] = rv.li 5000
// CHECK:      ^{{.*}}:
// CHECK-NEXT: rv.sd x0, %0, 0
// CHECK-NEXT: [[NEXT:%\d+]] = rv.addi
// CHECK-NEXT: rv.blt [[BOUND]], [[NEXT]]

// Dense cases get a table, and one that lies apart a comparison.
llvm.func @cases(%x: i64) {
  ext.switch %x : i64, ^d [1: ^a, 2: ^b, 3: ^a, 5: ^b, 6: ^a, 1000: ^b]
^a:
  llvm.return
^b:
  llvm.return
^d:
  llvm.unreachable
}
// CHECK-LABEL: @cases
// CHECK:      rv.addi %0, -1
// CHECK:      rv.bltu
// CHECK:      rv.jump_table {{.*}}<0, 1, 0, 0, 1, 0>
// The default is never taken, so the last case needs no test.
// CHECK-NOT:  rv.beq

// A variadic double travels in an integer register, and the call is the function's last act.
llvm.func @printf(!llvm.ptr, ...) -> i32
llvm.func @show(%format: !llvm.ptr, %x: f64) {
  %0 = llvm.call @printf(%format, %x) vararg(!llvm.func<i32 (!llvm.ptr, ...)>) : (!llvm.ptr, f64) -> i32
  llvm.return
}
// CHECK-LABEL: @show
// CHECK:      [[BITS:%\d+]] = rv.fmv_x_d
// CHECK-NEXT: mach.copy x11 = [[BITS]]
// CHECK-NEXT: mach.tail_call @printf

// But not if the callee may look into this frame.
llvm.func @lend() {
  %one = llvm.mlir.constant(1 : i32) : i32
  %p = llvm.alloca %one x i64 : (i32) -> !llvm.ptr
  llvm.call @count(%p) : (!llvm.ptr) -> ()
  llvm.return
}
// CHECK-LABEL: @lend
// CHECK:      mach.call @count
// CHECK-NEXT: mach.return
