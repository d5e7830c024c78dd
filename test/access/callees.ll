; Checks are left out where the rest of the module shows that they cannot fail.
; RUN: opt -load-pass-plugin=%plugin -passes=deadbyte,verify -S %s | FileCheck %s
target triple = "x86_64-unknown-linux-gnu"

@table = global ptr @escapes

declare void @unknown()
declare void @fail() noreturn

; CHECK-LABEL: define internal void @outer(
; CHECK-NOT:     @__deadbyte_store4(ptr %variable)
; CHECK:         @__deadbyte_store4(ptr %block)
; CHECK-NOT:     @__deadbyte_store4(ptr %variable)
define internal void @outer(ptr %variable, ptr %block) {
  store i32 0, ptr %variable
  store i32 0, ptr %block
  call void @inner(ptr %variable, ptr %variable)
  call void @inner(ptr %variable, ptr %block)
  ret void
}

; CHECK-LABEL: define internal void @inner(
; CHECK-NOT:     @__deadbyte_store4(ptr %variable)
; CHECK:         @__deadbyte_store4(ptr %either)
; CHECK-NOT:     @__deadbyte_store4(ptr %variable)
define internal void @inner(ptr %variable, ptr %either) {
  store i32 0, ptr %variable
  store i32 0, ptr %either
  ret void
}

; CHECK-LABEL: define internal void @escapes(
; CHECK:         @__deadbyte_store4(ptr %p)
define internal void @escapes(ptr %p) {
  store i32 0, ptr %p
  ret void
}

; CHECK-LABEL: define linkonce_odr void @inline(
; CHECK:         @__deadbyte_store4(ptr %p)
define linkonce_odr void @inline(ptr %p) {
  store i32 0, ptr %p
  ret void
}

define void @caller(ptr %block) {
  %variable = alloca i32
  call void @outer(ptr %variable, ptr %block)
  call void @escapes(ptr %variable)
  call void @inline(ptr %variable)
  ret void
}

define linkonce_odr void @harmless(i1 %bad) {
  br i1 %bad, label %failing, label %done
failing:
  call void @fail()
  unreachable
done:
  ret void
}

define linkonce_odr void @indirect() {
  call void @direct()
  ret void
}

define linkonce_odr void @direct() {
  call void @unknown()
  ret void
}

define weak void @replaceable() {
  ret void
}

; CHECK-LABEL: define void @across_calls(
; CHECK:         load i8
; CHECK:         call void @harmless(
; CHECK-NEXT:    store i32 1
; CHECK-NEXT:    call void @indirect(
; CHECK:         load i8
; CHECK:         store i32 2
; CHECK-NEXT:    call void @replaceable(
; CHECK:         load i8
; CHECK:         store i32 3
define void @across_calls(ptr %p, i1 %bad) {
  store i32 0, ptr %p
  call void @harmless(i1 %bad)
  store i32 1, ptr %p
  call void @indirect()
  store i32 2, ptr %p
  call void @replaceable()
  store i32 3, ptr %p
  ret void
}
