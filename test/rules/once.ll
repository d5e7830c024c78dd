; IR is instrumented once, however often the passes run, and an annotation that
; is not ours stays.
; RUN: opt -load-pass-plugin=%plugin -passes=deadbyte,verify -S < %s > %t.1.ll
; RUN: FileCheck %s < %t.1.ll
; RUN: opt -load-pass-plugin=%plugin -passes=deadbyte,deadbyte,verify -S < %t.1.ll > %t.2.ll
; RUN: opt -S < %t.1.ll | cmp - %t.2.ll
; RUN: %deadbyte_cc -Wno-override-module -fomit-frame-pointer -S -emit-llvm %s -o - | FileCheck %s
target triple = "x86_64-pc-linux-gnu"

@ours = private constant [20 x i8] c"deadbyte:no_checks:\00", section "llvm.metadata"
@theirs = private constant [4 x i8] c"hot\00", section "llvm.metadata"
@llvm.global.annotations = appending global [2 x { ptr, ptr, ptr, i32, ptr }] [
  { ptr, ptr, ptr, i32, ptr } { ptr @exempt, ptr @ours, ptr @theirs, i32 1, ptr null },
  { ptr, ptr, ptr, i32, ptr } { ptr @checked, ptr @theirs, ptr @theirs, i32 2, ptr null }
], section "llvm.metadata"

; CHECK: @llvm.global.annotations = appending global [1 x {{.*}} { ptr @checked, ptr @theirs
; CHECK: @llvm.global_ctors = appending global [1 x

; CHECK-LABEL: define i32 @exempt(
; CHECK-NOT:     @__deadbyte
define i32 @exempt(ptr %p) {
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: define i32 @checked(
; CHECK-SAME:    #[[#FRAME:]]
; CHECK:         call {{.*}} @__deadbyte_load4(ptr %p)
; CHECK-NOT:     call {{.*}} @__deadbyte_load4
define i32 @checked(ptr %p) noinline optnone {
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK: call void @__deadbyte_register_v1
; CHECK: attributes #[[#FRAME]] = { {{.*}}"frame-pointer"="non-leaf"
