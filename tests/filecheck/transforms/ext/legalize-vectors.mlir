// RUN: xdsl-opt %s -p 'ext-set-march{march="x86-64"},ext-legalize-vectors{target=x86_64},ssa-verify' | filecheck %s
// RUN: xdsl-opt %s -p 'ext-legalize-vectors{target=riscv64},ssa-verify' | filecheck %s --check-prefix RV

// RV-NOT: vector<

// What the CPU has stays as it is.
// CHECK-LABEL: @native
// CHECK-NEXT:  %sum = llvm.add %a, %a : vector<4xi32>
// CHECK-NEXT:  llvm.return %sum
llvm.func @native(%a: vector<4xi32>) -> vector<4xi32> {
  %sum = llvm.add %a, %a : vector<4xi32>
  llvm.return %sum : vector<4xi32>
}

// Five lanes are a register and a scalar.
// CHECK-LABEL: @five
// CHECK:       llvm.load {{.*}} -> vector<4xf32>
// CHECK:       llvm.load {{.*}} -> f32
// CHECK:       llvm.fmul {{.*}} : vector<4xf32>
// CHECK-NEXT:  llvm.fmul {{.*}} : f32
llvm.func @five(%p: !llvm.ptr) {
  %v = llvm.load %p : !llvm.ptr -> vector<5xf32>
  %square = llvm.fmul %v, %v : vector<5xf32>
  llvm.store %square, %p : vector<5xf32>, !llvm.ptr
  llvm.return
}

// An unsigned comparison is a signed one with the top bits flipped, and its mask is wide.
// CHECK-LABEL: @unsigned
// CHECK:       ext.constant [-2147483648]
// CHECK:       %[[MASK:.*]] = ext.compare "sgt" {{.*}} to vector<4xi32>
// CHECK-NEXT:  ext.blend %[[MASK]]
llvm.func @unsigned(%a: vector<4xi32>, %b: vector<4xi32>) -> vector<4xi32> {
  %less = ext.compare "ult" %a, %b : vector<4xi32> to vector<4xi1>
  %least = ext.blend %less, %a, %b : vector<4xi1>, vector<4xi32>
  llvm.return %least : vector<4xi32>
}

// CHECK-LABEL: @long
// CHECK:       llvm.cond_br
// CHECK:       llvm.add {{.*}} : vector<4xi32>
// CHECK-NEXT:  llvm.add {{.*}} : vector<4xi32>
// CHECK-NOT:   llvm.add {{.*}} : vector<4xi32>
llvm.func @long(%p: !llvm.ptr) {
  %v = llvm.load %p : !llvm.ptr -> vector<65536xi32>
  %sum = llvm.add %v, %v : vector<65536xi32>
  llvm.store %sum, %p : vector<65536xi32>, !llvm.ptr
  llvm.return
}
