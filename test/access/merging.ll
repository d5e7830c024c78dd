; A check is dropped only where another one proves it. Each function has the
; near miss that must keep its own.
; RUN: opt -load-pass-plugin=%plugin -passes=deadbyte,verify -S %s \
; RUN:   | FileCheck %s --implicit-check-not='load i8' --implicit-check-not='call {{.*}}@__deadbyte_{{load|store}}'
target triple = "x86_64-unknown-linux-gnu"

declare void @unknown()
declare void @harmless() nofree nosync nounwind willreturn
declare ptr @malloc(i64)

; CHECK-LABEL: define void @again(
; CHECK:         load i8
; CHECK:         call void @unknown()
; CHECK:         load i8
; CHECK:         fence
; CHECK:         load i8
; CHECK-COUNT-3: call {{.*}}@__deadbyte_store4(ptr %p)
define void @again(ptr %p) {
  store i32 1, ptr %p
  call void @harmless()
  store i32 2, ptr %p
  call void @unknown()
  store i32 3, ptr %p
  fence acquire
  store i32 4, ptr %p
  ret void
}

; No pad fits between the first three fields, but one fits before the fourth.
; The runtime is still asked about each, so that a report names the right line.
; CHECK-LABEL: define void @fields(
; CHECK:         getelementptr i8, ptr %p, i64 11
; CHECK-NEXT:    load i8
; CHECK:         getelementptr i8, ptr %p, i64 3
; CHECK-NEXT:    load i8
; CHECK:         getelementptr i8, ptr %far, i64 3
; CHECK-NEXT:    load i8
; CHECK-COUNT-4: call {{.*}}@__deadbyte_store4(
define void @fields(ptr %p) {
  store i32 0, ptr %p
  %second = getelementptr i8, ptr %p, i64 4
  store i32 0, ptr %second
  %third = getelementptr i8, ptr %p, i64 8
  store i32 0, ptr %third
  %far = getelementptr i8, ptr %p, i64 28
  store i32 0, ptr %far
  ret void
}

; CHECK-LABEL: define void @on_one_path(
; CHECK-COUNT-2: load i8
; CHECK-COUNT-2: call {{.*}}@__deadbyte_store4(ptr %p)
define void @on_one_path(ptr %p, i1 %c) {
  br i1 %c, label %some, label %all
some:
  store i32 1, ptr %p
  br label %all
all:
  store i32 2, ptr %p
  ret void
}

; CHECK-LABEL: define void @just_allocated(
; CHECK:         store i64 1, ptr %p
; CHECK:         load i8
; CHECK:         call {{.*}}@__deadbyte_store4(ptr %past)
define void @just_allocated() {
  %p = call ptr @malloc(i64 8)
  store i64 1, ptr %p
  call void @harmless()
  %past = getelementptr i8, ptr %p, i64 8
  br label %next
next:
  store i32 1, ptr %past
  ret void
}

; An aligned word is valid if its last byte is. Its first byte says nothing.
; CHECK-LABEL: define i64 @overlaid(
; CHECK:         load i8
; CHECK:         call {{.*}}@__deadbyte_load2(ptr %tag)
; CHECK-LABEL: define i64 @overlaid_at_start(
; CHECK-COUNT-2: load i8
; CHECK:         call {{.*}}@__deadbyte_load8(ptr %p)
; CHECK:         call {{.*}}@__deadbyte_load2(ptr %p)
define i64 @overlaid(ptr %p) {
  %tag = getelementptr i8, ptr %p, i64 6
  %kind = load i16, ptr %tag
  br label %next
next:
  %whole = load i64, ptr %p
  ret i64 %whole
}
define i64 @overlaid_at_start(ptr %p) {
  %kind = load i16, ptr %p
  br label %next
next:
  %whole = load i64, ptr %p
  ret i64 %whole
}
