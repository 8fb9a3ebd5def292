// RUN: lowerdeck opt %s -p 'kernel-tile{target=aarch64 explain=true}' -o /dev/null 2>&1 | filecheck %s
// RUN: lowerdeck opt %s -p 'kernel-tile{target=aarch64}' | filecheck %s --check-prefix=IR

// IR-LABEL: func.func @product
// IR-NOT:   fastmath
// IR:       affine.for
// IR:       ext.as_is
// IR-LABEL: func.func @skewed
// IR-NEXT:  affine.for

!m = memref<?x?xf64>

// The scaling is split off. Each sum keeps its order and its rounding.
// CHECK: in product is rearranged: %i is split in 2, %j runs {{.}} vectors of 2 at once, %i runs {{.}} iterations at once, %B is packed; it is tested for overlap
func.func @product(%C: !m, %A: !m, %B: !m, %n: index) {
  %c0 = arith.constant 2.0 : f64
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %n {
      %0 = affine.load %C[%i, %j] : !m
      %1 = arith.mulf %0, %c0 : f64
      affine.store %1, %C[%i, %j] : !m
      affine.for %k = 0 to %n {
        %2 = affine.load %C[%i, %j] : !m
        %3 = affine.load %A[%i, %k] : !m
        %4 = affine.load %B[%k, %j] : !m
        %5 = arith.mulf %3, %4 : f64
        %6 = arith.addf %2, %5 : f64
        affine.store %6, %C[%i, %j] : !m
      }
    }
  }
  return
}

// Rows above the diagonal are not the one that is written, which only the bounds show.
// CHECK: in triangular is rearranged: %j runs {{.}} vectors of 2 at once{{$}}
func.func @triangular(%A: !m, %n: index) {
  affine.for %i = 0 to %n {
    affine.for %j = affine_map<(i) -> (i)>(%i) to %n {
      affine.for %k = 0 to affine_map<(i) -> (i)>(%i) {
        %0 = affine.load %A[%i, %j] : !m
        %1 = affine.load %A[%i, %k] : !m
        %2 = affine.load %A[%k, %j] : !m
        %3 = arith.mulf %1, %2 : f64
        %4 = arith.subf %0, %3 : f64
        affine.store %4, %A[%i, %j] : !m
      }
    }
  }
  return
}

// CHECK: in down_columns is rearranged: %j goes innermost, %j hands what it stores to its next iteration{{$}}
func.func @down_columns(%A: !m, %n: index) {
  affine.for %j = 1 to %n {
    affine.for %i = 1 to %n {
      %0 = affine.load %A[%i - 1, %j] : !m
      %1 = affine.load %A[%i, %j - 1] : !m
      %2 = arith.addf %0, %1 : f64
      affine.store %2, %A[%i, %j] : !m
    }
  }
  return
}

// Each row is a chain of its own.
// CHECK: in running_sums is rearranged: %i runs {{.}} iterations at once, %j hands what
func.func @running_sums(%A: !m, %n: index) {
  affine.for %i = 0 to %n {
    affine.for %j = 1 to %n {
      %0 = affine.load %A[%i, %j] : !m
      %1 = affine.load %A[%i, %j - 1] : !m
      %2 = arith.addf %0, %1 : f64
      affine.store %2, %A[%i, %j] : !m
    }
  }
  return
}

// CHECK: in transposing is rearranged: %i and %j are tiled for the cache; it is tested for overlap
func.func @transposing(%A: !m, %B: !m, %n: index) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %n {
      %0 = affine.load %B[%j, %i] : !m
      affine.store %0, %A[%i, %j] : !m
    }
  }
  return
}

// The dependence goes forwards in one loop and backwards in the other.
// CHECK: in skewed is not rearranged: no order that its dependences allow is better
func.func @skewed(%A: !m, %n: index) {
  affine.for %j = 1 to %n {
    affine.for %i = 0 to affine_map<()[n] -> (n - 1)>()[%n] {
      %0 = affine.load %A[%i + 1, %j - 1] : !m
      affine.store %0, %A[%i, %j] : !m
    }
  }
  return
}

// CHECK: in calling is not rearranged: it holds 'func.call'
func.func @calling(%n: index) {
  affine.for %i = 0 to %n {
    func.call @calling(%i) : (index) -> ()
  }
  return
}

// `scf` counts too, where its arithmetic is affine.
// CHECK: in with_scf is rearranged: %j goes innermost{{$}}
func.func @with_scf(%A: !m, %n: index) {
  %c1 = arith.constant 1 : index
  scf.for %j = %c1 to %n step %c1 {
    scf.for %i = %c1 to %n step %c1 {
      %above = arith.subi %i, %c1 : index
      %x = memref.load %A[%above, %j] : !m
      memref.store %x, %A[%i, %j] : !m
    }
  }
  return
}
