// RUN: xdsl-opt %s -p sextw-removal | filecheck %s
// RUN: lowerdeck opt %s -p 'sextw-removal{explain=true}' -o %t.mlir 2>&1 | filecheck %s --check-prefix=WHY
// RUN: lowerdeck validate %s %t.mlir | filecheck %s --check-prefix=PROOF

// PROOF: 7 proved, 0 refuted, 0 unknown

// A branch bounds the value on one side only.
mach.func @dominated for riscv64 {
  %n = mach.copy x10 : gpr
  %limit = rv.addi x0, 240 : gpr
  rv.bltu %n, %limit, ^small, ^large
^small:
  %s = rv.addiw %n, 0 : gpr
  mach.return implicit %s
^large:
  %t = rv.addiw %n, 0 : gpr
  rv.sd %t, %n, 0
  mach.return
}
// CHECK-LABEL: @dominated
// CHECK:       mach.return implicit %n
// CHECK:       %t = rv.addiw %n, 0
// WHY-DAG: ranges.mlir:13:3: remark: sext.w %s in dominated goes: its source lies between 0 and 239
// WHY-DAG: sext.w %t in dominated stays: %n (the copy from x10 at line 9) may set the upper bits, and rv.sd at line 17 reads them

// A 64-bit counter that is compared with a word.
mach.func @counter for riscv64 {
  %n = mach.copy [sext32] x10 : gpr
  %zero = mach.copy x0 : gpr
  mach.jump ^loop(%zero)
^loop(%i: !mach.reg<gpr>):
  %s = rv.addiw %i, 0 : gpr
  rv.sd %s, %i, 0
  %next = rv.addi %i, 1 : gpr
  rv.blt %next, %n, ^loop(%next), ^done
^done:
  mach.return
}
// CHECK-LABEL: @counter
// CHECK:       rv.sd %i, %i, 0

// The upper word, shifted down with its sign.
mach.func @upper_word for riscv64 {
  %pair = mach.copy x10 : gpr
  %high = rv.srli %pair, 32 : gpr
  %s = rv.addiw %high, 0 : gpr
  mach.return implicit %s
}
// CHECK-LABEL: @upper_word
// CHECK:       %high = rv.srai %pair, 32
// CHECK-NEXT:  mach.return implicit %high

// Zero, byte and halfword extensions go for the same reasons.
mach.func @others for riscv64 {
  %p = mach.copy x10 : gpr
  %byte = rv.lbu %p, 0 : gpr
  %mask = rv.andi %byte, 255 : gpr
  %up = rv.slli %mask, 32 : gpr
  %scaled = rv.srli %up, 30 : gpr
  %half = rv.sext_h %p : gpr
  rv.sh %half, %scaled, 0
  %signed = rv.sext_b %byte : gpr
  mach.return implicit %signed
}
// CHECK-LABEL: @others
// CHECK:       %byte = rv.lbu %p, 0
// CHECK-NEXT:  %scaled = rv.slli %byte, 2
// CHECK-NEXT:  rv.sh %p, %scaled, 0
// CHECK-NEXT:  %signed = rv.sext_b %byte

// One extension at the definition serves two further on. An undefined input becomes zero.
mach.func @early for riscv64 {
  %a = mach.copy x10 : gpr
  %none = mach.implicit_def : gpr
  rv.bne %a, x0, ^join(%a), ^other
^other:
  mach.jump ^join(%none)
^join(%x: !mach.reg<gpr>):
  %s = rv.addiw %x, 0 : gpr
  rv.sd %s, %a, 0
  %t = rv.addiw %x, 0 : gpr
  mach.return implicit %t
}
// CHECK-LABEL: @early
// CHECK:       %[[WORD:.*]] = rv.addiw %a, 0
// CHECK-NEXT:  %none = mach.copy x0
// CHECK-NEXT:  rv.bne %a, x0, ^join(%[[WORD]])
// CHECK-NOT:   rv.addiw

// A zero-extended word compares the same without sign, but not with one.
mach.func @compared for riscv64 {
  %p = mach.copy x10 : gpr
  %w = rv.lwu %p, 0 : gpr
  %s = rv.addiw %w, 0 : gpr
  %below = rv.sltiu %s, 9 : gpr
  %t = rv.addiw %w, 0 : gpr
  %less = rv.slti %t, 9 : gpr
  mach.return implicit %w, implicit %below, implicit %less
}
// CHECK-LABEL: @compared
// CHECK:       rv.sltiu %w, 9
// CHECK:       rv.slti %t, 9

// Only this module can call the first function. Anyone can call the second.
mach.func @closed for riscv64 attributes {rv.closed} {
  %a = mach.copy x10 : gpr
  %s = rv.addiw %a, 0 : gpr
  mach.return implicit %s
}
mach.func @open for riscv64 {
  %a = mach.copy x10 : gpr
  %s = rv.addiw %a, 0 : gpr
  mach.copy x10 = %s
  mach.call @closed, implicit x10
  mach.copy x10 = %s
  mach.tail_call @open, implicit x10
}
// CHECK-LABEL: @closed
// CHECK:       mach.return implicit %a
// CHECK-LABEL: @open
// CHECK:       rv.addiw %a, 0

// LLVM calls library functions by an external name, which reaches an internal one too.
module {
  mach.func @memset for riscv64 attributes {rv.closed} {
    %a = mach.copy x10 : gpr
    %s = rv.addiw %a, 0 : gpr
    mach.return implicit %s
  }
  mach.func @clears for riscv64 {
    %any = mach.copy x10 : gpr
    mach.copy x10 = x0
    mach.call @memset, implicit x10
    mach.copy x10 = %any
    mach.tail_call opaque<"target-flags(riscv-call) &memset">, implicit x10
  }
}
// CHECK-LABEL: @memset
// CHECK:       rv.addiw %a, 0
