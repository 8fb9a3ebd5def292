; RUN: lowerdeck opt %s -p ext-legalize,ssa-inline,ssa-verify -t ll | filecheck %s

@type = external constant ptr
declare i32 @personality(...)
declare void @first()
declare void @second()
declare void @clean_up()

; A copy that nothing needs goes, unless its group stays.
; CHECK-NOT: @inner
define linkonce_odr void @inner() personality ptr @personality {
  call void @first()
  invoke void @second() to label %done unwind label %pad
pad:
  %e = landingpad { ptr, i32 } cleanup
  call void @clean_up() nounwind
  resume { ptr, i32 } %e
done:
  ret void
}

; The callee's call gets the caller's pad, and its pad the caller's clauses.
; CHECK-LABEL: define i32 @outer
; CHECK:       invoke void @first() to label {{.*}} unwind label %[[OUTER:\w+]]
; CHECK:       invoke void @second()
; CHECK:       landingpad { ptr, i32 } cleanup catch ptr @type
; CHECK:       call void @clean_up() nounwind
; CHECK-NOT:   resume
; CHECK:       [[OUTER]]:
; CHECK-NEXT:  landingpad { ptr, i32 } catch ptr @type
define i32 @outer() personality ptr @personality {
  invoke void @inner() to label %done unwind label %pad
done:
  ret i32 0
pad:
  %e = landingpad { ptr, i32 } catch ptr @type
  %selector = extractvalue { ptr, i32 } %e, 1
  ret i32 %selector
}

$group = comdat any
; CHECK: define linkonce_odr void @member
define linkonce_odr void @member() comdat($group) {
  ret void
}

define weak_odr void @group() comdat {
  ret void
}
