// RUN: xdsl-opt %s -p lir-yield-points | filecheck %s

// The poll stands before the branch's own compare. The inner loop is short.
// CHECK-LABEL: @nest
// CHECK:      ^inner:
// CHECK-NEXT: lir.test32rr %n, %n
// CHECK-NEXT: lir.jcc
// CHECK-NEXT: ^latch:
// CHECK-NEXT: lir.cmp32mi mem<r15, 32>, 0
// CHECK-NEXT: lir.call_if "ne", @ld_yield
// CHECK-NEXT: lir.cmp32ri %n, 9
mach.func @nest for x86_64 attributes {mach.convention = "java"} {
  %n = mach.copy rdi : gpr
  mach.jump ^outer
^outer:
  mach.jump ^inner
^inner:
  lir.short_loop
  lir.test32rr %n, %n
  lir.jcc "e", ^inner, ^latch
^latch:
  lir.cmp32ri %n, 9
  lir.jcc "l", ^outer, ^done
^done:
  mach.return
}

// CHECK-LABEL: @not_java
// CHECK-NOT:  lir.call_if
mach.func @not_java for x86_64 {
  mach.jump ^loop
^loop:
  mach.jump ^loop
}

// A recursion through this may never end. The poll stands before the result is put in place.
// CHECK-LABEL: @two_calls
// CHECK:      mach.copy rax
// CHECK-NEXT: lir.cmp32mi mem<r15, 32>, 0
// CHECK-NEXT: lir.call_if "ne", @ld_yield
// CHECK-NEXT: rax = %result
// CHECK-NEXT: mach.return
mach.func @two_calls for x86_64 attributes {mach.convention = "java"} {
  mach.call @two_calls, clobbers<java>
  mach.call @two_calls, clobbers<java>
  %result = mach.copy rax : gpr
  mach.copy rax = %result
  mach.return
}

// A chain of such calls is no longer than the stack is deep.
// CHECK-LABEL: @one_call
// CHECK-NOT:  lir.call_if
mach.func @one_call for x86_64 attributes {mach.convention = "java"} {
  mach.call @one_call, clobbers<java>
  mach.call @ld_new, clobbers<preserving>
  mach.return
}
