// RUN: xdsl-opt %s -p 'ext-return-structs{target=x86_64},ssa-verify' | filecheck %s --check-prefixes=CHECK,X86
// RUN: xdsl-opt %s -p 'ext-return-structs{target=aarch64},ssa-verify' | filecheck %s --check-prefixes=CHECK,ARM
// RUN: xdsl-opt %s -p 'ext-return-structs{target=riscv64},ssa-verify' | filecheck %s --check-prefixes=CHECK,RV

// X86: @mixed() -> i64
// ARM: @mixed() -> i64
// RV: @mixed() -> !llvm.struct<(f32, i32)>
llvm.func @mixed() -> !llvm.struct<(f32, i32)> attributes {ext.c_result}

// X86: @floats() -> !llvm.struct<(f64, f64)>
// ARM: @floats() -> !llvm.struct<(f32, f32, f32)>
// RV: @floats() -> !llvm.struct<(i64, i64)>
llvm.func @floats() -> !llvm.struct<(f32, f32, f32)> attributes {ext.c_result}

// X86: @doubles(!llvm.ptr)
// ARM: @doubles() -> !llvm.struct<(f64, f64, f64)>
// RV: @doubles(!llvm.ptr)
llvm.func @doubles() -> !llvm.struct<(f64, f64, f64)> attributes {ext.c_result}

// Without the mark, a struct comes back as LLVM returns it.
// CHECK: @unmarked() -> !llvm.struct<(i32, i32)>
llvm.func @unmarked() -> !llvm.struct<(i32, i32)>
