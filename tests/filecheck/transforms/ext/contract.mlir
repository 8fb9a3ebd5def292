// RUN: xdsl-opt %s -p 'ext-set-march{march="x86-64-v3"},ext-contract{target=x86_64}' | filecheck %s
// RUN: xdsl-opt %s -p 'ext-contract{target=x86_64}' | filecheck %s --check-prefix NO-FMA

// NO-FMA-NOT: ext.intrinsic

// CHECK: module attributes {ext.march = "x86-64-v3"}
// CHECK-LABEL: @difference
// CHECK-NEXT: %[[NEGATED:.*]] = llvm.fneg %a
// CHECK-NEXT: ext.intrinsic fma(%[[NEGATED]], %b, %c) : vector<8xf32>
llvm.func @difference(%a: vector<8xf32>, %b: vector<8xf32>, %c: vector<8xf32>) -> vector<8xf32> {
  %product = llvm.fmul %a, %b {fastmathFlags = #llvm.fastmath<contract>} : vector<8xf32>
  %rest = llvm.fsub %c, %product {fastmathFlags = #llvm.fastmath<contract>} : vector<8xf32>
  llvm.return %rest : vector<8xf32>
}

// The product is needed anyway.
// CHECK-LABEL: @stays
// CHECK-NOT: ext.intrinsic
llvm.func @stays(%x: f64, %p: !llvm.ptr) -> f64 {
  %square = llvm.fmul %x, %x {fastmathFlags = #llvm.fastmath<contract>} : f64
  llvm.store %square, %p : f64, !llvm.ptr
  %sum = llvm.fadd %square, %x {fastmathFlags = #llvm.fastmath<contract>} : f64
  llvm.return %sum : f64
}
