// REQUIRES: llc-22
// RUN: ROUNDTRIP
// RUN: xdsl-opt %s -p ext-legalize -t ll | llc-22 -o /dev/null
// RUN: xdsl-opt %s -t ll | llc-22 -o /dev/null
// RUN: xdsl-opt %s -p 'lowerdeck-optimize{target=riscv64},lowerdeck-codegen{target=riscv64}' -o /dev/null

// Every kind of `ext.vector`, as a release stored it.
// CHECK: ext.vector iota() : () -> vector<4xi32>
// CHECK: ext.vector shl(%a, %two) : (vector<4xi32>, i32) -> vector<4xi32>
llvm.func @lanes(%p: !llvm.ptr, %x: i32, %y: f32) -> i32 {
  %two = llvm.mlir.constant(2 : i32) : i32
  %a = llvm.load %p {alignment = 4 : i64} : !llvm.ptr -> vector<4xi32>
  %iota = ext.vector iota() : () -> vector<4xi32>
  %xs = ext.vector splat(%x) : (i32) -> vector<4xi32>
  %ys = ext.vector splat(%y) : (f32) -> vector<4xf32>
  %shl = ext.vector shl(%a, %two) : (vector<4xi32>, i32) -> vector<4xi32>
  %lshr = ext.vector lshr(%shl, %two) : (vector<4xi32>, i32) -> vector<4xi32>
  %ashr = ext.vector ashr(%lshr, %two) : (vector<4xi32>, i32) -> vector<4xi32>
  %add = ext.vector add(%ashr, %xs) : (vector<4xi32>, vector<4xi32>) -> vector<4xi32>
  %sub = ext.vector sub(%add, %iota) : (vector<4xi32>, vector<4xi32>) -> vector<4xi32>
  %mul = ext.vector mul(%sub, %a) : (vector<4xi32>, vector<4xi32>) -> vector<4xi32>
  %smulh = ext.vector smulh(%mul, %xs) : (vector<4xi32>, vector<4xi32>) -> vector<4xi32>
  %and = ext.vector and(%smulh, %iota) : (vector<4xi32>, vector<4xi32>) -> vector<4xi32>
  %or = ext.vector or(%and, %a) : (vector<4xi32>, vector<4xi32>) -> vector<4xi32>
  %xor = ext.vector xor(%or, %xs) : (vector<4xi32>, vector<4xi32>) -> vector<4xi32>
  %smin = ext.vector smin(%xor, %iota) : (vector<4xi32>, vector<4xi32>) -> vector<4xi32>
  %smax = ext.vector smax(%smin, %a) : (vector<4xi32>, vector<4xi32>) -> vector<4xi32>
  %eq = ext.vector eq(%smax, %a) : (vector<4xi32>, vector<4xi32>) -> vector<4xi32>
  %sgt = ext.vector sgt(%smax, %eq) : (vector<4xi32>, vector<4xi32>) -> vector<4xi32>
  %pick = ext.vector select(%sgt, %smax, %a) : (vector<4xi32>, vector<4xi32>, vector<4xi32>) -> vector<4xi32>
  %f = ext.vector sitofp(%pick) : (vector<4xi32>) -> vector<4xf32>
  %fadd = ext.vector fadd(%f, %ys) : (vector<4xf32>, vector<4xf32>) -> vector<4xf32>
  %fsub = ext.vector fsub(%fadd, %ys) : (vector<4xf32>, vector<4xf32>) -> vector<4xf32>
  %fmul = ext.vector fmul(%fsub, %ys) : (vector<4xf32>, vector<4xf32>) -> vector<4xf32>
  %fdiv = ext.vector fdiv(%fmul, %ys) : (vector<4xf32>, vector<4xf32>) -> vector<4xf32>
  %foeq = ext.vector foeq(%fdiv, %ys) : (vector<4xf32>, vector<4xf32>) -> vector<4xi32>
  %foeq_pick = ext.vector select(%foeq, %fdiv, %f) : (vector<4xi32>, vector<4xf32>, vector<4xf32>) -> vector<4xf32>
  %fogt = ext.vector fogt(%foeq_pick, %ys) : (vector<4xf32>, vector<4xf32>) -> vector<4xi32>
  %fogt_pick = ext.vector select(%fogt, %foeq_pick, %f) : (vector<4xi32>, vector<4xf32>, vector<4xf32>) -> vector<4xf32>
  %foge = ext.vector foge(%fogt_pick, %ys) : (vector<4xf32>, vector<4xf32>) -> vector<4xi32>
  %foge_pick = ext.vector select(%foge, %fogt_pick, %f) : (vector<4xi32>, vector<4xf32>, vector<4xf32>) -> vector<4xf32>
  %last = ext.vector lane(%foge_pick, %two) : (vector<4xf32>, i32) -> f32
  %r = ext.vector lane(%pick, %two) : (vector<4xi32>, i32) -> i32
  llvm.store %foge_pick, %p {alignment = 4 : i64} : vector<4xf32>, !llvm.ptr
  llvm.store %last, %p : f32, !llvm.ptr
  llvm.return %r : i32
}
