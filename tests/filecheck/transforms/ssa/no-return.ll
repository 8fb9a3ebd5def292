; RUN: lowerdeck opt %s -p ssa-no-return --verify-each -t ll | filecheck %s

declare void @abort()
declare void @work()

define void @fail() {
  call void @abort()
  unreachable
}
define weak void @replaceable() {
  call void @abort()
  unreachable
}
define void @fail_in_turn() {
  call void @fail()
  ret void
}
define void @caller() {
  call void @replaceable()
  call void @fail_in_turn()
  call void @work()
  ret void
}
; CHECK-LABEL: @caller
; CHECK:       call void @replaceable
; CHECK-NEXT:  call void @fail_in_turn
; CHECK-NEXT:  unreachable
; CHECK-NEXT:  }
