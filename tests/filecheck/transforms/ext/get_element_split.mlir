// RUN: xdsl-opt %s --split-input-file -p ext-get-element-split | filecheck %s
// RUN: xdsl-opt %s --split-input-file -p ext-get-element-split,ext-instruction-selection | filecheck %s --check-prefix=MERGED

// CHECK-LABEL: @element
// CHECK-NEXT: %[[ROW:.*]] = llvm.getelementptr inbounds %p[0, %i] {{.*}}, !llvm.array<4 x !llvm.array<5 x i32>>
// CHECK-NEXT: %[[ITEM:.*]] = llvm.getelementptr inbounds %[[ROW]][0, %j] {{.*}}, !llvm.array<5 x i32>
// CHECK-NEXT: llvm.return %[[ITEM]]
// MERGED-LABEL: @element
// MERGED-NEXT: llvm.getelementptr inbounds %p[0, %i, %j]
llvm.func @element(%p: !llvm.ptr, %i: i32, %j: i32) -> !llvm.ptr {
  %a = llvm.getelementptr inbounds %p[0, %i, %j] : (!llvm.ptr, i32, i32) -> !llvm.ptr, !llvm.array<4 x !llvm.array<5 x i32>>
  llvm.return %a : !llvm.ptr
}

// -----

// CHECK-LABEL: @field
// CHECK-NEXT: %[[ITEM:.*]] = llvm.getelementptr %p[%i]
// CHECK-NEXT: llvm.getelementptr %[[ITEM]][0, 1] {{.*}}, !llvm.struct<(i8, i64)>
llvm.func @field(%p: !llvm.ptr, %i: i64) -> !llvm.ptr {
  %a = llvm.getelementptr %p[%i, 1] : (!llvm.ptr, i64) -> !llvm.ptr, !llvm.struct<(i8, i64)>
  llvm.return %a : !llvm.ptr
}

// -----

// One index that counts is left alone.
// CHECK-LABEL: @single
// CHECK-NEXT: %a = llvm.getelementptr %p[0, %i]
llvm.func @single(%p: !llvm.ptr, %i: i64) -> !llvm.ptr {
  %a = llvm.getelementptr %p[0, %i] : (!llvm.ptr, i64) -> !llvm.ptr, !llvm.array<4 x i32>
  llvm.return %a : !llvm.ptr
}
