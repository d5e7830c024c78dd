; A listed call goes through the runtime, with the function that it named.
; REQUIRES: x86_64
; RUN: %deadbyte_cc -S -emit-llvm %s -o - | opt -passes=verify -S | FileCheck %s
; RUN: %clang -w --target=aarch64-none-elf -fpass-plugin=%plugin -S -emit-llvm %s -o - \
; RUN:   | FileCheck %s --check-prefix=BARE
target triple = "x86_64-pc-linux-gnu"

declare i64 @strlen(ptr) memory(argmem: read)
declare i32 @getline(ptr, i32)
declare i32 @printf(ptr, ...)
declare i32 @fscanf(ptr, ptr, ...)
declare i32 @personality(...)

; CHECK-LABEL: define i64 @plain(
; CHECK-NEXT:    call i32 @getline(ptr %text, i32 1)
; CHECK-NEXT:    %size = notail call i64 @__deadbyte_libc_strlen(ptr %text, ptr @strlen)
; BARE: @__deadbyte_libc_strlen(
define i64 @plain(ptr %text) {
  call i32 @getline(ptr %text, i32 1)
  %size = tail call i64 @strlen(ptr %text)
  ret i64 %size
}

; CHECK-LABEL: define i64 @jump(
; CHECK-NEXT:    musttail call i64 @strlen(ptr %text)
define i64 @jump(ptr %text) {
  %size = musttail call i64 @strlen(ptr %text)
  ret i64 %size
}

; CHECK-LABEL: define void @print(
; CHECK-NEXT:    [[REAL:%.*]] = notail call ptr (ptr, ptr, ...) @__deadbyte_before_printf(ptr %format, ptr @printf, double 1.0
; CHECK-NEXT:    call i32 (ptr, ...) [[REAL]](ptr %format, double 1.0
; BARE: call i32 (ptr, ...) @printf(
define void @print(ptr %format) {
  call i32 (ptr, ...) @printf(ptr %format, double 1.0)
  ret void
}

; CHECK-LABEL: define i32 @scan(
; CHECK:         %count = invoke i32
; CHECK-NEXT:      to label %[[EDGE:.*]] unwind label %thrown
; CHECK:       [[EDGE]]:
; CHECK-NEXT:    @__deadbyte_after_fscanf(ptr %in, ptr %format, i32 %count, ptr %to)
define i32 @scan(i1 %wanted, ptr %in, ptr %format, ptr %to) personality ptr @personality {
entry:
  br i1 %wanted, label %read, label %done
read:
  %count = invoke i32 (ptr, ptr, ...) @fscanf(ptr %in, ptr %format, ptr %to)
      to label %done unwind label %thrown
done:
  %result = phi i32 [ 0, %entry ], [ %count, %read ]
  ret i32 %result
thrown:
  %exception = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %exception
}
