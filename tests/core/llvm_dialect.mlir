// The parts of MLIR's llvm dialect that xDSL's lacks.
#root = #llvm.tbaa_root<id = "root">
#int = #llvm.tbaa_type_desc<id = "int", members = {<#root, 0>}>
#tag = #llvm.tbaa_tag<base_type = #int, access_type = #int, offset = 0>
!pair = !llvm.struct<(i32, ptr)>

llvm.func @printI64(i64)
llvm.func @printF32(f32)
llvm.func @printNewline()

llvm.mlir.global internal @counter(5 : i32) : i32
llvm.mlir.global external hidden @row(dense<[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]> : tensor<6xf32>) : !llvm.array<6 x f32>
llvm.mlir.global internal constant @table() : !pair {
  %0 = llvm.mlir.poison : !pair
  %1 = llvm.mlir.constant(7 : i32) : i32
  %2 = llvm.mlir.addressof @row : !llvm.ptr
  %3 = llvm.getelementptr inbounds|nuw %2[2] : (!llvm.ptr) -> !llvm.ptr, f32
  %4 = llvm.insertvalue %1, %0[0] : !pair
  %5 = llvm.insertvalue %3, %4[1] : !pair
  llvm.return %5 : !pair
}

llvm.func internal @integer(%x: i32 {llvm.noundef}) attributes {no_inline, memory_effects = #llvm.memory_effects<other = readwrite, argMem = none, inaccessibleMem = readwrite, errnoMem = none, targetMem0 = none, targetMem1 = none>} {
  %wide = llvm.sext %x : i32 to i64
  llvm.call @printI64(%wide) : (i64) -> ()
  llvm.call @printNewline() : () -> ()
  llvm.return
}

llvm.func internal @lanes(%v: vector<4xf32>) attributes {no_inline} {
  %zero = llvm.mlir.zero : i32
  %one = llvm.mlir.constant(1 : index) : i32
  llvm.br ^lane(%zero : i32)
^lane(%i: i32):
  %x = llvm.extractelement %v[%i : i32] : vector<4xf32>
  llvm.call @printF32(%x) : (f32) -> ()
  llvm.call @printNewline() : () -> ()
  %next = llvm.add %i, %one overflow<nsw, nuw> : i32
  llvm.switch %next : i32, ^lane(%next : i32) [4: ^done, -1: ^lane(%zero : i32)]
^done:
  llvm.return
}

