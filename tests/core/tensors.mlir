// Each op on tensors. `@main` prints the same under MLIR, which test_tensors.py checks.
!square = tensor<4x4xf32>
!matrix = tensor<?x?xf32>
#identity = affine_map<(i, j) -> (i, j)>

func.func private @printMemrefF32(tensor<*xf32>)
func.func private @printI64(i64)
func.func private @printNewline()

func.func @show(%t: !matrix) {
  %any = tensor.cast %t : !matrix to tensor<*xf32>
  call @printMemrefF32(%any) : (tensor<*xf32>) -> ()
  return
}

func.func @show_square(%t: !square) {
  %matrix = tensor.cast %t : !square to !matrix
  call @show(%matrix) : (!matrix) -> ()
  return
}

func.func @counting(%rows: index, %columns: index) -> !matrix {
  %t = tensor.generate %rows, %columns {
  ^bb0(%i: index, %j: index):
    %row = arith.muli %i, %columns : index
    %at = arith.addi %row, %j : index
    %int = arith.index_cast %at : index to i32
    %float = arith.sitofp %int : i32 to f32
    tensor.yield %float : f32
  } : !matrix
  return %t : !matrix
}

func.func @making(%t: !matrix, %two: index) {
  %a = arith.constant 1.5 : f32
  %b = arith.constant -2.0 : f32
  %splat = tensor.splat %a[%two, %two] : !matrix
  call @show(%splat) : (!matrix) -> ()
  %listed = tensor.from_elements %a, %b, %b, %a, %a, %a, %b, %b : tensor<2x4xf32>
  %joined = tensor.concat dim(0) %listed, %t, %listed : (tensor<2x4xf32>, !matrix, tensor<2x4xf32>) -> !matrix
  call @show(%joined) : (!matrix) -> ()
  %padded = tensor.pad %t low[1, %two] high[%two, 0] {
  ^bb0(%i: index, %j: index):
    %int = arith.index_cast %j : index to i32
    %float = arith.sitofp %int : i32 to f32
    tensor.yield %float : f32
  } : !matrix to tensor<7x?xf32>
  %any = tensor.cast %padded : tensor<7x?xf32> to !matrix
  call @show(%any) : (!matrix) -> ()
  %border = tensor.pad %listed nofold low[1, 0] high[1, 0] {
  ^bb0(%i: index, %j: index):
    tensor.yield %b : f32
  } : tensor<2x4xf32> to !square
  call @show_square(%border) : (!square) -> ()
  return
}

func.func @elementwise(%t: !matrix) {
  %root = math.sqrt %t : !matrix
  %less = arith.cmpf olt, %root, %t : !matrix
  %int = arith.fptosi %t : !matrix to tensor<?x?xi32>
  %low, %high = arith.mului_extended %int, %int : tensor<?x?xi32>
  %squared = arith.sitofp %low : tensor<?x?xi32> to !matrix
  %picked = arith.select %less, %squared, %root : tensor<?x?xi1>, !matrix
  call @show(%picked) : (!matrix) -> ()
  return
}

func.func @views(%t: !matrix, %two: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %x = arith.constant 99.0 : f32
  %square = tensor.cast %t : !matrix to !square
  %column = tensor.extract_slice %square[0, %c1] [4, 1] [1, 1] : !square to tensor<4xf32>
  %folded = tensor.expand_shape %column [[0, 1]] output_shape [2, 2] : tensor<4xf32> into tensor<2x2xf32>
  %corner = tensor.extract %folded[%c1, %c0] : tensor<2x2xf32>
  %middle = tensor.extract_slice %square[1, 1] [2, 2] [1, 1] : !square to tensor<2x2xf32>
  %flat = tensor.collapse_shape %middle [[0, 1]] : tensor<2x2xf32> into tensor<4xf32>
  %marked = tensor.insert %corner into %flat[%c0] : tensor<4xf32>
  %back = tensor.insert_slice %marked into %square[3, 0] [1, 4] [1, 1] : tensor<4xf32> into !square
  call @show_square(%back) : (!square) -> ()
  %rows = tensor.extract_slice %square[2, 0] [2, 4] [1, 1] : !square to tensor<2x4xf32>
  %eight = tensor.collapse_shape %rows [[0, 1]] : tensor<2x4xf32> into tensor<8xf32>
  %last = tensor.extract %eight[%two] : tensor<8xf32>
  %changed = tensor.insert %last into %t[%c0, %c0] : !matrix
  %c8 = arith.constant 8 : index
  %shape = tensor.from_elements %c8, %two : tensor<2xindex>
  %tall = tensor.reshape %changed(%shape) : (!matrix, tensor<2xindex>) -> !matrix
  call @show(%tall) : (!matrix) -> ()
  %any = tensor.cast %tall : !matrix to tensor<*xf32>
  %rank = tensor.rank %any : tensor<*xf32>
  %size = tensor.dim %any, %c0 : tensor<*xf32>
  %sum = arith.addi %rank, %size : index
  %int = arith.index_cast %sum : index to i64
  call @printI64(%int) : (i64) -> ()
  call @printNewline() : () -> ()
  return
}

