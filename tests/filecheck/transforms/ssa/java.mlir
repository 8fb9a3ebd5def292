// RUN: lowerdeck opt %s -p lowerdeck-optimize --verify-each | filecheck %s

// The shared passes keep to Java's rules, knowing only what HIR registers.

// A reference never becomes an integer: null stays a reference, and so does the loop's variable.
hir.func @"A.last()V"(%start: !hir.ref) -> !hir.ref {
  %null = hir.null
  llvm.br ^head(%start : !hir.ref)
^head(%node: !hir.ref):
  %ok = hir.check_null %node to ^body else ^unwind at 0
^body:
  %base = hir.base %node
  %field = hir.field_address "A.next:LA;" %base
  %next = hir.load "A.next:LA;" %field, %ok : !hir.ref, !hir.token<nonnull>
  %end = hir.eq %next, %null
  llvm.cond_br %end, ^exit, ^head(%next : !hir.ref)
^exit:
  llvm.return %next : !hir.ref
^unwind:
  hir.unwind
}
// CHECK-LABEL: @"A.last()V"
// CHECK-NOT:   {{i32|i64|ptrtoint}}
// CHECK:       hir.check_null
// CHECK:       hir.load
// CHECK-NOT:   {{i32|i64|ptrtoint}}
// CHECK:       llvm.return {{.*}} : !hir.ref

// MIN / -1 is MIN. A division whose result is unused still throws, but only once.
hir.func @"A.divide(II)I"(%x: i32, %y: i32) -> i32 {
  %least = llvm.mlir.constant(-2147483648 : i32) : i32
  %minus = llvm.mlir.constant(-1 : i32) : i32
  %first = hir.check_zero %y : i32 to ^again else ^unwind at 0
^again:
  %second = hir.check_zero %y : i32 to ^divide else ^unwind at 4
^divide:
  %unused = hir.div %x, %y, %second : i32
  %q = hir.div %least, %minus, %second : i32
  llvm.return %q : i32
^unwind:
  hir.unwind
}
// CHECK-LABEL: @"A.divide(II)I"
// CHECK:       %[[LEAST:\w+]] = llvm.mlir.constant(-2147483648 : i32)
// CHECK:       hir.check_zero {{.*}} at 0
// CHECK-NOT:   {{hir.check_zero|hir.div}}
// CHECK:       llvm.return %[[LEAST]]

// A shift keeps its mask, and a conversion of a NaN stays Java's.
hir.func @"A.shift(ID)I"(%n: i32) -> i32 {
  %nan = llvm.mlir.constant(0x7FF8000000000000 : f64) : f64
  %x = hir.to_integer %nan : f64, i32
  %mask = llvm.mlir.constant(31 : i32) : i32
  %count = llvm.and %n, %mask : i32
  %r = llvm.shl %x, %count : i32
  llvm.return %r : i32
}
// CHECK-LABEL: @"A.shift(ID)I"
// CHECK:       hir.to_integer
// CHECK:       llvm.and

// A store to another field leaves a load alone. Each barrier makes it happen again.
hir.func @"A.barriers()I"(%this: !hir.ref) -> i32 {
  %ok = hir.proven %this : (!hir.ref) -> !hir.token<nonnull>
  %base = hir.base %this
  %f = hir.field_address "A.f:I" %base
  %g = hir.field_address "A.g:I" %base
  %v = hir.field_address "A.v:I" %base
  %a = hir.load "A.f:I" %f, %ok : i32, !hir.token<nonnull>
  hir.store "A.g:I" %g, %ok, %a : i32, !hir.token<nonnull>
  %b = hir.load "A.f:I" %f, %ok : i32, !hir.token<nonnull>
  hir.volatile_store "A.v:I" %v, %ok, %b : i32, !hir.token<nonnull>
  %c = hir.load "A.f:I" %f, %ok : i32, !hir.token<nonnull>
  hir.store "A.g:I" %g, %ok, %c : i32, !hir.token<nonnull>
  hir.monitor_enter %this, %ok at 0
  %d = hir.load "A.f:I" %f, %ok : i32, !hir.token<nonnull>
  hir.store "A.g:I" %g, %ok, %d : i32, !hir.token<nonnull>
  %ready = hir.initialize "B" to ^done else ^unwind at 1
^done:
  %e = hir.load "A.f:I" %f, %ok : i32, !hir.token<nonnull>
  llvm.return %e : i32
^unwind:
  hir.unwind
}
// CHECK-LABEL: @"A.barriers()I"
// CHECK:       %a = hir.load
// CHECK-NEXT:  hir.store
// CHECK-NEXT:  hir.volatile_store
// CHECK-NEXT:  %c = hir.load
// CHECK-NEXT:  hir.store
// CHECK-NEXT:  hir.monitor_enter
// CHECK-NEXT:  %d = hir.load
// CHECK-NEXT:  hir.store
// CHECK-NEXT:  hir.initialize
// CHECK:       %e = hir.load

