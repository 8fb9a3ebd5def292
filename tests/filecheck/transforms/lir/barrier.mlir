// RUN: xdsl-opt %s -p 'lowerdeck-codegen{target=x86_64}' -t lir-asm | filecheck %s

// The first load stays ahead of the second, although its one user could have folded it.
// CHECK-LABEL: ordered:
// CHECK-NEXT: .cfi_startproc
// CHECK-NEXT: movl (%rdi), [[FIRST:%[a-z0-9]+]]
// CHECK-NEXT: movl (%rsi), [[SECOND:%[a-z0-9]+]]
// CHECK-NEXT: subl [[FIRST]], [[SECOND]]
llvm.func @ordered(%p: !llvm.ptr, %q: !llvm.ptr) -> i32 {
  %first = llvm.load %p : !llvm.ptr -> i32
  ext.barrier
  %second = llvm.load %q : !llvm.ptr -> i32
  %difference = llvm.sub %second, %first : i32
  llvm.return %difference : i32
}