func.func @buffers(%t: !matrix, %two: index) {
  %c0 = arith.constant 0 : index
  %x = arith.constant 99.0 : f32
  %copy = bufferization.alloc_tensor() copy(%t) : !matrix
  %m = bufferization.to_buffer %copy : !matrix to memref<?x?xf32>
  memref.store %x, %m[%c0, %two] : memref<?x?xf32>
  %seen = bufferization.to_tensor %m restrict : memref<?x?xf32> to !matrix
  call @show(%seen) : (!matrix) -> ()
  call @show(%t) : (!matrix) -> ()
  %c4 = arith.constant 4 : index
  %fresh = bufferization.alloc_tensor(%c4, %c4) : !matrix
  %filled = bufferization.materialize_in_destination %t in %fresh : (!matrix, !matrix) -> !matrix
  call @show(%filled) : (!matrix) -> ()
  bufferization.dealloc_tensor %filled : !matrix
  return
}

func.func @vectors(%t: !matrix, %two: index) {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %v = vector.transfer_read %t[%two, %two], %zero : !matrix, vector<4xf32>
  %once = vector.transfer_write %v, %t[%c0, %c0] : vector<4xf32>, !matrix
  %mask = vector.create_mask %two : vector<4xi1>
  %twice = vector.mask %mask { vector.transfer_write %v, %once[%two, %c0] : vector<4xf32>, !matrix } : vector<4xi1> -> !matrix
  call @show(%twice) : (!matrix) -> ()
  call @show(%t) : (!matrix) -> ()
  return
}

func.func @several_results(%t: !matrix, %two: index) {
  %c4 = arith.constant 4 : index
  %empty = tensor.empty(%c4, %c4) : !matrix
  %r:2 = linalg.generic {indexing_maps = [#identity, #identity, #identity], iterator_types = ["parallel", "parallel"]}
      ins(%t : !matrix) outs(%empty, %empty : !matrix, !matrix) {
  ^bb0(%x: f32, %a: f32, %b: f32):
    %minus = arith.negf %x : f32
    %twice = arith.addf %x, %x : f32
    linalg.yield %minus, %twice : f32, f32
  } -> (!matrix, !matrix)
  call @show(%r#0) : (!matrix) -> ()
  call @show(%r#1) : (!matrix) -> ()
  %ones = arith.constant dense<1.0> : tensor<4xf32>
  %start = tensor.cast %ones : tensor<4xf32> to tensor<?xf32>
  %s:2 = linalg.reduce ins(%r#0, %r#1 : !matrix, !matrix) outs(%start, %start : tensor<?xf32>, tensor<?xf32>) dimensions = [1]
    (%x: f32, %y: f32, %a: f32, %b: f32) {
      %sum = arith.addf %a, %x : f32
      %most = arith.maximumf %b, %y : f32
      linalg.yield %sum, %most : f32, f32
    }
  %both = tensor.concat dim(0) %s#0, %s#1 : (tensor<?xf32>, tensor<?xf32>) -> tensor<8xf32>
  %any = tensor.cast %both : tensor<8xf32> to tensor<*xf32>
  call @printMemrefF32(%any) : (tensor<*xf32>) -> ()
  return
}

func.func @main() {
  %two = arith.constant 2 : index
  %four = arith.constant 4 : index
  %t = call @counting(%four, %four) : (index, index) -> !matrix
  call @making(%t, %two) : (!matrix, index) -> ()
  call @elementwise(%t) : (!matrix) -> ()
  call @views(%t, %two) : (!matrix, index) -> ()
  call @buffers(%t, %two) : (!matrix, index) -> ()
  call @vectors(%t, %two) : (!matrix, index) -> ()
  call @several_results(%t, %two) : (!matrix, index) -> ()
  call @show(%t) : (!matrix) -> ()
  return
}
