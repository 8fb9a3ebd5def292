func.func @gcd(%a: i32, %b: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %last:2 = scf.while (%x = %a, %y = %b) : (i32, i32) -> (i32, i32) {
    %more = arith.cmpi ne, %y, %zero : i32
    scf.condition(%more) %x, %y : i32, i32
  } do {
  ^bb0(%u: i32, %v: i32):
    %rest = arith.remsi %u, %v : i32
    scf.yield %v, %rest : i32, i32
  }
  func.return %last#0 : i32
}

func.func @product(%a: memref<2x3xf64>, %b: memref<3x2xf64>, %c: memref<2x2xf64>) {
  %half = arith.constant 0.5 : f64
  linalg.fill ins(%half : f64) outs(%c : memref<2x2xf64>)
  linalg.matmul ins(%a, %b : memref<2x3xf64>, memref<3x2xf64>) outs(%c : memref<2x2xf64>)
  func.return
}

// out[i] = (i - 5) mod 3, floordiv 3 and ceildiv 3, for i below n.
func.func @residues(%n: index, %out: memref<8x3xindex>) {
  affine.for %i = 0 to %n {
    %mod = affine.apply affine_map<(d0) -> ((d0 - 5) mod 3)> (%i)
    %floor = affine.apply affine_map<(d0) -> ((d0 - 5) floordiv 3)> (%i)
    %ceil = affine.apply affine_map<(d0) -> ((d0 - 5) ceildiv 3)> (%i)
    affine.store %mod, %out[%i, 0] : memref<8x3xindex>
    affine.store %floor, %out[%i, 1] : memref<8x3xindex>
    affine.store %ceil, %out[%i, 2] : memref<8x3xindex>
  }
  func.return
}

func.func private @divisions(%a: i32, %b: i32) -> (i32, i32, i32) {
  %floor = arith.floordivsi %a, %b : i32
  %ceil = arith.ceildivsi %a, %b : i32
  %low, %high = arith.mulsi_extended %a, %b : i32
  func.return %floor, %ceil, %high : i32, i32, i32
}

func.func @pick(%which: index, %a: i32, %b: i32) -> i32 {
  %floor, %ceil, %high = func.call @divisions(%a, %b) : (i32, i32) -> (i32, i32, i32)
  %picked = scf.index_switch %which -> i32
  case 0 { scf.yield %floor : i32 }
  case 1 { scf.yield %ceil : i32 }
  default { scf.yield %high : i32 }
  func.return %picked : i32
}

func.func @least(%a: f32, %b: f32) -> f32 {
  %least = arith.minimumf %a, %b : f32
  func.return %least : f32
}

"memref.global"() <{sym_name = "grid", sym_visibility = "private", type = memref<3x3xi32>, initial_value = dense<[[1, 2, 3], [4, 5, 6], [7, 8, 9]]> : tensor<3x3xi32>}> : () -> ()

// The sum of one column of the grid, through a strided view, the heap and a reduction.
func.func @column(%j: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %grid = memref.get_global @grid : memref<3x3xi32>
  %rows = "memref.dim"(%grid, %c0) : (memref<3x3xi32>, index) -> index
  %inside = arith.cmpi ult, %j, %rows : index
  cf.assert %inside, "no such column"
  %view = memref.subview %grid[0, %j] [3, 1] [1, 1] : memref<3x3xi32> to memref<3x1xi32, strided<[3, 1], offset: ?>>
  %copy = memref.alloc() {alignment = 64 : i64} : memref<3x1xi32>
  "memref.copy"(%view, %copy) : (memref<3x1xi32, strided<[3, 1], offset: ?>>, memref<3x1xi32>) -> ()
  %sum = "scf.parallel"(%c0, %rows, %c1, %zero) <{operandSegmentSizes = array<i32: 1, 1, 1, 1>}> ({
  ^bb0(%i: index):
    %item = memref.load %copy[%i, %c0] : memref<3x1xi32>
    scf.reduce(%item : i32) {
    ^bb1(%x: i32, %y: i32):
      %both = arith.addi %x, %y : i32
      scf.reduce.return %both : i32
    }
  }) : (index, index, index, i32) -> i32
  memref.dealloc %copy : memref<3x1xi32>
  func.return %sum : i32
}

// 10 for 1, -x for any x of at least 5, and else x.
func.func @branches(%x: index) -> i32 {
  %narrow = arith.index_cast %x : index to i32
  %ten = arith.constant 10 : i32
  cf.switch %narrow : i32, [default: ^other, 1: ^done(%ten : i32)]
^done(%result: i32):
  func.return %result : i32
^other:
  %chosen = "affine.if"(%x) <{condition = affine_set<(d0) : (d0 - 5 >= 0)>}> ({
    %zero = arith.constant 0 : i32
    %negated = arith.subi %zero, %narrow : i32
    "affine.yield"(%negated) : (i32) -> ()
  }, {
    "affine.yield"(%narrow) : (i32) -> ()
  }) : (index) -> i32
  cf.br ^done(%chosen : i32)
}
