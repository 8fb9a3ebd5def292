// Each function prints a line. MLIR's own lowering says what the lines must be.

func.func private @print_integer(i64)
func.func private @end_line()

func.func private @show(%x: index) {
  %wide = arith.index_cast %x : index to i64
  func.call @print_integer(%wide) : (i64) -> ()
  func.return
}

func.func private @show_bits(%x: f32) {
  %bits = arith.bitcast %x : f32 to i32
  %wide = arith.extui %bits : i32 to i64
  func.call @print_integer(%wide) : (i64) -> ()
  func.return
}

"memref.global"() <{sym_name = "floats", sym_visibility = "public", type = memref<4xf32>,
  initial_value = dense<[0xFF800000, 0x7FA00001, 0x4CEB79A3, -0.0]> : tensor<4xf32>}> : () -> ()
"memref.global"() <{sym_name = "bits", sym_visibility = "private", type = memref<10xi1>,
  initial_value = dense<"0x0D02"> : tensor<10xi1>}> : () -> ()
"memref.global"() <{sym_name = "first", sym_visibility = "private", type = memref<10xi1>,
  initial_value = dense<"0xFF"> : tensor<10xi1>}> : () -> ()
"memref.global"() <{sym_name = "odd", sym_visibility = "private", type = memref<4xi24>,
  initial_value = dense<"0x010000FFFFFF000080030201"> : tensor<4xi24>}> : () -> ()
"memref.global"() <{sym_name = "ones", sym_visibility = "public", type = memref<300000xf32>,
  initial_value = dense<1.0> : tensor<300000xf32>}> : () -> ()
llvm.mlir.global external @wide(dense<-2> : tensor<200xi64>) : !llvm.array<200 x i64>
llvm.mlir.global external @text("\C3\A9\FF\00") : !llvm.array<4 x i8>
llvm.mlir.global external thread_local @mine(7 : i64) : i64

func.func @literals() {
  %floats = memref.get_global @floats : memref<4xf32>
  %odd = memref.get_global @odd : memref<4xi24>
  affine.for %i = 0 to 4 {
    %x = affine.load %floats[%i] : memref<4xf32>
    func.call @show_bits(%x) : (f32) -> ()
    %y = affine.load %odd[3 - %i] : memref<4xi24>
    %z = arith.index_cast %y : i24 to index
    func.call @show(%z) : (index) -> ()
  }
  %bits = memref.get_global @bits : memref<10xi1>
  %first = memref.get_global @first : memref<10xi1>
  affine.for %i = 0 to 10 {
    %x = affine.load %bits[%i] : memref<10xi1>
    %y = affine.load %first[%i] : memref<10xi1>
    %both = arith.andi %x, %y : i1
    %z = arith.index_cast %both : i1 to index
    func.call @show(%z) : (index) -> ()
  }
  %signalling = arith.constant 0xFFA00001 : f32
  func.call @show_bits(%signalling) : (f32) -> ()
  %ones = memref.get_global @ones : memref<300000xf32>
  %one = affine.load %ones[299999] : memref<300000xf32>
  func.call @show_bits(%one) : (f32) -> ()
  func.return
}

func.func @low() {
  %index = llvm.mlir.constant(199 : index) : i64
  %wide = llvm.mlir.addressof @wide : !llvm.ptr
  %last = llvm.getelementptr %wide[%index] : (!llvm.ptr, i64) -> !llvm.ptr, i64
  %a = llvm.load %last {volatile_} : !llvm.ptr -> i64
  func.call @print_integer(%a) : (i64) -> ()
  %text = llvm.mlir.addressof @text : !llvm.ptr
  %b = llvm.load %text {alignment = 1 : i64} : !llvm.ptr -> f32
  func.call @show_bits(%b) : (f32) -> ()
  %mine = llvm.mlir.addressof @mine : !llvm.ptr
  %c = llvm.load %mine : !llvm.ptr -> i64
  func.call @print_integer(%c) : (i64) -> ()
  %byte = llvm.mlir.constant(456 : i64) : i8
  %d = llvm.sext %byte : i8 to i64
  func.call @print_integer(%d) : (i64) -> ()
  func.return
}

