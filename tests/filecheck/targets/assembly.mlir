// RUN: xdsl-opt %s -p 'lowerdeck-codegen{target=riscv64}' -t rv-asm | filecheck %s --check-prefixes=CHECK,RV
// RUN: xdsl-opt %s -p 'lowerdeck-codegen{target=aarch64}' -t a64-asm | filecheck %s --check-prefixes=CHECK,A64
// RUN: xdsl-opt %s -t rv-asm --verify-diagnostics | filecheck %s --check-prefix=EARLY

// Zeros take no room in the file.
llvm.mlir.global internal @zeros() {addr_space = 0 : i32} : !llvm.array<50000000 x i32>
// CHECK:      .section .bss
// CHECK:      zeros:
// CHECK-NEXT: .zero 200000000

// A constant that holds an address must be relocated before it is read-only.
llvm.mlir.global external constant @table(#ext.image<24, 0 = "a\22\0A", 16 = @zeros + 4>) {addr_space = 0 : i32} : !llvm.array<3 x i64>
// CHECK:      .section .data.rel.ro
// CHECK-NEXT: .globl table
// CHECK:      .ascii "a\042\012"
// CHECK-NEXT: .zero 13
// CHECK-NEXT: .quad zeros+4

// What is defined elsewhere may be in a shared library.
llvm.mlir.global external @elsewhere() {addr_space = 0 : i32} : i32
llvm.func weak @read() -> i32 {
  %p = llvm.mlir.addressof @elsewhere : !llvm.ptr
  %0 = llvm.load %p : !llvm.ptr -> i32
  llvm.return %0 : i32
}
// CHECK:      .weak read
// CHECK:      read:
// CHECK-NEXT: .cfi_startproc
// RV-NEXT:    la [[P:\w+]], elsewhere
// RV-NEXT:    lw a0, 0([[P]])
// A64-NEXT:   adrp [[P:\w+]], :got:elsewhere
// A64-NEXT:   ldr [[P]], {{.*}}:got_lo12:elsewhere]
// A64-NEXT:   ldr w0, {{.}}[[P]]]
// CHECK-NEXT: ret
// CHECK:      .note.GNU-stack

// EARLY: llvm.func is not machine code; run lowerdeck-codegen first
