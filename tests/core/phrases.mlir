// What mlir-opt prints for func, cf, ub and the builtin dialect, and xDSL's parser does not take.
module @phrases attributes {mine.note = "kept"} {
  func.func private @printI64(i64)
  func.func private @printNewline()
  memref.global "private" constant @weights : memref<2xi32> = dense_resource<blob>

  func.func private @show(%x: i32 loc("x")) {
    %wide = arith.extsi %x : i32 to i64 loc(fused<"why">["a.py":1:2, "b.py":3:4 to 5:6])
    %index = builtin.unrealized_conversion_cast %wide : i64 to index
    %same = builtin.unrealized_conversion_cast %index : index to i64
    call @printI64(%same) : (i64) -> () loc(callsite("inner"("a.py":1:2) at "b.py":3:4))
    call @printNewline() : () -> ()
    return
  }

  func.func private @halve(%x: i32) -> (i32, i8) attributes {no_inline} {
    %two = arith.constant 2 : i32
    %half = arith.divsi %x, %two exact : i32
    %narrow = arith.trunci %half overflow<nsw> : i32 to i8
    return %half, %narrow : i32, i8
  }

  func.func private @apply(%f: (i32) -> (i32, i8), %x: i32) -> i32 {
    %r:2 = func.call_indirect %f(%x) : (i32) -> (i32, i8)
    return %r#0 : i32
  }

  func.func private @classify(%x: i32) -> i32 {
    %anything = ub.poison : i32
    %zero = arith.constant 0 : i32
    %is_zero = arith.cmpi eq, %x, %zero {mine.note} : i32
    cf.cond_br %is_zero weights([1, 9]), ^never, ^choose(%anything : i32)
  ^never:
    ub.unreachable
  ^choose(%unused: i32):
    %holds = arith.cmpi ne, %x, %zero : i32
    cf.assert %holds, "zero was classified"
    cf.br ^switch
  ^switch:
    cf.switch %x : i32, [default: ^done(%x : i32), -2: ^done(%zero : i32)]
  ^done(%result: i32):
    return %result : i32
  }

  func.func @main() {
    %f = func.constant @halve : (i32) -> (i32, i8)
    %weights = memref.get_global @weights : memref<2xi32>
    affine.for %i = 0 to 2 {
      %weight = memref.load %weights[%i] : memref<2xi32>
      %half = func.call @apply(%f, %weight) : ((i32) -> (i32, i8), i32) -> i32
      %class = func.call @classify(%half) : (i32) -> i32
      func.call @show(%class) : (i32) -> ()
    }
    %few = arith.constant sparse<[[0, 1], [1, 2]], [5, -6]> : tensor<2x3xi32>
    affine.for %i = 0 to 2 {
      affine.for %j = 0 to 3 {
        %element = tensor.extract %few[%i, %j] : tensor<2x3xi32>
        func.call @show(%element) : (i32) -> ()
      }
    }
    %x = arith.constant 2.7 : f64
    %rounded = arith.truncf %x to_nearest_even : f64 to f32
    %whole = arith.fptosi %rounded : f32 to i32
    call @show(%whole) : (i32) -> ()
    return
  }
}
{-# dialect_resources: {builtin: {blob: "0x040000000A000000FCFFFFFF"}} #-}
