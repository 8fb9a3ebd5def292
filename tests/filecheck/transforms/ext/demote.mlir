// RUN: xdsl-opt %s -p ext-demote,ssa-verify | filecheck %s

llvm.func @setjmp(!llvm.ptr) -> i32

// What lives across the call, or into another block, is stored once and loaded at each use.
// CHECK-LABEL: @returns_twice
// CHECK:         %[[N_SLOT:.*]] = llvm.alloca %{{.*}} x i32
// CHECK-NEXT:    llvm.store %n, %[[N_SLOT]]
// CHECK:         %[[SUM_SLOT:.*]] = llvm.alloca %{{.*}} x i32
// CHECK:         llvm.call @setjmp(%buffer)
// CHECK-NEXT:    %[[N:.*]] = llvm.load %[[N_SLOT]]
// CHECK-NEXT:    %near = llvm.add %[[N]], %again
// CHECK-NEXT:    %sum = llvm.add %near, %seven
// CHECK-NEXT:    llvm.store %sum, %[[SUM_SLOT]]
// CHECK:         %[[SUM:.*]] = llvm.load %[[SUM_SLOT]]
// CHECK-NEXT:    llvm.return %[[SUM]]
llvm.func @returns_twice(%buffer: !llvm.ptr, %n: i32) -> i32 attributes {ext.calls_setjmp} {
  %seven = llvm.mlir.constant(7 : i32) : i32
  %again = llvm.call @setjmp(%buffer) : (!llvm.ptr) -> i32
  %near = llvm.add %n, %again : i32
  %sum = llvm.add %near, %seven : i32
  llvm.br ^done
^done:
  llvm.return %sum : i32
}

// CHECK-LABEL: @unmarked
// CHECK-NOT:     llvm.alloca
// CHECK:         llvm.return %n
llvm.func @unmarked(%buffer: !llvm.ptr, %n: i32) -> i32 {
  %ignored = llvm.call @setjmp(%buffer) : (!llvm.ptr) -> i32
  llvm.return %n : i32
}
