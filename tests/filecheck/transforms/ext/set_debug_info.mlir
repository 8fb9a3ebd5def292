// RUN: lowerdeck opt %s -p 'ext-set-debug-info{directory="/src" version=4},ssa-inline,ssa-licm' | filecheck %s
// RUN: lowerdeck opt %s -p 'ext-set-debug-info,ext-set-debug-info{strip=true}' | filecheck %s --check-prefix=STRIPPED

// CHECK: ext.debug_info = {file = "{{.*}}set_debug_info.mlir", directory = "/src", version = 4 : i64}
// STRIPPED-NOT: ext.debug_info
// STRIPPED-NOT: loc(
// STRIPPED: llvm.func @use

llvm.func @use(i32) -> i1

llvm.func internal @step(%x: i32) -> i1 {
  %square = llvm.mul %x, %x : i32 loc("a.c":2:5)
  %again = llvm.call @use(%square) : (i32) -> i1 loc("a.c":3:5)
  llvm.return %again : i1
} loc("Step"("a.c":1:0))

// CHECK: llvm.mul {{.*}} loc(fused["a.c":2:5, "a.c":7:3])
// CHECK: llvm.call @use{{.*}} loc(callsite("Step"("a.c":3:5) at "a.c":8:5))
llvm.func @loop(%x: i32) {
  llvm.br ^body loc("a.c":7:3)
^body:
  %again = llvm.call @step(%x) : (i32) -> i1 loc("a.c":8:5)
  llvm.cond_br %again, ^body, ^end
^end:
  llvm.return
}
