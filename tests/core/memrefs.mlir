// Each op of `memref`, shown through MLIR's own printing, which gives offsets and strides away.
!any = memref<*xi32>
!row = memref<?xi32, strided<[?], offset: ?>>
!pair = memref<2xi32, strided<[1], offset: ?>>
!matrix = memref<?x?xi32, strided<[?, ?], offset: ?>>
#semi_affine = affine_map<(i, j)[s, t, u] -> (i * t + s + j * u)>

memref.global "private" constant @table : memref<3x4xi32> =
  dense<[[0, 1, 2, 3], [10, 11, 12, 13], [20, 21, 22, 23]]> {alignment = 64}
memref.global @cell : memref<i32> = uninitialized
memref.global "private" @shape : memref<3xi32> = dense<[2, 1, 6]>
memref.global "private" @wide_shape : memref<3xindex> = dense<[3, 2, 2]>

func.func private @printMemrefI32(!any)
func.func private @printMemrefF32(memref<*xf32>) attributes {llvm.emit_c_interface}
func.func private @printI64(i64)
func.func private @printNewline()

func.func @show(%n: index) {
  %wide = arith.index_cast %n : index to i64
  call @printI64(%wide) : (i64) -> ()
  call @printNewline() : () -> ()
  return
}

func.func @show_row(%row: !row) attributes {no_inline} {
  %any = memref.cast %row : !row to !any
  call @printMemrefI32(%any) : (!any) -> ()
  return
}

func.func @show_matrix(%matrix: !matrix) attributes {no_inline} {
  %any = memref.cast %matrix : !matrix to !any
  call @printMemrefI32(%any) : (!any) -> ()
  return
}

// A bare pointer would lose the offset, on the way in and on the way out.
func.func @same_pair(%pair: !pair) -> (!pair, index) attributes {no_inline} {
  %base, %offset, %size, %stride = memref.extract_strided_metadata %pair
    : !pair -> memref<i32>, index, index, index
  return %pair, %offset : !pair, index
}

func.func @forget_rank(%matrix: !matrix) -> !any attributes {no_inline} {
  %any = memref.cast %matrix : !matrix to !any
  return %any : !any
}

func.func @views(%zero: index, %one: index, %two: index) attributes {no_inline} {
  %table = memref.get_global @table : memref<3x4xi32>
  %corner = memref.subview %table[1, 1] [2, 2] [1, 2]
    : memref<3x4xi32> to memref<2x2xi32, strided<[4, 2], offset: 5>>
  %0 = memref.cast %corner : memref<2x2xi32, strided<[4, 2], offset: 5>> to !matrix
  call @show_matrix(%0) : (!matrix) -> ()
  %1 = memref.subview %table[%zero, %one] [%two, %two] [%two, %one]
    : memref<3x4xi32> to memref<?x?xi32, #semi_affine>
  %2 = memref.cast %1 : memref<?x?xi32, #semi_affine> to !matrix
  %turned = memref.transpose %2 (i, j) -> (j, i) : !matrix to !matrix
  call @show_matrix(%turned) : (!matrix) -> ()
  %column = memref.subview %turned[0, %one] [%two, 1] [1, 1] : !matrix to !row
  call @show_row(%column) : (!row) -> ()
  %minus = arith.subi %zero, %one : index
  %backwards = memref.subview %table[2, 3] [1, %two] [1, %minus] : memref<3x4xi32>
    to memref<?xi32, strided<[?], offset: 11>>
  %3 = memref.cast %backwards : memref<?xi32, strided<[?], offset: 11>> to !row
  call @show_row(%3) : (!row) -> ()
  %pair = memref.subview %table[%two, %one] [1, 2] [1, 1] : memref<3x4xi32> to !pair
  %again, %offset = call @same_pair(%pair) : (!pair) -> (!pair, index)
  call @show(%offset) : (index) -> ()
  %4 = memref.cast %again : !pair to !row
  call @show_row(%4) : (!row) -> ()

  %any = call @forget_rank(%0) : (!matrix) -> !any
  %other = call @forget_rank(%turned) : (!matrix) -> !any
  call @printMemrefI32(%any) : (!any) -> ()
  %rank = memref.rank %other : !any
  call @show(%rank) : (index) -> ()
  %size = memref.dim %other, %one : !any
  call @show(%size) : (index) -> ()
  %5 = memref.reinterpret_cast %any to offset: [%two], sizes: [%two], strides: [%two] : !any to !row
  call @show_row(%5) : (!row) -> ()
  %6 = memref.reinterpret_cast %0 to offset: [%one], sizes: [%two], strides: [%zero] : !matrix to !row
  call @show_row(%6) : (!row) -> ()
  %here = memref.extract_aligned_pointer_as_index %any : !any -> index
  %there = memref.extract_aligned_pointer_as_index %again : !pair -> index
  %distance = arith.subi %here, %there : index
  call @show(%distance) : (index) -> ()
  %far = memref.memory_space_cast %0 : !matrix to memref<?x?xi32, strided<[?, ?], offset: ?>, 1>
  %near = memref.memory_space_cast %far : memref<?x?xi32, strided<[?, ?], offset: ?>, 1> to !matrix
  call @show_matrix(%near) : (!matrix) -> ()
  return
}

