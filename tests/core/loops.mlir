// Each op of `affine` and `scf`. Arguments hide the edge values from both compilers' folding.
memref.global "private" constant @edges : memref<7xindex> = dense<[-4611686018427387, -9, -8, -1, 0, 7, 25]>
memref.global "private" @row : memref<6xi32> = dense<[1, 2, 3, 4, 5, 6]>

func.func private @printI64(i64)
func.func private @printComma()
func.func private @printNewline()
func.func private @printMemrefI32(memref<*xi32>)

func.func @show(%n: index) attributes {no_inline} {
  %wide = arith.index_cast %n : index to i64
  call @printI64(%wide) : (i64) -> ()
  call @printComma() : () -> ()
  return
}

func.func @expressions(%x: index, %n: index) attributes {no_inline} {
  %0 = affine.apply affine_map<(x) -> (x floordiv 8 + (x mod 8) * 100 - (x ceildiv 8) * 3)>(%x)
  %1 = affine.apply affine_map<(x) -> (x floordiv 3 + (x mod 3) * 100 - (x ceildiv 3) * 3)>(%x)
  %2 = affine.apply affine_map<(x)[n] -> (x floordiv n + x mod n * 100 - -x ceildiv n * n)>(%x)[%n]
  %3 = affine.min affine_map<(x)[n] -> (x, n * n, 4 - x)>(%x)[%n]
  %4 = affine.max affine_map<(x)[n] -> (x, -n, 2 * (x - 5))>(%x)[%n]
  %5:3 = affine.delinearize_index %x into (%n, 4) : index, index, index
  %6:2 = affine.delinearize_index %x into (2, 3) : index, index
  %7 = affine.linearize_index [%5#2, %5#1, %x] by (%n, 7) : index
  %8 = affine.linearize_index disjoint [%5#1, %5#2] by (%n, 4) : index
  %9 = affine.if affine_set<(x)[n] : (x + 8 >= 0, x <= n + 2, x mod 2 == 1)>(%x)[%n] -> index {
    affine.yield %x : index
  } else {
    affine.yield %n : index
  }
  call @show(%0) : (index) -> ()
  call @show(%1) : (index) -> ()
  call @show(%2) : (index) -> ()
  call @show(%3) : (index) -> ()
  call @show(%4) : (index) -> ()
  call @show(%5#0) : (index) -> ()
  call @show(%6#0) : (index) -> ()
  call @show(%6#1) : (index) -> ()
  call @show(%7) : (index) -> ()
  call @show(%8) : (index) -> ()
  call @show(%9) : (index) -> ()
  call @printNewline() : () -> ()
  return
}

func.func @affine_loops(%two: index, %five: index) attributes {no_inline} {
  %row = memref.get_global @row : memref<6xi32>
  affine.for %i = max affine_map<(n) -> (n - 4, -1)>(%two) to min affine_map<()[n] -> (n, 9)>()[%five] step 2 {
    affine.if affine_set<(i) : (i >= 0)>(%i) {
      affine.prefetch %row[%i], read, locality<1>, data : memref<6xi32>
      %x = affine.load %row[symbol(%five) - %i] : memref<6xi32>
      affine.store %x, %row[(%i * symbol(%two)) mod 5] : memref<6xi32>
    }
  }
  affine.parallel (%i, %j) = (0, max(symbol(%two), 1)) to (2, min(symbol(%five), 7)) step (1, 2) {
    %place = affine.apply affine_map<(i, j) -> (10 * i + j)>(%i, %j)
    func.call @show(%place) : (index) -> ()
  }
  %lanes = affine.vector_load %row[%two + 1] : memref<6xi32>, vector<3xi32>
  affine.vector_store %lanes, %row[0] : memref<6xi32>, vector<3xi32>
  %any = memref.cast %row : memref<6xi32> to memref<*xi32>
  call @printMemrefI32(%any) : (memref<*xi32>) -> ()
  return
}

func.func @structured(%one: index, %two: index, %five: index) attributes {no_inline} {
  scf.forall (%i, %j) in (%two, 2) {
    %difference = arith.subi %i, %j : index
    func.call @show(%difference) : (index) -> ()
  }
  scf.forall (%i) = (-3) to (%five) step (%five) {
    func.call @show(%i) : (index) -> ()
  }
  scf.parallel (%i) = (%one) to (%five) step (%two) {
    func.call @show(%i) : (index) -> ()
  }
  %both:2 = scf.parallel (%i, %j) = (%one, %two) to (%five, %five) step (%two, %one)
      init (%one, %two) -> (index, index) {
    scf.reduce(%i, %j : index, index) {
    ^bb0(%a: index, %b: index):
      %sum = arith.addi %a, %b : index
      scf.reduce.return %sum : index
    }, {
    ^bb0(%a: index, %b: index):
      %product = arith.muli %a, %b : index
      scf.reduce.return %product : index
    }
  }
  call @show(%both#0) : (index) -> ()
  call @show(%both#1) : (index) -> ()
  %from = arith.constant 120 : i8
  %to = arith.constant -120 : i8
  %step = arith.constant 5 : i8
  %count = scf.for unsigned %i = %from to %to step %step iter_args(%n = %one) -> index : i8 {
    %next = arith.addi %n, %one : index
    scf.yield %next : index
  }
  call @show(%count) : (index) -> ()
  scf.for %i = %one to %five step %one {
    scf.index_switch %i
    case 2 {
      func.call @show(%five) : (index) -> ()
      scf.yield
    }
    default {
    }
    %is_two = arith.cmpi eq, %i, %two : index
    %picked = scf.execute_region -> index no_inline {
      cf.cond_br %is_two, ^two, ^other
    ^two:
      scf.yield %one : index
    ^other:
      %sum = arith.addi %i, %five : index
      scf.yield %sum : index
    }
    %chosen = scf.if %is_two -> index {
      scf.yield %i : index
    } else {
      scf.yield %picked : index
    }
    func.call @show(%chosen) : (index) -> ()
  }
  %left = memref.alloca() : memref<index>
  memref.store %five, %left[] : memref<index>
  scf.while : () -> () {
    %n = memref.load %left[] : memref<index>
    %less = arith.subi %n, %two : index
    memref.store %less, %left[] : memref<index>
    %goes_on = arith.cmpi sgt, %less, %one : index
    scf.condition(%goes_on)
  } do {
    func.call @show(%two) : (index) -> ()
    scf.yield
  }
  call @printNewline() : () -> ()
  return
}

func.func @main() {
  %1 = arith.constant 1 : index
  %2 = arith.constant 2 : index
  %5 = arith.constant 5 : index
  %edges = memref.get_global @edges : memref<7xindex>
  affine.for %i = 0 to 7 {
    %x = affine.load %edges[%i] : memref<7xindex>
    func.call @expressions(%x, %5) : (index, index) -> ()
  }
  call @affine_loops(%2, %5) : (index, index) -> ()
  call @structured(%1, %2, %5) : (index, index, index) -> ()
  return
}
