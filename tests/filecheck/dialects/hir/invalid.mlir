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

// -----

// CHECK: hir.string needs a subject
hir.func @"A.f(LA;I)V"(%a: !hir.ref, %i: i32) {
  %s = "hir.string"() : () -> !hir.ref
  llvm.return
}

// -----

// CHECK: hir.monitor_enter needs a position
hir.func @"A.f(LA;I)V"(%a: !hir.ref, %i: i32) {
  %token = hir.proven %a : (!hir.ref) -> !hir.token<nonnull>
  hir.monitor_enter %a, %token
  llvm.return
}

// -----

// CHECK: hir.native_call has at most one result
hir.func @"A.f(LA;I)V"(%a: !hir.ref, %i: i32) {
  %x, %y = hir.native_call "f" : () -> (i32, i32)
  llvm.return
}

// -----

// CHECK: hir.base needs !hir.ref where it has i32
hir.func @"A.f(LA;I)V"(%a: !hir.ref, %i: i32) {
  %base = "hir.base"(%i) : (i32) -> !hir.base
  llvm.return
}

// -----

// CHECK: hir.check_null has 2 edges
hir.func @"A.f(LA;I)V"(%a: !hir.ref, %i: i32) {
  %token = "hir.check_null"(%a) [^unwind] : (!hir.ref) -> !hir.token<nonnull>
^unwind:
  hir.unwind
}

// -----

// CHECK: the argument counts do not match the operands
hir.func @"A.f(LA;I)V"(%a: !hir.ref, %i: i32) {
  %token = "hir.check_null"(%a) [^next, ^unwind] <{argument_counts = array<i32: 2, 0>}> : (!hir.ref) -> !hir.token<nonnull>
^next:
  llvm.return
^unwind:
  hir.unwind
}

// -----

// CHECK: hir.rem is defined on i32 and i64
hir.func @"A.f(B)V"(%b: i8) {
  %token = hir.proven %b : (i8) -> !hir.token<nonzero>
  %r = hir.rem %b, %b, %token : i8
  llvm.return
}

// -----

// CHECK: hir.to_integer takes f32 or f64 to i32 or i64
hir.func @"A.f(LA;I)V"(%a: !hir.ref, %i: i32) {
  %n = hir.to_integer %i : i32, i64
  llvm.return
}

// -----

// CHECK: hir.proven gives one token
hir.func @"A.f(LA;I)V"(%a: !hir.ref, %i: i32) {
  %n = hir.proven %i : (i32) -> i32
  llvm.return
}

// -----

// CHECK: hir.load needs an address and the token of its check
hir.func @"A.f(LA;I)V"(%a: !hir.ref, %i: i32) {
  %field = hir.static_address "A.x:I"
  %x = hir.load "A.x:I" %field, %i : i32, i32
  llvm.return
}

// -----

// CHECK: hir.exception belongs in a dispatch node
hir.func @"A.f(LA;I)V"(%a: !hir.ref, %i: i32) {
  %e = hir.exception
  llvm.return
}

// -----

// CHECK: hir.load of A.y:I has the address of A.x:I
hir.func @"A.f(LA;I)V"(%a: !hir.ref, %i: i32) {
  %token = hir.proven %a : (!hir.ref) -> !hir.token<nonnull>
  %base = hir.base %a
  %field = hir.field_address "A.x:I" %base
  %y = hir.load "A.y:I" %field, %token : i32, !hir.token<nonnull>
  llvm.return
}

// -----

// CHECK: a method needs a body
"hir.func"() <{sym_name = "A.f()V", function_type = () -> ()}> ({}) : () -> ()

// -----

// CHECK: the entry block's arguments must be the method's parameters
"hir.func"() <{sym_name = "A.f(I)V", function_type = (i32) -> ()}> ({
  llvm.return
}) : () -> ()

// -----

// CHECK: hir.call_virtual needs a receiver and the token of its null check
hir.func @"A.f(LA;I)V"(%a: !hir.ref, %i: i32) {
  hir.call_virtual "A.g()V" %a : (!hir.ref) -> () to ^next else ^unwind at 0
^next:
  llvm.return
^unwind:
  hir.unwind
}