func.func @shapes(%one: index, %two: index, %three: index) attributes {no_inline} {
  %table = memref.get_global @table : memref<3x4xi32>
  %open = memref.cast %table : memref<3x4xi32> to memref<?x?xi32>
  %size = memref.dim %open, %one : memref<?x?xi32>
  call @show(%size) : (index) -> ()
  %flat = memref.collapse_shape %open [[0, 1]] : memref<?x?xi32> into memref<?xi32>
  %cube = memref.expand_shape %flat [[0, 1, 2]] output_shape [2, %three, 2]
    : memref<?xi32> into memref<2x?x2xi32>
  %0 = memref.cast %cube : memref<2x?x2xi32> to !any
  call @printMemrefI32(%0) : (!any) -> ()
  %thin = memref.subview %table[0, 2] [3, 1] [1, 1]
    : memref<3x4xi32> to memref<3x1xi32, strided<[4, 1], offset: 2>>
  %column = memref.collapse_shape %thin [[0, 1]]
    : memref<3x1xi32, strided<[4, 1], offset: 2>> into memref<3xi32, strided<[4], offset: 2>>
  %1 = memref.cast %column : memref<3xi32, strided<[4], offset: 2>> to !row
  call @show_row(%1) : (!row) -> ()
  %wide = memref.expand_shape %1 [[0, 1]] output_shape [1, %three]
    : !row into memref<1x?xi32, strided<[?, ?], offset: ?>>
  %matrix = memref.cast %wide : memref<1x?xi32, strided<[?, ?], offset: ?>> to !matrix
  call @show_matrix(%matrix) : (!matrix) -> ()

  %shape = memref.get_global @shape : memref<3xi32>
  %ranked = memref.reshape %open(%shape) : (memref<?x?xi32>, memref<3xi32>) -> memref<?x1x?xi32>
  %2 = memref.cast %ranked : memref<?x1x?xi32> to !any
  call @printMemrefI32(%2) : (!any) -> ()
  %wide_shape = memref.get_global @wide_shape : memref<3xindex>
  %some = memref.cast %wide_shape : memref<3xindex> to memref<?xindex>
  %unranked = memref.reshape %0(%some) : (!any, memref<?xindex>) -> !any
  call @printMemrefI32(%unranked) : (!any) -> ()

  %bytes = memref.alloc() {alignment = 128} : memref<64xi8>
  %promised = memref.assume_alignment %bytes, 128 : memref<64xi8>
  %shift = arith.constant 8 : index
  %view = memref.view %promised[%shift][%three] : memref<64xi8> to memref<?x4xi32>
  memref.copy %table, %view : memref<3x4xi32> to memref<?x4xi32>
  %3 = memref.cast %view : memref<?x4xi32> to !matrix
  call @show_matrix(%3) : (!matrix) -> ()
  memref.dealloc %bytes : memref<64xi8>
  return
}

