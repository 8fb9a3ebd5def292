// RUN: xdsl-opt %s -p lir-remove-redundant-compares | filecheck %s

// The flags pass into a join only if they say the same on each edge.
// CHECK-LABEL: @three_way
// CHECK-NEXT: lir.cmp32rr rdi, rsi
// CHECK-NEXT: lir.jcc "l"
// CHECK-NEXT: ^not_less:
// CHECK-NEXT: lir.jcc "e"
// CHECK-NEXT: ^join:
// CHECK-NEXT: lir.setcc
// CHECK: ^done:
// CHECK-NEXT: lir.cmp32rr rdi, rsi
mach.func @three_way for x86_64 {
  lir.cmp32rr rdi, rsi
  lir.jcc "l", ^join, ^not_less
^not_less:
  lir.cmp32rr rdi, rsi
  lir.jcc "e", ^join, ^done
^join:
  lir.cmp32rr rdi, rsi
  lir.setcc rdi = "g"
  mach.jump ^done
^done:
  lir.cmp32rr rdi, rsi
  mach.return
}

// A subtraction may overflow, so it answers `l` only as `s`, and `g` not at all.
// CHECK-LABEL: @results
// CHECK-NEXT: lir.and32rr
// CHECK-NEXT: lir.setcc rax = "g"
// CHECK-NEXT: lir.sub32rr
// CHECK-NEXT: lir.setcc rax = "s"
// CHECK-NEXT: lir.sub32rr
// CHECK-NEXT: lir.test32rr
mach.func @results for x86_64 {
  lir.and32rr rdi = rdi, rsi
  lir.test32rr rdi, rdi
  lir.setcc rax = "g"
  lir.sub32rr rdi = rdi, rsi
  lir.test32rr rdi, rdi
  lir.setcc rax = "l"
  lir.sub32rr rdi = rdi, rsi
  lir.test32rr rdi, rdi
  lir.setcc rax = "g"
  mach.return
}

// A register, memory, the width or the flags themselves have changed.
// CHECK-LABEL: @stale
// CHECK-COUNT-2: lir.cmp32rr rdi, rsi
// CHECK-COUNT-2: lir.cmp32mi
// CHECK:         lir.test64rr
// CHECK:         lir.test64rr
mach.func @stale for x86_64 {
  lir.cmp32rr rdi, rsi
  lir.cmov32rr rdi = rdi, rsi, "l"
  lir.cmp32rr rdi, rsi
  lir.cmp32mi mem<rdi>, 1
  lir.mov32mi mem<rsi>, 0
  lir.cmp32mi mem<rdi>, 1
  lir.and32rr rdi = rdi, rsi
  lir.test64rr rdi, rdi
  mach.call @f, clobbers<preserving>
  lir.test64rr rdi, rdi
  mach.return
}
