; A value that is seldom as high as poison gets one comparison on the hot path,
; and the exact test behind it. Any other gets the exact test at once.
; RUN: opt -load-pass-plugin=%plugin -passes=deadbyte,verify -S %s | FileCheck %s
target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: define void @count(
; CHECK-NEXT:    %v = load i32, ptr %p
; CHECK-NEXT:    icmp slt i32 %v, -33554432
; CHECK:       high:
; CHECK:         icmp eq i8 {{.*}}, -3
; CHECK:         @__deadbyte_load4(ptr %p)
define void @count(ptr %p) {
  %v = load i32, ptr %p, align 4, !tbaa !0
  %more = add i32 %v, 1
  store i32 %more, ptr %p, align 4, !tbaa !0
  ret void
}

; A store finds fresh bytes, which the signed test would take for poison.
; CHECK-LABEL: define void @same_field(
; CHECK:         icmp uge i8 {{.*}}, -35
define void @same_field(ptr %p, i32 %v) {
  store i32 %v, ptr %p, align 4, !tbaa !0
  ret void
}

; CHECK-LABEL: define i1 @text(
; CHECK:         icmp uge i8 %v, -35
define i1 @text(ptr %p) {
  %v = load i8, ptr %p
  %quote = icmp eq i8 %v, 34
  ret i1 %quote
}

; CHECK-LABEL: define i1 @data(
; CHECK-NOT:     high:
define i1 @data(ptr %p) {
  %v = load i8, ptr %p
  %marker = icmp eq i8 %v, -1
  ret i1 %marker
}

; CHECK-LABEL: define i32 @hash(
; CHECK-NOT:     high:
define i32 @hash(ptr %p, i32 %seed) {
  %v = load i32, ptr %p, align 4
  %more = add i32 %v, 1
  %mixed = xor i32 %more, %seed
  ret i32 %mixed
}

!0 = !{!1, !2, i64 0}
!1 = !{!"object", !2, i64 0}
!2 = !{!"int", !3, i64 0}
!3 = !{!"root"}