func.func @copies(%zero: index, %two: index, %three: index) attributes {no_inline} {
  %table = memref.get_global @table : memref<3x4xi32>
  %part = memref.subview %table[0, 1] [%three, %two] [1, 2]
    : memref<3x4xi32> to memref<?x?xi32, strided<[4, 2], offset: 1>>
  %from = memref.cast %part : memref<?x?xi32, strided<[4, 2], offset: 1>> to !any
  %a = memref.alloc(%three, %two) {alignment = 64} : memref<?x?xi32>
  %b = memref.alloca(%two, %three) : memref<?x?xi32>
  %c = memref.alloc(%three) : memref<?x2xi32>
  %turned = memref.transpose %b (i, j) -> (j, i)
    : memref<?x?xi32> to memref<?x?xi32, strided<[1, ?]>>
  %any_a = memref.cast %a : memref<?x?xi32> to !any
  %any_b = memref.cast %b : memref<?x?xi32> to !any
  %any_c = memref.cast %c : memref<?x2xi32> to !any
  %any_turned = memref.cast %turned : memref<?x?xi32, strided<[1, ?]>> to !any
  memref.copy %from, %a : !any to memref<?x?xi32>
  memref.copy %from, %any_turned : !any to !any
  memref.copy %a, %c : memref<?x?xi32> to memref<?x2xi32>
  %empty = memref.subview %table[0, 0] [%zero, %two] [1, 2]
    : memref<3x4xi32> to memref<?x?xi32, strided<[4, 2]>>
  %nowhere = memref.subview %a[0, 0] [%zero, %two] [1, 1]
    : memref<?x?xi32> to memref<?x?xi32, strided<[?, 1]>>
  memref.copy %empty, %nowhere : memref<?x?xi32, strided<[4, 2]>> to memref<?x?xi32, strided<[?, 1]>>
  call @printMemrefI32(%any_a) : (!any) -> ()
  call @printMemrefI32(%any_b) : (!any) -> ()
  call @printMemrefI32(%any_c) : (!any) -> ()
  memref.dealloc %any_a : !any
  memref.dealloc %c : memref<?x2xi32>
  return
}

func.func @storage(%zero: index, %one: index, %two: index) attributes {no_inline} {
  %half = arith.constant 0.5 : f32
  %short = memref.alloc(%one) : memref<?xf32>
  memref.store %half, %short[%zero] {alignment = 4} : memref<?xf32>
  %long = memref.realloc %short {alignment = 32} : memref<?xf32> to memref<100xf32>
  memref.prefetch %long[%one], write, locality<3>, data : memref<100xf32>
  memref.store %half, %long[%one] : memref<100xf32>
  %two_left = memref.realloc %long(%two) : memref<100xf32> to memref<?xf32>
  %old = memref.atomic_rmw addf %half, %two_left[%zero] : (f32, memref<?xf32>) -> f32
  %0 = memref.cast %two_left : memref<?xf32> to memref<*xf32>
  call @printMemrefF32(%0) : (memref<*xf32>) -> ()

  // Each iteration's descriptor lives on, in memory and in the loop's own values.
  %table = memref.get_global @table : memref<3x4xi32>
  %cell = memref.get_global @cell : memref<i32>
  %rows = memref.alloca() : memref<2x!row>
  %first = memref.cast %cell : memref<i32> to !any
  %last:2 = scf.for %i = %zero to %two step %one iter_args(%p = %first, %q = %first) -> (!any, !any) {
    %row = memref.subview %table[%i, %i] [1, %two] [1, %one] : memref<3x4xi32> to !row
    memref.store %row, %rows[%i] : memref<2x!row>
    %any = memref.cast %row : !row to !any
    scf.yield %q, %any : !any, !any
  }
  call @printMemrefI32(%last#0) : (!any) -> ()
  %kept = memref.load %rows[%one] {nontemporal = true} : memref<2x!row>
  %distinct:2 = memref.distinct_objects %kept, %cell : !row, memref<i32>
  call @show_row(%distinct#0) : (!row) -> ()
  %seven = memref.alloca_scope -> i32 {
    %slot = memref.alloca(%two) : memref<?xi32>
    %c7 = arith.constant 7 : i32
    memref.store %c7, %slot[%one] : memref<?xi32>
    %x = memref.load %slot[%one] : memref<?xi32>
    memref.alloca_scope.return %x : i32
  }
  memref.store %seven, %distinct#1[] : memref<i32>
  %was = memref.generic_atomic_rmw %distinct#1[] : memref<i32> {
  ^bb0(%x: i32):
    %square = arith.muli %x, %x : i32
    memref.atomic_yield %square : i32
  }
  %between = memref.atomic_rmw addi %was, %distinct#1[] : (i32, memref<i32>) -> i32
  call @printMemrefI32(%first) : (!any) -> ()
  memref.dealloc %two_left : memref<?xf32>
  return
}

func.func @main() {
  %0 = arith.constant 0 : index
  %1 = arith.constant 1 : index
  %2 = arith.constant 2 : index
  %3 = arith.constant 3 : index
  call @views(%0, %1, %2) : (index, index, index) -> ()
  call @shapes(%1, %2, %3) : (index, index, index) -> ()
  call @copies(%0, %2, %3) : (index, index, index) -> ()
  call @storage(%0, %1, %2) : (index, index, index) -> ()
  return
}
