// RUN: xdsl-opt %s -p lir-gc-maps | filecheck %s

// A root is live and holds a reference: rdi is in two places, rsi is a number, and rdx is dead.
// The result of a call is no root of that call, and a handler's needs count.
// CHECK-LABEL: @roots
// CHECK:      lir.call_if "ne", @ld_yield {lir.gc_map = #mach.form<rdi, slot<0>>}
// CHECK:      mach.call [reference] @make{{.*}}lir.gc_map = #mach.form<slot<0>>}
// CHECK:      mach.invoke @use{{.*}}lir.gc_map = #mach.form<slot<2>>}
mach.func @roots for x86_64 frame<spill 8 align 8, spill 8 align 8, spill 8 align 8>
    attributes {mach.convention = "java", lir.reference_parameters = #mach.form<rdi, rdx>} {
  mach.spill slot<0>, rdi
  mach.spill slot<1>, rsi
  lir.cmp32mi mem<r15, 32>, 0
  lir.call_if "ne", @ld_yield
  mach.call [reference] @make, clobbers<java>, implicit rdi, implicit rsi, implicit_def rax {lir.at = #hir.position<1>}
  mach.spill slot<2>, rax
  mach.reload rdi = slot<0>
  mach.invoke @use, clobbers<java>, implicit rdi, ^done, ^handler {lir.at = #hir.position<2>}
^done:
  mach.reload rax = slot<1>
  mach.return implicit rax
^handler:
  mach.reload rax = slot<2>
  mach.return implicit rax
}

// rax is null on the first trip and a reference later. rcx held one, and now holds its hash.
// CHECK-LABEL: @loop
// CHECK:      lir.call_if "ne", @ld_yield {lir.gc_map = #mach.form<rax>}
mach.func @loop for x86_64 attributes {mach.convention = "java"} {
  lir.mov32ri rax = 0
  lir.mov64rm [reference] rcx = mem<@first>
  lir.mov32rm rcx = mem<rcx, 4>
  mach.jump ^again
^again:
  lir.cmp32mi mem<r15, 32>, 0
  lir.call_if "ne", @ld_yield
  lir.mov64mr mem<@last>, rax
  lir.mov32mr mem<@hash>, rcx
  lir.mov64rm [reference] rdx = mem<@first>
  mach.swap rax, rdx = rax, rdx
  mach.jump ^again
}
