// RUN: xdsl-opt %s --split-input-file -p ext-instruction-selection | filecheck %s
// RUN: lowerdeck opt %s --split-input-file -p 'ext-instruction-selection{mul-integrated=false}' | filecheck %s --check-prefix=OFF
// RUN: lowerdeck opt %s --split-input-file -p 'ext-instruction-selection{floats=true}' | filecheck %s --check-prefix=FLOATS

// OFF-NOT: ext.mul_integrated
// CHECK-LABEL: @forms
// CHECK-NEXT: %[[X:.*]] = ext.mul_integrated madd(%a, %b, %c) : i32
// CHECK-NEXT: %[[Y:.*]] = ext.mul_integrated msub(%[[X]], %b, %c) : i32
// CHECK-NEXT: %[[Z:.*]] = ext.mul_integrated mneg(%[[Y]], %a) : i32
// CHECK-NEXT: llvm.return %[[Z]]
llvm.func @forms(%a: i32, %b: i32, %c: i32) -> i32 {
  %zero = llvm.mlir.constant(0 : i32) : i32
  %p = llvm.mul %a, %b : i32
  %x = llvm.add %p, %c : i32
  %q = llvm.mul %x, %b : i32
  %y = llvm.sub %c, %q : i32
  %r = llvm.mul %y, %a : i32
  %z = llvm.sub %zero, %r : i32
  llvm.return %z : i32
}

// -----

// A product stays if it has two uses, is the minuend, is a shift, or is in another block.
// CHECK-LABEL: @kept
// CHECK-NOT: ext.mul_integrated
llvm.func @kept(%a: i32, %b: i32) -> i32 {
  %four = llvm.mlir.constant(4 : i32) : i32
  %p = llvm.mul %a, %b : i32
  %x = llvm.add %p, %p : i32
  %q = llvm.mul %x, %b : i32
  %y = llvm.sub %q, %a : i32
  %r = llvm.mul %y, %four : i32
  %z = llvm.add %r, %a : i32
  %s = llvm.mul %z, %b : i32
  llvm.br ^next
^next:
  %w = llvm.add %s, %a : i32
  llvm.return %w : i32
}

// -----

// CHECK-LABEL: @floats
// CHECK-NEXT: llvm.fmul
// FLOATS: ext.mul_integrated madd(%a, %b, %a) : f32
llvm.func @floats(%a: f32, %b: f32) -> f32 {
  %p = llvm.fmul %a, %b : f32
  %x = llvm.fadd %a, %p : f32
  llvm.return %x : f32
}

// -----

// CHECK-LABEL: @constant_indices
// CHECK-NEXT: llvm.getelementptr %p[22] : (!llvm.ptr) -> !llvm.ptr, i8
llvm.func @constant_indices(%p: !llvm.ptr) -> !llvm.ptr {
  %three = llvm.mlir.constant(3 : i32) : i32
  %a = llvm.getelementptr inbounds %p[%three] : (!llvm.ptr, i32) -> !llvm.ptr, i64
  %b = llvm.getelementptr %a[-1] : (!llvm.ptr) -> !llvm.ptr, i16
  llvm.return %b : !llvm.ptr
}

// -----

// A row that was hoisted out of a loop must not go back in.
// CHECK-LABEL: @hoisted
// CHECK: llvm.getelementptr %row[0, %i]
llvm.func @hoisted(%p: !llvm.ptr, %i: i32) {
  %row = llvm.getelementptr %p[%i] : (!llvm.ptr, i32) -> !llvm.ptr, !llvm.array<5 x i32>
  llvm.br ^loop
^loop:
  %item = llvm.getelementptr %row[0, %i] : (!llvm.ptr, i32) -> !llvm.ptr, !llvm.array<5 x i32>
  llvm.store %i, %item : i32, !llvm.ptr
  llvm.br ^loop
}

// -----

// CHECK-LABEL: @counts_down
// CHECK: %next =
// CHECK-NEXT: %[[LAST:.*]] = llvm.mlir.constant(-1 : i32)
// CHECK-NEXT: llvm.icmp "ne" %next, %[[LAST]]
llvm.func @counts_down(%start: i32) {
  %zero = llvm.mlir.constant(0 : i32) : i32
  %step = llvm.mlir.constant(-1 : i32) : i32
  llvm.br ^loop(%start : i32)
^loop(%n: i32):
  %next = llvm.add %n, %step : i32
  %again = llvm.icmp "ne" %n, %zero : i32
  llvm.cond_br %again, ^loop(%next : i32), ^done
^done:
  llvm.return
}
