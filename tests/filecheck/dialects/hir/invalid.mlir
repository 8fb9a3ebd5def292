// RUN: xdsl-opt %s --split-input-file --verify-diagnostics | filecheck %s

// CHECK: hir.load needs the token of a nonnull check
hir.func @"A.f(I)I"(%this: !hir.ref, %i: i32) -> i32 {
  %token = hir.proven %i : (i32) -> !hir.token<nonzero>
  %base = hir.base %this
  %field = hir.field_address "A.x:I" %base
  %x = hir.load "A.x:I" %field, %token : i32, !hir.token<nonzero>
  llvm.return %x : i32
}

// -----

// CHECK: hir.array_length has the token of a check on another value
hir.func @"A.f([I[I)I"(%a: !hir.ref, %b: !hir.ref) -> i32 {
  %token = hir.check_null %a to ^next else ^unwind at 0
^next:
  %n = hir.array_length %b, %token
  llvm.return %n : i32
^unwind:
  hir.unwind
}

// -----

// CHECK: hir.div needs the token of a nonzero check
hir.func @"A.f(II)I"(%a: i32, %b: i32) -> i32 {
  %forged = llvm.mlir.undef : !hir.token<nonzero>
  %q = hir.div %a, %b, %forged : i32
  llvm.return %q : i32
}

// -----

// CHECK: hir.div has 3 operands and 1 results
hir.func @"A.f(II)I"(%a: i32, %b: i32) -> i32 {
  %q = "hir.div"(%a, %b) : (i32, i32) -> i32
  llvm.return %q : i32
}

// -----

// CHECK: hir.check_null must throw to a dispatch node
hir.func @"A.f([I)V"(%a: !hir.ref) {
  %token = hir.check_null %a to ^next else ^next at 0
^next:
  llvm.return
}

// -----

// CHECK: only exception edges may enter
hir.func @"A.f()V"() {
  llvm.br ^unwind
^unwind:
  hir.unwind
}
