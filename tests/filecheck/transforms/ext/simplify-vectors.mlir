// RUN: xdsl-opt %s -p ext-simplify-vectors,ssa-dce,ssa-verify | filecheck %s

// A lane is found behind a shuffle and an insertion.
// CHECK-LABEL: @traced
// CHECK-NEXT:  llvm.return %x
llvm.func @traced(%v: vector<4xf32>, %x: f32) -> f32 {
  %one = llvm.mlir.constant(1 : i32) : i32
  %put = llvm.insertelement %x, %v[%one : i32] : vector<4xf32>
  %turned = llvm.shufflevector %v, %put [0, 5] : vector<4xf32>
  %lane = ext.extractelement %turned[%one : i32] : vector<2xf32>
  llvm.return %lane : f32
}

// An insertion at an unknown place may have replaced the lane.
// CHECK-LABEL: @unknown_place
// CHECK:       ext.extractelement %put
llvm.func @unknown_place(%v: vector<4xf32>, %x: f32, %i: i32) -> f32 {
  %one = llvm.mlir.constant(1 : i32) : i32
  %put = llvm.insertelement %x, %v[%i : i32] : vector<4xf32>
  %lane = ext.extractelement %put[%one : i32] : vector<4xf32>
  llvm.return %lane : f32
}

// CHECK-LABEL: @broadcast
// CHECK-NEXT:  ext.splat %{{.*}} : vector<3xi8>
// CHECK-NEXT:  llvm.return
llvm.func @broadcast(%x: i8) -> vector<3xi8> {
  %zero = llvm.mlir.constant(0 : i32) : i32
  %any = llvm.mlir.undef : vector<3xi8>
  %put = llvm.insertelement %x, %any[%zero : i32] : vector<3xi8>
  %all = llvm.shufflevector %put, %any [0, 0, 0] : vector<3xi8>
  llvm.return %all : vector<3xi8>
}

// CHECK-LABEL: @reversed_twice
// CHECK-NEXT:  llvm.return %v
llvm.func @reversed_twice(%v: vector<3xi8>) -> vector<3xi8> {
  %once = llvm.shufflevector %v, %v [2, 1, 0] : vector<3xi8>
  %twice = llvm.shufflevector %once, %once [2, 1, 0] : vector<3xi8>
  llvm.return %twice : vector<3xi8>
}

// CHECK-LABEL: @constants
// CHECK-NEXT:  ext.constant [770] : vector<1xi16>
llvm.func @constants() -> vector<1xi16> {
  %a = ext.constant [1, 2] : vector<2xi8>
  %b = ext.constant [1] : vector<2xi8>
  %sum = llvm.add %a, %b : vector<2xi8>
  %word = llvm.bitcast %sum : vector<2xi8> to vector<1xi16>
  llvm.return %word : vector<1xi16>
}

// Scalar rules hold in each lane, but only with a constant that is alike in all.
// CHECK-LABEL: @rules
// CHECK-NEXT:  %mixed = ext.constant [0, 1]
// CHECK-NEXT:  llvm.add %v{{.*}}, %mixed
llvm.func @rules(%v: vector<2xi32>) -> vector<2xi32> {
  %zeros = ext.constant [0] : vector<2xi32>
  %mixed = ext.constant [0, 1] : vector<2xi32>
  %same = llvm.add %zeros, %v : vector<2xi32>
  %sum = llvm.add %same, %mixed : vector<2xi32>
  llvm.return %sum : vector<2xi32>
}

// CHECK-LABEL: @masks
// CHECK:       llvm.load %p {alignment = 4 : i64}
// CHECK-NEXT:  ext.masked_store %p, %some
// CHECK-NEXT:  llvm.return
llvm.func @masks(%p: !llvm.ptr, %v: vector<2xf32>) {
  %all = ext.constant [1] : vector<2xi1>
  %none = ext.constant [0] : vector<2xi1>
  %some = ext.constant [0, 1] : vector<2xi1>
  %loaded = ext.masked_load %p, %all, %v : vector<2xi1>, vector<2xf32>
  ext.masked_store %p, %none, %v : vector<2xi1>, vector<2xf32>
  ext.masked_store %p, %some, %loaded : vector<2xi1>, vector<2xf32>
  llvm.return
}
