// Plain affine nests. Each `// call:` line gives the arguments: an array as TYPE[SHAPE], or a number.
!vector = memref<?xf64>
!matrix = memref<?x?xf64>
!cube = memref<?x?x?xf64>

// A product, scaled, in the order that walks along rows.
// call: f64[200,220] f64[200,240] f64[240,220] 200 220 240
func.func @gemm(%C: !matrix, %A: !matrix, %B: !matrix, %m: index, %n: index, %p: index) {
  %c0 = arith.constant 0.5 : f64
  %c1 = arith.constant 1.5 : f64
  affine.for %i = 0 to %m {
    affine.for %j = 0 to %n {
      %0 = affine.load %C[%i, %j] : !matrix
      %1 = arith.mulf %0, %c0 : f64
      affine.store %1, %C[%i, %j] : !matrix
    }
    affine.for %k = 0 to %p {
      affine.for %j = 0 to %n {
        %2 = affine.load %C[%i, %j] : !matrix
        %3 = affine.load %A[%i, %k] : !matrix
        %4 = arith.mulf %c1, %3 : f64
        %5 = affine.load %B[%k, %j] : !matrix
        %6 = arith.mulf %4, %5 : f64
        %7 = arith.addf %2, %6 : f64
        affine.store %7, %C[%i, %j] : !matrix
      }
    }
  }
  return
}

// Two products, each with its sum innermost.
// call: f64[150,150] f64[150,150] f64[150,150] f64[150,150] f64[150,150] 150
func.func @two_products(%A: !matrix, %B: !matrix, %C: !matrix, %T: !matrix, %D: !matrix, %n: index) {
  %c0 = arith.constant 0.0 : f64
  %c1 = arith.constant 0.5 : f64
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %n {
      affine.store %c0, %T[%i, %j] : !matrix
      affine.for %k = 0 to %n {
        %0 = affine.load %T[%i, %j] : !matrix
        %1 = affine.load %A[%i, %k] : !matrix
        %2 = affine.load %B[%k, %j] : !matrix
        %3 = arith.mulf %1, %2 : f64
        %4 = arith.addf %0, %3 : f64
        affine.store %4, %T[%i, %j] : !matrix
      }
    }
  }
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %n {
      %5 = affine.for %k = 0 to %n iter_args(%sum = %c0) -> f64 {
        %6 = affine.load %T[%i, %k] : !matrix
        %7 = affine.load %C[%k, %j] : !matrix
        %8 = arith.mulf %6, %7 : f64
        %9 = arith.addf %sum, %8 : f64
        affine.yield %9 : f64
      }
      %10 = affine.load %D[%i, %j] : !matrix
      %11 = arith.mulf %c1, %10 : f64
      %12 = arith.addf %5, %11 : f64
      affine.store %12, %D[%i, %j] : !matrix
    }
  }
  return
}

// A matrix and then its transpose, applied to a vector.
// call: f64[390,410] f64[410] f64[410] f64[390] 390 410
func.func @normal_equations(%A: !matrix, %x: !vector, %y: !vector, %t: !vector, %m: index, %n: index) {
  %c0 = arith.constant 0.0 : f64
  affine.for %i = 0 to %m {
    affine.store %c0, %t[%i] : !vector
    affine.for %j = 0 to %n {
      %0 = affine.load %t[%i] : !vector
      %1 = affine.load %A[%i, %j] : !matrix
      %2 = affine.load %x[%j] : !vector
      %3 = arith.mulf %1, %2 : f64
      %4 = arith.addf %0, %3 : f64
      affine.store %4, %t[%i] : !vector
    }
    affine.for %j = 0 to %n {
      %5 = affine.load %y[%j] : !vector
      %6 = affine.load %A[%i, %j] : !matrix
      %7 = affine.load %t[%i] : !vector
      %8 = arith.mulf %6, %7 : f64
      %9 = arith.addf %5, %8 : f64
      affine.store %9, %y[%j] : !vector
    }
  }
  return
}

