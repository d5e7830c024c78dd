; A loop that frees nothing gets one range check and a checked copy.
; RUN: opt -load-pass-plugin=%plugin -passes=deadbyte,verify -S %s | FileCheck %s
target triple = "x86_64-unknown-linux-gnu"

declare void @unknown()

; CHECK-LABEL: define void @counted(
; CHECK:         [[VALID:%.*]] = notail call preserve_allcc i1 @__deadbyte_is_valid(
; CHECK-NEXT:    br i1 [[VALID]]
; CHECK:       loop:
; CHECK-NOT:     load i8
; CHECK:         br i1 %more, label %loop, label %done
; CHECK:       loop.checked:
; CHECK:         call preserve_allcc void @__deadbyte_store4(ptr %at.checked)
define void @counted(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i32, ptr %p, i64 %i
  store i32 0, ptr %at
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; A search starts in the copy, and takes its place along when it changes over.
; CHECK-LABEL: define i64 @search(
; CHECK:         @__deadbyte_is_valid
; CHECK:         %i = phi i64 [ %i.checked,
; CHECK:         br i1 %{{.*}}, label %stop,
; CHECK:         call preserve_allcc void @__deadbyte_load4(ptr %at.checked)
define i64 @search(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %at = getelementptr i32, ptr %p, i64 %i
  %v = load i32, ptr %at
  %found = icmp eq i32 %v, 0
  br i1 %found, label %done, label %latch
latch:
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i64 %i
}

; CHECK-LABEL: define void @may_free(
; CHECK-NOT:     @__deadbyte_is_valid
; CHECK:         call preserve_allcc void @__deadbyte_store4(ptr %at)
define void @may_free(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i32, ptr %p, i64 %i
  store i32 0, ptr %at
  call void @unknown()
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; The start of a row is taken as the program has it, since to work it out anew
; might divide by zero.
; CHECK-LABEL: define void @rows(
; CHECK:         freeze ptr %row
; CHECK:         @__deadbyte_is_valid(
; CHECK:       loop:
; CHECK-NOT:     load i8
; CHECK:         br i1 %more, label %loop,
define void @rows(ptr %p, i64 %all, i64 %parts, i64 %n) {
entry:
  %stride = udiv i64 %all, %parts
  %none = icmp eq i64 %n, 0
  br i1 %none, label %done, label %outer
outer:
  %row = phi ptr [ %p, %entry ], [ %below, %onward ]
  %j = phi i64 [ 0, %entry ], [ %j.next, %onward ]
  br label %loop
loop:
  %i = phi i64 [ 0, %outer ], [ %next, %loop ]
  %at = getelementptr i32, ptr %row, i64 %i
  store i32 0, ptr %at
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %onward
onward:
  %below = getelementptr i32, ptr %row, i64 %stride
  %j.next = add nuw i64 %j, 1
  %again = icmp ult i64 %j.next, %parts
  br i1 %again, label %outer, label %done
done:
  ret void
}

; An index that wraps after 256 passes is checked as a look-up in a table.
; CHECK-LABEL: define void @ring(
; CHECK:         [[SIZE:%.*]] = add i64 %{{.*}}, 256
; CHECK:         @__deadbyte_is_valid(ptr %{{.*}}, i64 [[SIZE]])
define void @ring(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %byte = phi i8 [ 0, %entry ], [ %onward, %loop ]
  %index = zext i8 %byte to i64
  %at = getelementptr i8, ptr %p, i64 %index
  store i8 0, ptr %at
  %onward = add i8 %byte, 1
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