func.func @loops(%n: index) {
  %from = arith.constant 100 : i8
  %to = arith.constant 200 : i8
  %step = arith.constant 40 : i8
  scf.for %i = %from to %to step %step : i8 {
    %x = arith.index_cast %i : i8 to index
    func.call @show(%x) : (index) -> ()
  } {unsignedCmp}
  affine.for %i = -4 to 9 step 2 {
    "affine.if"(%i, %n) <{condition = affine_set<(i)[n] : (i <= n, 2 * i >= -5, i mod 4 == 2)>}> ({
      func.call @show(%i) : (index) -> ()
      affine.yield
    }, {
      %least = "affine.min"(%i, %n) <{map = affine_map<(i)[n] -> (i * 10, n - i)>}> : (index, index) -> index
      func.call @show(%least) : (index) -> ()
      affine.yield
    }) : (index, index) -> ()
  }
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %folded = "scf.parallel"(%c0, %c2, %n, %n, %c2, %c2, %c2) <{operandSegmentSizes = array<i32: 2, 2, 2, 1>}> ({
  ^bb0(%i: index, %j: index):
    %item = arith.muli %i, %j : index
    scf.reduce(%item : index) {
    ^bb0(%a: index, %b: index):
      %sum = arith.addi %a, %b : index
      scf.reduce.return %sum : index
    }
  }) : (index, index, index, index, index, index, index) -> index
  func.call @show(%folded) : (index) -> ()
  func.return
}

func.func @views() {
  %m = memref.alloc() {alignment = 256 : i64} : memref<4x6xindex>
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 6 {
      %x = affine.apply affine_map<(i, j) -> (i * 10 + j)> (%i, %j)
      affine.store %x, %m[%i, %j] : memref<4x6xindex>
    }
  }
  %part = memref.subview %m[1, 1] [2, 3] [2, 2] : memref<4x6xindex> to memref<2x3xindex, strided<[12, 2], offset: 7>>
  %copy = memref.alloca() {alignment = 64 : i64} : memref<2x3xindex>
  "memref.copy"(%part, %copy) : (memref<2x3xindex, strided<[12, 2], offset: 7>>, memref<2x3xindex>) -> ()
  %column = memref.subview %m[0, 2] [4, 1] [1, 1] : memref<4x6xindex> to memref<4xindex, strided<[6], offset: 2>>
  %again = memref.reinterpret_cast %part to offset: [3], sizes: [3, 2], strides: [1, 8]
    : memref<2x3xindex, strided<[12, 2], offset: 7>> to memref<3x2xindex, strided<[1, 8], offset: 3>>
  affine.for %i = 0 to 3 {
    %a = affine.load %copy[1, %i] : memref<2x3xindex>
    %b = affine.load %column[%i + 1] : memref<4xindex, strided<[6], offset: 2>>
    %c = affine.load %again[%i, 1] : memref<3x2xindex, strided<[1, 8], offset: 3>>
    func.call @show(%a) : (index) -> ()
    func.call @show(%b) : (index) -> ()
    func.call @show(%c) : (index) -> ()
  }
  %at = "memref.extract_aligned_pointer_as_index"(%copy) : (memref<2x3xindex>) -> index
  %misaligned = affine.apply affine_map<()[at] -> (at mod 64)> ()[%at]
  func.call @show(%misaligned) : (index) -> ()
  memref.dealloc %m : memref<4x6xindex>
  func.return
}

func.func private @address(%cell: memref<index>) -> index {
  %at = "memref.extract_aligned_pointer_as_index"(%cell) : (memref<index>) -> index
  func.return %at : index
}

func.func @slots() {
  %list = memref.alloca() : memref<3xindex>
  affine.for %i = 0 to 3 {
    %cell = memref.alloca() : memref<index>
    memref.store %i, %cell[] : memref<index>
    %at = func.call @address(%cell) : (memref<index>) -> index
    affine.store %at, %list[%i] : memref<3xindex>
  }
  affine.for %i = 0 to 3 {
    %at = affine.load %list[%i] : memref<3xindex>
    %word = arith.index_cast %at : index to i64
    %pointer = llvm.inttoptr %word : i64 to !llvm.ptr
    %x = llvm.load %pointer : !llvm.ptr -> i64
    func.call @print_integer(%x) : (i64) -> ()
  }
  func.return
}

func.func @test() {
  %seven = arith.constant 7 : index
  func.call @literals() : () -> ()
  func.call @end_line() : () -> ()
  func.call @low() : () -> ()
  func.call @end_line() : () -> ()
  func.call @loops(%seven) : (index) -> ()
  func.call @end_line() : () -> ()
  func.call @views() : () -> ()
  func.call @end_line() : () -> ()
  func.call @slots() : () -> ()
  func.return
}