// Both products of a step of the biconjugate gradient method.
// call: f64[410,390] f64[390] f64[410] f64[390] f64[410] 410 390
func.func @biconjugate(%A: !matrix, %s: !vector, %q: !vector, %p: !vector, %r: !vector, %m: index, %n: index) {
  %c0 = arith.constant 0.0 : f64
  affine.for %i = 0 to %m {
    affine.store %c0, %q[%i] : !vector
    affine.for %j = 0 to %n {
      %0 = affine.load %s[%j] : !vector
      %1 = affine.load %r[%i] : !vector
      %2 = affine.load %A[%i, %j] : !matrix
      %3 = arith.mulf %1, %2 : f64
      %4 = arith.addf %0, %3 : f64
      affine.store %4, %s[%j] : !vector
      %5 = affine.load %q[%i] : !vector
      %6 = affine.load %A[%i, %j] : !matrix
      %7 = affine.load %p[%j] : !vector
      %8 = arith.mulf %6, %7 : f64
      %9 = arith.addf %5, %8 : f64
      affine.store %9, %q[%i] : !vector
    }
  }
  return
}

// The lower triangle of a matrix times its transpose.
// call: f64[240,240] f64[240,200] 240 200
func.func @symmetric_update(%C: !matrix, %A: !matrix, %n: index, %m: index) {
  %c0 = arith.constant 0.5 : f64
  affine.for %i = 0 to %n {
    affine.for %j = 0 to affine_map<(i) -> (i + 1)>(%i) {
      %0 = affine.load %C[%i, %j] : !matrix
      %1 = arith.mulf %0, %c0 : f64
      affine.store %1, %C[%i, %j] : !matrix
    }
    affine.for %k = 0 to %m {
      affine.for %j = 0 to affine_map<(i) -> (i + 1)>(%i) {
        %2 = affine.load %C[%i, %j] : !matrix
        %3 = affine.load %A[%i, %k] : !matrix
        %4 = affine.load %A[%j, %k] : !matrix
        %5 = arith.mulf %3, %4 : f64
        %6 = arith.addf %2, %5 : f64
        affine.store %6, %C[%i, %j] : !matrix
      }
    }
  }
  return
}

// A triangular matrix times another, in place.
// call: f64[200,200] f64[200,240] 200 240
func.func @triangular_product(%A: !matrix, %B: !matrix, %m: index, %n: index) {
  %c0 = arith.constant 0.1 : f64
  affine.for %i = 0 to %m {
    affine.for %j = 0 to %n {
      affine.for %k = affine_map<(i) -> (i + 1)>(%i) to %m {
        %0 = affine.load %B[%i, %j] : !matrix
        %1 = affine.load %A[%k, %i] : !matrix
        %2 = affine.load %B[%k, %j] : !matrix
        %3 = arith.mulf %1, %2 : f64
        %4 = arith.addf %0, %3 : f64
        affine.store %4, %B[%i, %j] : !matrix
      }
      %5 = affine.load %B[%i, %j] : !matrix
      %6 = arith.mulf %5, %c0 : f64
      affine.store %6, %B[%i, %j] : !matrix
    }
  }
  return
}