// A handler sees the first store, so the second does not replace it.
hir.func @"A.seen(I)V"(%this: !hir.ref, %x: i32) {
  %ok = hir.proven %this : (!hir.ref) -> !hir.token<nonnull>
  %base = hir.base %this
  %f = hir.field_address "A.f:I" %base
  %one = llvm.mlir.constant(1 : i32) : i32
  hir.store "A.f:I" %f, %ok, %one : i32, !hir.token<nonnull>
  %nonzero = hir.check_zero %x : i32 to ^next else ^unwind at 0
^next:
  hir.store "A.f:I" %f, %ok, %x : i32, !hir.token<nonnull>
  llvm.return
^unwind:
  hir.unwind
}
// CHECK-LABEL: @"A.seen(I)V"
// CHECK:       hir.store
// CHECK-NEXT:  hir.check_zero

// No store is invented on the paths where the condition never holds.
hir.func @"A.sometimes(II)V"(%this: !hir.ref, %n: i32, %wanted: i32) {
  %ok = hir.proven %this : (!hir.ref) -> !hir.token<nonnull>
  %base = hir.base %this
  %f = hir.field_address "A.f:I" %base
  %one = llvm.mlir.constant(1 : i32) : i32
  llvm.br ^head(%n : i32)
^head(%i: i32):
  %hit = llvm.icmp "eq" %i, %wanted : i32
  llvm.cond_br %hit, ^write, ^latch
^write:
  %old = hir.load "A.f:I" %f, %ok : i32, !hir.token<nonnull>
  %new = llvm.add %old, %one : i32
  hir.store "A.f:I" %f, %ok, %new : i32, !hir.token<nonnull>
  llvm.br ^latch
^latch:
  %next = llvm.ashr %i, %one : i32
  %more = llvm.icmp "sgt" %next, %one : i32
  llvm.cond_br %more, ^head(%next : i32), ^exit
^exit:
  llvm.return
}
// CHECK-LABEL: @"A.sometimes(II)V"
// CHECK:       ^write:
// CHECK-NEXT:  hir.load
// CHECK-NEXT:  llvm.add
// CHECK-NEXT:  hir.store
// CHECK-NOT:   hir.store

// Endless recursion must overflow the stack.
hir.func @"A.forever()V"() {
  hir.call "A.forever()V" : () -> () to ^done else ^unwind at 0
^done:
  llvm.return
^unwind:
  hir.unwind
}
// CHECK-LABEL: hir.func @"A.forever()V"
// CHECK-NEXT:  hir.call "A.forever()V"

// An inlined check knows its chain of frames, and throws to the caller's handler.
hir.func @"B.check(I)V"(%x: i32) {
  %nonzero = hir.check_zero %x : i32 to ^done else ^unwind at 2 line 20
^done:
  llvm.return
^unwind:
  hir.unwind
}
hir.func @"A.catches(I)I"(%x: i32) -> i32 {
  %zero = llvm.mlir.constant(0 : i32) : i32
  hir.call "B.check(I)V" %x : (i32) -> () to ^done else ^dispatch at 7 line 10
^done:
  llvm.return %zero : i32
^dispatch:
  %e = hir.exception
  hir.dispatch %e catch "E" ^caught else ^unwind
^caught:
  llvm.return %x : i32
^unwind:
  hir.unwind
}
// CHECK-LABEL: @"A.catches(I)I"
// CHECK-NOT:   hir.call
// CHECK:       hir.check_zero {{.*}} at 2 line 20 in "B.check(I)V" at 7 line 10
// CHECK:       catch "E" ^caught
