; RUN: lowerdeck opt %s -p ssa-arguments,ssa-loads,ssa-divide,ssa-sink,ssa-simplify-cfg --verify-each | filecheck %s

declare void @use(i32)

define void @defined(i32 %x) {
  call void @use(i32 %x)
  ret void
}

; CHECK-LABEL: @through_address
; CHECK:       llvm.call @defined(
define void @through_address(i32 %x) {
  %callee = bitcast ptr @defined to ptr
  call void %callee(i32 %x)
  ret void
}

; CHECK-LABEL: @stores_what_is_there
; CHECK-NOT:   llvm.store
; CHECK:       llvm.return
define void @stores_what_is_there(ptr %p) {
  %old = load i32, ptr %p
  store i32 %old, ptr %p
  ret void
}

; CHECK-LABEL: @known_from_branch
; CHECK:       %[[SEVEN:.*]] = llvm.mlir.constant(7 : i32)
; CHECK:       llvm.call @use(%[[SEVEN]])
define void @known_from_branch(i32 %x) {
  %is_seven = icmp eq i32 %x, 7
  br i1 %is_seven, label %then, label %done
then:
  call void @use(i32 %x)
  br label %done
done:
  ret void
}

; CHECK-LABEL: @low_bits
; CHECK:       %[[MASK:.*]] = llvm.mlir.constant(15 : i32)
; CHECK-NEXT:  llvm.and %{{.*}}, %[[MASK]]
define i32 @low_bits(i32 %x) {
  %rest = urem i32 %x, 16
  ret i32 %rest
}

; CHECK-LABEL: @loads_only_when_needed
; CHECK-NEXT:  llvm.cond_br
; CHECK:       llvm.load
; CHECK-NEXT:  llvm.call
define void @loads_only_when_needed(ptr %p, i1 %flag) {
  %x = load i32, ptr %p
  br i1 %flag, label %then, label %done
then:
  call void @use(i32 %x)
  br label %done
done:
  ret void
}

; CHECK-LABEL: @one_way
; CHECK-NEXT:  llvm.return
define void @one_way(i1 %flag) {
  br i1 %flag, label %never, label %done
never:
  unreachable
done:
  ret void
}