// The covariance of columns.
// call: f64[260,240] f64[240,240] f64[240] 260 240
func.func @covariance(%X: !matrix, %S: !matrix, %mean: !vector, %n: index, %m: index) {
  %c0 = arith.constant 0.0 : f64
  %c1 = arith.constant 260.0 : f64
  %c2 = arith.constant 259.0 : f64
  affine.for %j = 0 to %m {
    affine.store %c0, %mean[%j] : !vector
    affine.for %i = 0 to %n {
      %0 = affine.load %mean[%j] : !vector
      %1 = affine.load %X[%i, %j] : !matrix
      %2 = arith.addf %0, %1 : f64
      affine.store %2, %mean[%j] : !vector
    }
    %3 = affine.load %mean[%j] : !vector
    %4 = arith.divf %3, %c1 : f64
    affine.store %4, %mean[%j] : !vector
  }
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %m {
      %5 = affine.load %X[%i, %j] : !matrix
      %6 = affine.load %mean[%j] : !vector
      %7 = arith.subf %5, %6 : f64
      affine.store %7, %X[%i, %j] : !matrix
    }
  }
  affine.for %i = 0 to %m {
    affine.for %j = affine_map<(i) -> (i)>(%i) to %m {
      affine.store %c0, %S[%i, %j] : !matrix
      affine.for %k = 0 to %n {
        %8 = affine.load %S[%i, %j] : !matrix
        %9 = affine.load %X[%k, %i] : !matrix
        %10 = affine.load %X[%k, %j] : !matrix
        %11 = arith.mulf %9, %10 : f64
        %12 = arith.addf %8, %11 : f64
        affine.store %12, %S[%i, %j] : !matrix
      }
      %13 = affine.load %S[%i, %j] : !matrix
      %14 = arith.divf %13, %c2 : f64
      affine.store %14, %S[%i, %j] : !matrix
      %15 = affine.load %S[%i, %j] : !matrix
      affine.store %15, %S[%j, %i] : !matrix
    }
  }
  return
}

// LU factors, in place.
// call: f64[250,250] 250
func.func @lu(%A: !matrix, %n: index) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to affine_map<(i) -> (i)>(%i) {
      affine.for %k = 0 to affine_map<(j) -> (j)>(%j) {
        %0 = affine.load %A[%i, %j] : !matrix
        %1 = affine.load %A[%i, %k] : !matrix
        %2 = affine.load %A[%k, %j] : !matrix
        %3 = arith.mulf %1, %2 : f64
        %4 = arith.subf %0, %3 : f64
        affine.store %4, %A[%i, %j] : !matrix
      }
      %5 = affine.load %A[%i, %j] : !matrix
      %6 = affine.load %A[%j, %j] : !matrix
      %7 = arith.divf %5, %6 : f64
      affine.store %7, %A[%i, %j] : !matrix
    }
    affine.for %j = affine_map<(i) -> (i)>(%i) to %n {
      affine.for %k = 0 to affine_map<(i) -> (i)>(%i) {
        %8 = affine.load %A[%i, %j] : !matrix
        %9 = affine.load %A[%i, %k] : !matrix
        %10 = affine.load %A[%k, %j] : !matrix
        %11 = arith.mulf %9, %10 : f64
        %12 = arith.subf %8, %11 : f64
        affine.store %12, %A[%i, %j] : !matrix
      }
    }
  }
  return
}

// The Cholesky factor, in place.
// call: f64[250,250] 250
func.func @cholesky(%A: !matrix, %n: index) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to affine_map<(i) -> (i)>(%i) {
      affine.for %k = 0 to affine_map<(j) -> (j)>(%j) {
        %0 = affine.load %A[%i, %j] : !matrix
        %1 = affine.load %A[%i, %k] : !matrix
        %2 = affine.load %A[%j, %k] : !matrix
        %3 = arith.mulf %1, %2 : f64
        %4 = arith.subf %0, %3 : f64
        affine.store %4, %A[%i, %j] : !matrix
      }
      %5 = affine.load %A[%i, %j] : !matrix
      %6 = affine.load %A[%j, %j] : !matrix
      %7 = arith.divf %5, %6 : f64
      affine.store %7, %A[%i, %j] : !matrix
    }
    affine.for %k = 0 to affine_map<(i) -> (i)>(%i) {
      %8 = affine.load %A[%i, %i] : !matrix
      %9 = affine.load %A[%i, %k] : !matrix
      %10 = affine.load %A[%i, %k] : !matrix
      %11 = arith.mulf %9, %10 : f64
      %12 = arith.subf %8, %11 : f64
      affine.store %12, %A[%i, %i] : !matrix
    }
    %13 = affine.load %A[%i, %i] : !matrix
    %14 = math.sqrt %13 : f64
    affine.store %14, %A[%i, %i] : !matrix
  }
  return
}

