// The 6 x 16 block at the heart of a matrix product.
func.func @kernel(%a: memref<256x6xf32>, %b: memref<256x16xf32>, %c: memref<6x16xf32>) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %depth = arith.constant 256 : index
  %padding = arith.constant 0.0 : f32
  %start = vector.transfer_read %c[%zero, %zero], %padding {in_bounds = [true, true]}
    : memref<6x16xf32>, vector<6x16xf32>
  %total = scf.for %k = %zero to %depth step %one iter_args(%sum = %start) -> vector<6x16xf32> {
    %column = vector.load %a[%k, %zero] : memref<256x6xf32>, vector<6xf32>
    %row = vector.load %b[%k, %zero] : memref<256x16xf32>, vector<16xf32>
    %next = vector.outerproduct %column, %row, %sum : vector<6xf32>, vector<16xf32>
    scf.yield %next : vector<6x16xf32>
  }
  vector.transfer_write %total, %c[%zero, %zero] {in_bounds = [true, true]}
    : vector<6x16xf32>, memref<6x16xf32>
  return
}
