// RUN: PRINTS_ITSELF

builtin.module {
  llvm.func @values(%x: f32, %i: i64, %v: vector<3xf32>, %n: vector<3xi7>) -> f32 {
    %steps = ext.constant [0, -1, 63] : vector<3xi7>
    %flags = ext.constant [1, 0, 1] : vector<3xi1>
    %halves = ext.constant [0.5] : vector<3xf16>
    %special = ext.constant [-0.0, 0x7F800001, 0x1] : vector<3xf32>
    %xs = ext.splat %x : vector<3xf32>
    %less = ext.compare "olt" %xs, %v : vector<3xf32> to vector<3xi1>
    %wide = ext.compare "ult" %n, %steps : vector<3xi7> to vector<3xi32>
    %bits = ext.mask_bits %wide : vector<3xi32>
    %blend = ext.blend %less, %xs, %special : vector<3xi1>, vector<3xf32>
    %tanh = ext.map "tanhf"(%blend) : (vector<3xf32>) -> vector<3xf32>
    %packed = ext.target "x86.bmi.pext.64"(%i, %i) : (i64, i64) -> i64
    ext.target_effect "x86.sse2.pause"() : () -> ()
    %whole = ext.fptosi %tanh : vector<3xf32> to vector<3xi7>
    %clamped = ext.intrinsic sadd.sat(%whole, %n) : vector<3xi7>
    %most = ext.reduce umax %clamped : vector<3xi7>
    %lane = ext.extractelement %tanh[%i : i64] : vector<3xf32>
    %sum = ext.reduce fadd unordered %v from %lane : vector<3xf32>
    llvm.return %sum : f32
  }
  llvm.func @memory(%p: !llvm.ptr, %m: vector<2xi1>, %at: vector<2xi32>, %w: vector<2x!llvm.ptr>) {
    %a = ext.masked_load %p, %m, %w {alignment = 1 : i64} : vector<2xi1>, vector<2x!llvm.ptr>
    %b = ext.expand_load %p, %m, %a : vector<2xi1>, vector<2x!llvm.ptr>
    %c = ext.gather %p[%at * 8], %m, %b : vector<2xi32>, vector<2xi1>, vector<2x!llvm.ptr>
    ext.masked_store %p, %m, %c : vector<2xi1>, vector<2x!llvm.ptr>
    ext.compress_store %p, %m, %c : vector<2xi1>, vector<2x!llvm.ptr>
    ext.scatter %p[%at * 8], %m, %c : vector<2xi32>, vector<2xi1>, vector<2x!llvm.ptr>
    llvm.return
  }
}