// Forward substitution.
// call: f64[400,400] f64[400] f64[400] 400
func.func @triangular_solve(%L: !matrix, %x: !vector, %b: !vector, %n: index) {
  affine.for %i = 0 to %n {
    %0 = affine.load %b[%i] : !vector
    affine.store %0, %x[%i] : !vector
    affine.for %j = 0 to affine_map<(i) -> (i)>(%i) {
      %1 = affine.load %x[%i] : !vector
      %2 = affine.load %L[%i, %j] : !matrix
      %3 = affine.load %x[%j] : !vector
      %4 = arith.mulf %2, %3 : f64
      %5 = arith.subf %1, %4 : f64
      affine.store %5, %x[%i] : !vector
    }
    %6 = affine.load %x[%i] : !vector
    %7 = affine.load %L[%i, %i] : !matrix
    %8 = arith.divf %6, %7 : f64
    affine.store %8, %x[%i] : !vector
  }
  return
}

// Tridiagonal sweeps along rows, and then along columns.
// call: f64[200,200] f64[200,200] f64[200,200] 200
func.func @alternating_sweeps(%U: !matrix, %P: !matrix, %Q: !matrix, %n: index) {
  %c0 = arith.constant 1.0 : f64
  %c1 = arith.constant 4.0 : f64
  affine.for %i = 0 to %n {
    affine.for %j = 1 to %n {
      %0 = affine.load %P[%i, %j - 1] : !matrix
      %1 = arith.subf %c1, %0 : f64
      %2 = arith.divf %c0, %1 : f64
      affine.store %2, %P[%i, %j] : !matrix
      %3 = affine.load %U[%i, %j] : !matrix
      %4 = affine.load %Q[%i, %j - 1] : !matrix
      %5 = arith.addf %3, %4 : f64
      %6 = affine.load %P[%i, %j] : !matrix
      %7 = arith.mulf %5, %6 : f64
      affine.store %7, %Q[%i, %j] : !matrix
    }
  }
  affine.for %j = 0 to %n {
    affine.for %i = 1 to %n {
      %8 = affine.load %Q[%i, %j] : !matrix
      %9 = affine.load %P[%i, %j] : !matrix
      %10 = affine.load %U[%i - 1, %j] : !matrix
      %11 = arith.mulf %9, %10 : f64
      %12 = arith.addf %8, %11 : f64
      affine.store %12, %U[%i, %j] : !matrix
    }
  }
  return
}

// Gauss-Seidel relaxation, in which each point needs the one before.
// call: f64[200,200] 4 200
func.func @seidel(%A: !matrix, %steps: index, %n: index) {
  %c0 = arith.constant 0.2 : f64
  affine.for %t = 0 to %steps {
    affine.for %i = 1 to affine_map<()[n] -> (n - 1)>()[%n] {
      affine.for %j = 1 to affine_map<()[n] -> (n - 1)>()[%n] {
        %0 = affine.load %A[%i - 1, %j] : !matrix
        %1 = affine.load %A[%i, %j - 1] : !matrix
        %2 = arith.addf %0, %1 : f64
        %3 = affine.load %A[%i, %j] : !matrix
        %4 = arith.addf %2, %3 : f64
        %5 = affine.load %A[%i, %j + 1] : !matrix
        %6 = arith.addf %4, %5 : f64
        %7 = affine.load %A[%i + 1, %j] : !matrix
        %8 = arith.addf %6, %7 : f64
        %9 = arith.mulf %8, %c0 : f64
        affine.store %9, %A[%i, %j] : !matrix
      }
    }
  }
  return
}

