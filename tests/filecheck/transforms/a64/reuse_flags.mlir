// RUN: lowerdeck opt %s -p a64-reuse-flags | filecheck %s

// `a > 4` is `a >= 5`, which the subtraction can tell.
mach.func @subtracts for aarch64 {
  %a = mach.copy x0 : gpr
  a64.cmp_w %a, 4
  %less = a64.sub_w %a, 5 : gpr
  %r = a64.csel_w %less, %a, "gt" : gpr
  mach.copy x0 = %r
  mach.return implicit x0
}
// CHECK-LABEL: @subtracts
// CHECK-NEXT: mach.copy
// CHECK-NEXT: %less = a64.subs_w %a, 5
// CHECK-NEXT: a64.csel_w %less, %a, "ge"

mach.func @results for aarch64 {
  %a = mach.copy x0 : gpr
  %b = mach.copy x1 : gpr
  %sum = a64.add_x %a, %b : gpr
  a64.cmp_x %sum, %a
  %carry = a64.cset "lo" : gpr
  %next = a64.sub_x %carry, 1 : gpr
  a64.cmn_x %next, 1
  %goes_on = a64.cset "ne" : gpr
  %difference = a64.sub_w %goes_on, %b : gpr
  a64.cmp_w %difference, 0
  %r = a64.cset "lt" : gpr
  mach.copy x0 = %r
  mach.return implicit x0
}
// CHECK-LABEL: @results
// CHECK: a64.adds_x
// CHECK-NEXT: a64.cset "hs"
// CHECK-NEXT: a64.subs_x
// CHECK-NEXT: a64.cset "hs"
// CHECK-NEXT: a64.subs_w
// CHECK-NEXT: a64.cset "mi"

// A difference may overflow, so its flags cannot say if it is positive. Nor can those of a word
// speak of all 64 bits, nor be set while earlier ones are still to be read.
mach.func @stays for aarch64 {
  %a = mach.copy x0 : gpr
  %b = mach.copy x1 : gpr
  %difference = a64.sub_w %a, %b : gpr
  a64.cmp_w %difference, 0
  %word = a64.add_w %b, 7 : gpr
  %positive = a64.cset "gt" : gpr
  a64.cmp_w %word, 0
  %zero = a64.cset "eq" : gpr
  %narrow = a64.add_w %positive, %zero : gpr
  a64.cmp_x %narrow, 0
  %r = a64.cset "lt" : gpr
  mach.copy x0 = %r
  mach.return implicit x0
}
// CHECK-LABEL: @stays
// CHECK-COUNT-3: a64.cmp

// In final code the flags pass into a block whose edges agree, until an operand changes.
mach.func @repeats for aarch64 attributes {mach.frame_size = 0 : i64} {
  a64.cmp_w x0, x1
  a64.b_cond "gt", ^done, ^second
^second:
  a64.cmp_w x0, x1
  a64.b_cond "eq", ^done, ^third
^third:
  a64.add_w x0 = x0, 2
  a64.cmp_w x0, x1
  a64.b_cond "eq", ^done, ^third
^done:
  mach.return
}
// CHECK-LABEL: @repeats
// CHECK: ^second:
// CHECK-NEXT: a64.b_cond
// CHECK: a64.add_w
// CHECK-NEXT: a64.cmp_w
