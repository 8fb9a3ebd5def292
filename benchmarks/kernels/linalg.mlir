// More forms of `linalg`. Each `// call:` line gives the arguments: an array as TYPE[SHAPE].
!vector = memref<?xf32>
!matrix = memref<?x?xf32>
!batch = memref<?x?x?xf32>
!images = memref<?x?x?x?xf32>

// call: f32[1024,1024] f32[1024,1024] f32[1024,1024]
func.func @matmul_1024(%a: !matrix, %b: !matrix, %c: !matrix) {
  linalg.matmul ins(%a, %b : !matrix, !matrix) outs(%c : !matrix)
  return
}

// call: f32[256,256] f32[256,256] f32[256,256]
func.func @times_transpose(%a: !matrix, %b: !matrix, %c: !matrix) {
  linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>,
                                 affine_map<(m, n, k) -> (m, n)>]
    ins(%a, %b : !matrix, !matrix) outs(%c : !matrix)
  return
}

// call: f32[32,50,40] f32[32,40,60] f32[32,50,60]
func.func @batch_matmul(%a: !batch, %b: !batch, %c: !batch) {
  linalg.batch_matmul ins(%a, %b : !batch, !batch) outs(%c : !batch)
  return
}

// call: i8[200,200] i8[200,200] i32[200,200]
func.func @matmul_i8(%a: memref<?x?xi8>, %b: memref<?x?xi8>, %c: memref<?x?xi32>) {
  linalg.matmul ins(%a, %b : memref<?x?xi8>, memref<?x?xi8>) outs(%c : memref<?x?xi32>)
  return
}

// call: f32[500,400] f32[400] f32[500]
func.func @matvec(%a: !matrix, %x: !vector, %y: !vector) {
  linalg.matvec ins(%a, %x : !matrix, !vector) outs(%y : !vector)
  return
}

// call: f32[500,400] f32[400]
func.func @column_sums(%a: !matrix, %sums: !vector) {
  linalg.reduce { arith.addf } ins(%a : !matrix) outs(%sums : !vector) dimensions = [0]
  return
}

// call: f32[500,400] f32[500]
func.func @row_maxima(%a: !matrix, %maxima: !vector) {
  linalg.reduce { arith.maximumf } ins(%a : !matrix) outs(%maxima : !vector) dimensions = [1]
  return
}

// call: f32[1,30,30,32] f32[3,3,32,32] f32[1,28,28,32]
func.func @convolution_nhwc(%image: !images, %filter: !images, %out: !images) {
  linalg.conv_2d_nhwc_hwcf ins(%image, %filter : !images, !images) outs(%out : !images)
  return
}

// call: f32[1,64,64,32] f32[2,2] f32[1,32,32,32]
func.func @max_pool(%image: !images, %window: memref<2x2xf32>, %out: !images) {
  linalg.pooling_nhwc_max {strides = dense<2> : tensor<2xi64>}
    ins(%image, %window : !images, memref<2x2xf32>) outs(%out : !images)
  return
}

// call: f32[1000,1000] f32[1000,1000]
func.func @transpose(%a: !matrix, %b: !matrix) {
  linalg.transpose ins(%a : !matrix) outs(%b : !matrix) permutation = [1, 0]
  return
}

// call: f32[300,300] f32[300,300] f32[300]
func.func @squared_distances(%a: !matrix, %b: !matrix, %out: !vector) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = memref.dim %a, %c0 : !matrix
  %columns = memref.dim %a, %c1 : !matrix
  %t = memref.alloc(%rows, %columns) : !matrix
  linalg.sub ins(%a, %b : !matrix, !matrix) outs(%t : !matrix)
  linalg.square ins(%t : !matrix) outs(%t : !matrix)
  linalg.reduce { arith.addf } ins(%t : !matrix) outs(%out : !vector) dimensions = [1]
  memref.dealloc %t : !matrix
  return
}
