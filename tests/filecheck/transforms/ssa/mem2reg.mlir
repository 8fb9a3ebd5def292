// RUN: lowerdeck opt %s -p ssa-mem2reg --verify-each | filecheck %s

llvm.func @use(!llvm.ptr)

// A variable that a loop changes becomes an argument of its header, and of no other block.
llvm.func @count(%n: i32) -> i32 {
  %one = llvm.mlir.constant(1 : i32) : i32
  %i = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
  %dead = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
  llvm.store %one, %i : i32, !llvm.ptr
  llvm.br ^head
^head:
  %a = llvm.load %i : !llvm.ptr -> i32
  %more = llvm.icmp "slt" %a, %n : i32
  llvm.cond_br %more, ^body, ^exit
^body:
  llvm.store %a, %dead : i32, !llvm.ptr
  %b = llvm.load %dead : !llvm.ptr -> i32
  %next = llvm.add %b, %one : i32
  llvm.store %next, %i : i32, !llvm.ptr
  llvm.br ^head
^exit:
  %c = llvm.load %i : !llvm.ptr -> i32
  llvm.return %c : i32
}
// CHECK-LABEL: @count
// CHECK-NOT:   alloca
// CHECK:       llvm.br ^head(%one : i32)
// CHECK-NEXT:  ^head(%[[I:\w+]]: i32):
// CHECK:       %next = llvm.add %[[I]], %one
// CHECK-NEXT:  llvm.br ^head(%next : i32)
// CHECK:       llvm.return %[[I]]

// Promoting the pointer frees the slot that it pointed to.
llvm.func @through_a_pointer(%x: i32) -> i32 {
  %one = llvm.mlir.constant(1 : i32) : i32
  %v = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
  %p = llvm.alloca %one x !llvm.ptr : (i32) -> !llvm.ptr
  llvm.store %v, %p : !llvm.ptr, !llvm.ptr
  %q = llvm.load %p : !llvm.ptr -> !llvm.ptr
  llvm.store %x, %q : i32, !llvm.ptr
  %y = llvm.load %v : !llvm.ptr -> i32
  llvm.return %y : i32
}
// CHECK-LABEL: @through_a_pointer
// CHECK-NEXT:  llvm.return %x

// These stay: one escapes, one is read at another type, one is volatile.
llvm.func @kept(%x: i32) -> f32 {
  %one = llvm.mlir.constant(1 : i32) : i32
  %escapes = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
  %punned = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
  %volatile = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
  llvm.call @use(%escapes) : (!llvm.ptr) -> ()
  ext.volatile_store %x, %volatile : i32, !llvm.ptr
  llvm.store %x, %punned : i32, !llvm.ptr
  %f = llvm.load %punned : !llvm.ptr -> f32
  llvm.return %f : f32
}
// CHECK-LABEL: @kept
// CHECK:       %escapes = llvm.alloca
// CHECK-NEXT:  %punned = llvm.alloca
// CHECK-NEXT:  %volatile = llvm.alloca
