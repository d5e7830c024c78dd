; Allocator calls go to the entry points, and lose what would let the optimiser
; delete them. Look-alikes stay as they are.
; RUN: opt -load-pass-plugin=%plugin -passes=deadbyte-early,verify -S %s | FileCheck %s
target triple = "x86_64-unknown-linux-gnu"

declare noalias ptr @malloc(i64) allocsize(0) allockind("alloc,uninitialized")
declare void @free(ptr)
declare nonnull ptr @_Znwm(i64)
declare ptr @calloc(i32)
declare i32 @personality(...)

define internal ptr @valloc(i64 %size) {
  ret ptr null
}

; CHECK-LABEL: define void @pair(
; CHECK-NEXT:    %block = notail call ptr @__deadbyte_malloc(i64 8, ptr @malloc)
; CHECK-NEXT:    notail call void @__deadbyte_free(ptr %block, ptr @free)
define void @pair() {
  %block = call noalias ptr @malloc(i64 8)
  tail call void @free(ptr %block)
  ret void
}

; CHECK-LABEL: define ptr @throwing(
; CHECK-NEXT:    %block = invoke {{(nonnull )?}}ptr @__deadbyte__Znwm(i64 8, ptr @_Znwm)
; CHECK-NEXT:      to label %made unwind label %failed
define ptr @throwing() personality ptr @personality {
  %block = invoke nonnull ptr @_Znwm(i64 8) builtin to label %made unwind label %failed
made:
  ret ptr %block
failed:
  %caught = landingpad { ptr, i32 } cleanup
  ret ptr null
}

; CHECK-LABEL: define ptr @others(
; CHECK-NEXT:    call ptr @calloc(i32 1)
; CHECK-NEXT:    call ptr @valloc(i64 1)
; CHECK-NEXT:    musttail call ptr @malloc(i64 %size)
define ptr @others(i64 %size) {
  call ptr @calloc(i32 1)
  call ptr @valloc(i64 1)
  %block = musttail call ptr @malloc(i64 %size)
  ret ptr %block
}

; CHECK: declare ptr @__deadbyte_malloc(i64, ptr) [[KEPT:#[0-9]+]]
; CHECK: attributes [[KEPT]] = { nonlazybind allocsize(0) }
