// REQUIRES: cc
// RUN: lowerdeck run %s | filecheck %s

// What MLIR cannot lower, or lowers to another result than its definitions give.

memref.global "private" @flags : memref<6xi1> = dense<[true, false, true, true, false, true]>
memref.global "private" @grid : memref<2x3xi32> = dense<[[1, 2, 3], [4, 5, 6]]>
memref.global "private" @pairs : memref<2xvector<2xi32>>

func.func @main() {
  %0 = arith.constant 0 : index
  %1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %grid = memref.get_global @grid : memref<2x3xi32>
  %mask = arith.constant dense<[[false, true], [true, true]]> : vector<2x2xi1>
  %corner = arith.constant dense<[[true, false], [true, true]]> : vector<2x2xi1>
  %others = arith.constant dense<[[-1, -2], [-3, -4]]> : vector<2x2xi32>

  // Each lane of i1 is an element.
  // CHECK: ( 0, 1, 1, 0 )
  %flags = memref.get_global @flags : memref<6xi1>
  %bits = vector.load %flags[%1] : memref<6xi1>, vector<4xi1>
  vector.print %bits : vector<4xi1>

  // A lane that is off takes no part in a maximum.
  // CHECK-NEXT: -4
  %negative = arith.constant dense<[-3.0, -4.0]> : vector<2xf32>
  %second = vector.extract %mask[0] : vector<2xi1> from vector<2x2xi1>
  %most = vector.mask %second {
    vector.reduction <maximumf>, %negative : vector<2xf32> into f32
  } : vector<2xi1> -> f32
  vector.print %most : f32

  // Each row expands by itself.
  // CHECK-NEXT: ( ( -1, 2 ), ( 5, 6 ) )
  %expanded = vector.expandload %grid[%0, %1], %mask, %others
    : memref<2x3xi32>, vector<2x2xi1>, vector<2x2xi32> into vector<2x2xi32>
  vector.print %expanded : vector<2x2xi32>

  // The mask is in the order of memory, and the passthru value in that of the result.
  // CHECK-NEXT: ( ( 1, 4 ), ( -3, 5 ) )
  %transposed = vector.mask %corner, %others {
    vector.transfer_read %grid[%0, %0], %zero {permutation_map = affine_map<(i, j) -> (j, i)>}
      : memref<2x3xi32>, vector<2x2xi32>
  } : vector<2x2xi1> -> vector<2x2xi32>
  vector.print %transposed : vector<2x2xi32>

  // In a memref of vectors, whole elements are in or out of bounds.
  // CHECK-NEXT: ( ( 0, 0 ), ( -1, -2 ), ( 7, 8 ) )
  %pairs = memref.get_global @pairs : memref<2xvector<2xi32>>
  %padding = arith.constant dense<[7, 8]> : vector<2xi32>
  vector.transfer_write %others, %pairs[%1] : vector<2x2xi32>, memref<2xvector<2xi32>>
  %three = vector.transfer_read %pairs[%0], %padding : memref<2xvector<2xi32>>, vector<3x2xi32>
  vector.print %three : vector<3x2xi32>
  return
}