// Heat flow in a cube.
// call: f64[40,40,40] f64[40,40,40] 10 40
func.func @heat(%A: !cube, %B: !cube, %steps: index, %n: index) {
  %c0 = arith.constant 0.25 : f64
  %c1 = arith.constant 0.125 : f64
  affine.for %t = 0 to %steps {
    affine.for %i = 1 to affine_map<()[n] -> (n - 1)>()[%n] {
      affine.for %j = 1 to affine_map<()[n] -> (n - 1)>()[%n] {
        affine.for %k = 1 to affine_map<()[n] -> (n - 1)>()[%n] {
          %0 = affine.load %A[%i, %j, %k] : !cube
          %1 = arith.mulf %c0, %0 : f64
          %2 = affine.load %A[%i - 1, %j, %k] : !cube
          %3 = affine.load %A[%i + 1, %j, %k] : !cube
          %4 = arith.addf %2, %3 : f64
          %5 = affine.load %A[%i, %j - 1, %k] : !cube
          %6 = arith.addf %4, %5 : f64
          %7 = affine.load %A[%i, %j + 1, %k] : !cube
          %8 = arith.addf %6, %7 : f64
          %9 = affine.load %A[%i, %j, %k - 1] : !cube
          %10 = arith.addf %8, %9 : f64
          %11 = affine.load %A[%i, %j, %k + 1] : !cube
          %12 = arith.addf %10, %11 : f64
          %13 = arith.mulf %c1, %12 : f64
          %14 = arith.addf %1, %13 : f64
          affine.store %14, %B[%i, %j, %k] : !cube
        }
      }
    }
    affine.for %i = 1 to affine_map<()[n] -> (n - 1)>()[%n] {
      affine.for %j = 1 to affine_map<()[n] -> (n - 1)>()[%n] {
        affine.for %k = 1 to affine_map<()[n] -> (n - 1)>()[%n] {
          %15 = affine.load %B[%i, %j, %k] : !cube
          affine.store %15, %A[%i, %j, %k] : !cube
        }
      }
    }
  }
  return
}

// Electric and magnetic fields on a staggered grid.
// call: f64[120,140] f64[120,140] f64[120,140] 10 120 140
func.func @fields(%X: !matrix, %Y: !matrix, %H: !matrix, %steps: index, %m: index, %n: index) {
  %c0 = arith.constant 0.5 : f64
  %c1 = arith.constant 0.7 : f64
  affine.for %t = 0 to %steps {
    affine.for %i = 1 to %m {
      affine.for %j = 0 to %n {
        %0 = affine.load %Y[%i, %j] : !matrix
        %1 = affine.load %H[%i, %j] : !matrix
        %2 = affine.load %H[%i - 1, %j] : !matrix
        %3 = arith.subf %1, %2 : f64
        %4 = arith.mulf %c0, %3 : f64
        %5 = arith.subf %0, %4 : f64
        affine.store %5, %Y[%i, %j] : !matrix
      }
    }
    affine.for %i = 0 to %m {
      affine.for %j = 1 to %n {
        %6 = affine.load %X[%i, %j] : !matrix
        %7 = affine.load %H[%i, %j] : !matrix
        %8 = affine.load %H[%i, %j - 1] : !matrix
        %9 = arith.subf %7, %8 : f64
        %10 = arith.mulf %c0, %9 : f64
        %11 = arith.subf %6, %10 : f64
        affine.store %11, %X[%i, %j] : !matrix
      }
    }
    affine.for %i = 0 to affine_map<()[m] -> (m - 1)>()[%m] {
      affine.for %j = 0 to affine_map<()[n] -> (n - 1)>()[%n] {
        %12 = affine.load %H[%i, %j] : !matrix
        %13 = affine.load %X[%i, %j + 1] : !matrix
        %14 = affine.load %X[%i, %j] : !matrix
        %15 = arith.subf %13, %14 : f64
        %16 = affine.load %Y[%i + 1, %j] : !matrix
        %17 = arith.addf %15, %16 : f64
        %18 = affine.load %Y[%i, %j] : !matrix
        %19 = arith.subf %17, %18 : f64
        %20 = arith.mulf %c1, %19 : f64
        %21 = arith.subf %12, %20 : f64
        affine.store %21, %H[%i, %j] : !matrix
      }
    }
  }
  return
}