llvm.func internal @scalars() {
  %counter = llvm.mlir.addressof @counter : !llvm.ptr
  %three = llvm.mlir.constant(3 : i32) : i32
  %old = llvm.atomicrmw _xor %counter, %three syncscope("singlethread") acq_rel : !llvm.ptr, i32
  %now = llvm.load volatile %counter {tbaa = [#tag]} : !llvm.ptr -> i32
  %swap = llvm.cmpxchg weak %counter, %now, %old acq_rel monotonic : !llvm.ptr, i32
  llvm.fence seq_cst
  %found = llvm.extractvalue %swap[0] : !llvm.struct<(i32, i1)>
  llvm.call @integer(%found) : (i32 {llvm.noundef}) -> ()
  llvm.store %three, %counter atomic release {alignment = 4 : i64} : i32, !llvm.ptr

  %table = llvm.mlir.addressof @table : !llvm.ptr
  %entry = llvm.load %table invariant : !llvm.ptr -> !pair
  %third = llvm.extractvalue %entry[1] : !pair
  %far = llvm.addrspacecast %third : !llvm.ptr to !llvm.ptr<1>
  %near = llvm.addrspacecast %far : !llvm.ptr<1> to !llvm.ptr
  %address = llvm.ptrtoint %third : !llvm.ptr to i64
  %again = llvm.inttoptr %address : i64 to !llvm.ptr
  %same = llvm.icmp "eq" %near, %again : !llvm.ptr
  llvm.intr.assume %same : i1
  %one = llvm.mlir.constant(1 : i64) : i64
  %wide_four = llvm.mlir.constant(4 : i128) : i128
  %four = llvm.trunc %wide_four overflow<nuw> : i128 to i64
  %slot = llvm.alloca %one x f32 : (i64) -> !llvm.ptr
  llvm.intr.lifetime.start %slot : !llvm.ptr
  "llvm.intr.memcpy"(%slot, %near, %four) <{isVolatile = false}> : (!llvm.ptr, !llvm.ptr, i64) -> ()
  %x = llvm.load %slot : !llvm.ptr -> f32
  %y = llvm.intr.fmuladd(%x, %x, %x) {fastmathFlags = #llvm.fastmath<contract>} : (f32, f32, f32) -> f32
  %cube = llvm.intr.powi(%y, %three) : (f32, i32) -> f32
  %whole = llvm.fptosi %cube : f32 to i32
  %frozen = llvm.freeze %whole : i32
  %expected = llvm.intr.expect %frozen, %three : i32
  %zeros = "llvm.intr.cttz"(%expected) <{is_zero_poison = false}> : (i32) -> i32
  llvm.call @integer(%zeros) : (i32) -> ()
  %parts = llvm.mlir.constant([8 : i32, 9 : i32]) : !llvm.struct<(i32, i32)>
  %nine = llvm.extractvalue %parts[1] : !llvm.struct<(i32, i32)>
  %sum = llvm.call_intrinsic "llvm.uadd.sat.i32"(%nine, %three) : (i32, i32) -> i32
  llvm.cond_br %same weights([9, 1]), ^show, ^trap
^show:
  llvm.call @integer(%sum) : (i32) -> ()
  llvm.return
^trap:
  llvm.intr.trap
  llvm.unreachable
}

llvm.func internal @vectors() {
  %row = llvm.mlir.addressof @row : !llvm.ptr
  %rows = llvm.mlir.constant(dense<[[4.0, -1.0, 2.5, 0.5], [1.0, 2.0, 3.0, 4.0]]> : vector<2x4xf32>) : !llvm.array<2 x vector<4xf32>>
  %a = llvm.extractvalue %rows[0] : !llvm.array<2 x vector<4xf32>>
  %b = llvm.extractvalue %rows[1] : !llvm.array<2 x vector<4xf32>>
  %mask = llvm.fcmp "olt" %a, %b : vector<4xf32>
  %least = llvm.select %mask, %a, %b : vector<4xi1>, vector<4xf32>
  %powers = llvm.intr.exp2(%least) : (vector<4xf32>) -> vector<4xf32>
  llvm.call @lanes(%powers) : (vector<4xf32>) -> ()

  %loaded = llvm.intr.masked.load %row, %mask, %a {alignment = 4 : i32} : (!llvm.ptr, vector<4xi1>, vector<4xf32>) -> vector<4xf32>
  llvm.intr.masked.store %a, %row, %mask {alignment = 4 : i32} : vector<4xf32>, vector<4xi1> into !llvm.ptr
  %steps = llvm.intr.stepvector : vector<4xi32>
  %pointers = llvm.getelementptr %row[%steps] : (!llvm.ptr, vector<4xi32>) -> vector<4x!llvm.ptr>, f32
  %addresses = llvm.ptrtoint %pointers : vector<4x!llvm.ptr> to vector<4xi64>
  %again = llvm.inttoptr %addresses : vector<4xi64> to vector<4x!llvm.ptr>
  %gathered = llvm.intr.masked.gather %again, %mask, %b {alignment = 4 : i32} : (vector<4x!llvm.ptr>, vector<4xi1>, vector<4xf32>) -> vector<4xf32>
  llvm.intr.masked.scatter %loaded, %pointers, %mask {alignment = 4 : i32} : vector<4xf32>, vector<4xi1> into vector<4x!llvm.ptr>
  "llvm.intr.masked.compressstore"(%gathered, %row, %mask) : (vector<4xf32>, !llvm.ptr, vector<4xi1>) -> ()
  %expanded = "llvm.intr.masked.expandload"(%row, %mask, %loaded) : (!llvm.ptr, vector<4xi1>, vector<4xf32>) -> vector<4xf32>
  llvm.call @lanes(%expanded) : (vector<4xf32>) -> ()

  %turned = llvm.intr.matrix.transpose %b {columns = 2 : i32, rows = 2 : i32} : vector<4xf32> into vector<4xf32>
  %product = llvm.intr.matrix.multiply %a, %turned {lhs_columns = 2 : i32, lhs_rows = 2 : i32, rhs_columns = 2 : i32} : (vector<4xf32>, vector<4xf32>) -> vector<4xf32>
  %part = llvm.intr.vector.extract %a[2] : vector<2xf32> from vector<4xf32>
  %patched = llvm.intr.vector.insert %part, %product[0] : vector<2xf32> into vector<4xf32>
  llvm.call @lanes(%product) : (vector<4xf32>) -> ()
  llvm.call @lanes(%patched) : (vector<4xf32>) -> ()

  %three = llvm.mlir.constant(3 : i32) : i32
  %most = llvm.intr.vector.reduce.fmaximum(%a) : (vector<4xf32>) -> f32
  %total = "llvm.intr.vp.reduce.fadd"(%most, %b, %mask, %three) : (f32, vector<4xf32>, vector<4xi1>, i32) -> f32
  %more = "llvm.intr.vector.reduce.fadd"(%total, %a) : (f32, vector<4xf32>) -> f32
  %scaled = "llvm.intr.vector.reduce.fmul"(%more, %b) : (f32, vector<4xf32>) -> f32
  llvm.call @printF32(%scaled) : (f32) -> ()
  %sum = "llvm.intr.vector.reduce.add"(%steps) : (vector<4xi32>) -> i32
  llvm.call @integer(%sum) : (i32) -> ()
  llvm.return
}

llvm.func @main() {
  llvm.call @scalars() : () -> ()
  llvm.call @vectors() : () -> ()
  llvm.return
}
