; RUN: lowerdeck opt %s -p ext-legalize,ext-prune-invokes -t ll | filecheck %s

declare i32 @personality(...)
declare void @throws()
declare void @promises() nounwind
declare void @clean_up() nounwind

define void @recurs() {
  call void @promises()
  call void @recurs()
  ret void
}

define void @swallows() personality ptr @personality {
  invoke void @throws() to label %done unwind label %pad
pad:
  %e = landingpad { ptr, i32 } catch ptr null
  ret void
done:
  ret void
}

; Its cleanup runs only if a caller's table offers to catch.
define void @never_resumes() personality ptr @personality {
  invoke void @throws() to label %done unwind label %pad
pad:
  %e = landingpad { ptr, i32 } cleanup
  call void @clean_up()
  unreachable
done:
  ret void
}

define weak void @replaceable() {
  ret void
}

; CHECK-LABEL: define void @caller
; CHECK:       call void @recurs() nounwind
; CHECK:       call void @swallows() nounwind
; CHECK:       invoke void @never_resumes()
; CHECK:       invoke void @replaceable()
; CHECK:       call void @throws(){{$}}
; CHECK-NOT:   resume
define void @caller() personality ptr @personality {
  invoke void @recurs() to label %a unwind label %catch
a:
  invoke void @swallows() to label %b unwind label %catch
b:
  invoke void @never_resumes() to label %c unwind label %catch
c:
  invoke void @replaceable() to label %d unwind label %catch
d:
  invoke void @throws() to label %done unwind label %idle
idle:
  %e = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %e
catch:
  %caught = landingpad { ptr, i32 } catch ptr null
  ret void
done:
  ret void
}
