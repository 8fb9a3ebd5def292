; RUN: lowerdeck opt %s -p ssa-ranges | filecheck %s

; CHECK-LABEL: @needless_masks
; CHECK:       %[[WIDE:.*]] = llvm.zext
; CHECK-NEXT:  %[[KEPT:.*]] = llvm.and %[[WIDE]],
; CHECK-NEXT:  llvm.return %[[KEPT]]
define i32 @needless_masks(i8 %byte) {
  %wide = zext i8 %byte to i32
  %all = and i32 %wide, 255
  %some = and i32 %all, 127
  ret i32 %some
}

; CHECK-LABEL: @small_dividend
; CHECK:       %[[WIDE:.*]] = llvm.zext
; CHECK-NEXT:  %[[KEPT:.*]] = llvm.urem %[[WIDE]],
; CHECK-NEXT:  llvm.return %[[KEPT]]
define i32 @small_dividend(i8 %byte) {
  %wide = zext i8 %byte to i32
  %signed = srem i32 %wide, 300
  %unsigned = urem i32 %signed, 256
  %kept = urem i32 %unsigned, 255
  ret i32 %kept
}

; CHECK-LABEL: @known_order
; CHECK:       %[[WIDE:.*]] = llvm.zext
; CHECK-NEXT:  llvm.return %[[WIDE]]
define i32 @known_order(i8 %byte) {
  %wide = zext i8 %byte to i32
  %less = call i32 @llvm.smin.i32(i32 %wide, i32 255)
  %greater = call i32 @llvm.smax.i32(i32 -1, i32 %less)
  %size = call i32 @llvm.abs.i32(i32 %greater, i1 false)
  ret i32 %size
}

; CHECK-LABEL: @one_bit
; CHECK:       %[[ZERO:.*]] = llvm.mlir.constant(0 : i32)
; CHECK:       %[[BIT:.*]] = llvm.and
; CHECK-NEXT:  llvm.icmp "ne" %[[BIT]], %[[ZERO]]
define i1 @one_bit(i32 %x) {
  %bit = and i32 %x, 8
  %is_set = icmp eq i32 %bit, 8
  ret i1 %is_set
}

declare i32 @llvm.smin.i32(i32, i32)
declare i32 @llvm.smax.i32(i32, i32)
declare i32 @llvm.abs.i32(i32, i1)
