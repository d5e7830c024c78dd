; Each kind of access gets the check that suits it.
; RUN: opt -load-pass-plugin=%plugin -passes=deadbyte,deadbyte,verify -S %s \
; RUN:   | FileCheck %s --implicit-check-not='call {{.*}}@__deadbyte_{{load|store|mem}}'
target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: define void @store(
; CHECK-NEXT:    [[LAST:%.*]] = getelementptr i8, ptr %p, i64 3
; CHECK-NEXT:    [[BYTE:%.*]] = load i8, ptr [[LAST]]
; CHECK-NEXT:    [[EITHER:%.*]] = or i8 [[BYTE]], 32
; CHECK-NEXT:    icmp eq i8 [[EITHER]], -3
; CHECK:         store i32 1, ptr %p
; CHECK:         call preserve_allcc void @__deadbyte_store4(ptr %p)
define void @store(ptr %p) {
  store i32 1, ptr %p, align 4
  ret void
}

; One that may start in a pad has its first byte probed too.
; CHECK-LABEL: define i32 @misaligned(
; CHECK:         getelementptr i8, ptr %at, i64 3
; CHECK:         [[FIRST:%.*]] = load i8, ptr %at
; CHECK-NEXT:    icmp eq i8 [[FIRST]], -3
; CHECK:         call preserve_allcc void @__deadbyte_load4(ptr %at)
define i32 @misaligned(ptr %p, i64 %i) {
  %at = getelementptr i8, ptr %p, i64 %i
  %v = load i32, ptr %at, align 4
  ret i32 %v
}

; A loaded value that is tested may no longer be assumed to be in range.
; CHECK-LABEL: define ptr @pointer(
; CHECK-NEXT:    %v = load ptr, ptr %p, align 8{{$}}
; CHECK-NEXT:    [[BITS:%.*]] = ptrtoint ptr %v to i64
; CHECK-NEXT:    icmp slt i64 [[BITS]], 0
; CHECK:         call preserve_allcc void @__deadbyte_load8(ptr %p)
define ptr @pointer(ptr %p) {
  %v = load ptr, ptr %p, align 8, !nonnull !0, !noundef !0
  ret ptr %v
}

; CHECK-LABEL: define void @never_repeated(
; CHECK-NEXT:    call preserve_allcc void @__deadbyte_store4(ptr %p)
; CHECK-NEXT:    store volatile i32 1, ptr %p
; CHECK-NEXT:    call preserve_allcc void @__deadbyte_store8(ptr %q)
; CHECK-NEXT:    atomicrmw add ptr %q
define void @never_repeated(ptr %p, ptr %q) {
  store volatile i32 1, ptr %p
  atomicrmw add ptr %q, i64 1 monotonic
  ret void
}

; A hook reads a count anyway, so one more look at it does no harm.
; CHECK-LABEL: define void @counted(
; CHECK-NOT:     @__deadbyte_store4(
; CHECK:         load i8
; CHECK:         atomicrmw volatile add ptr %count
; CHECK:       suspect:
; CHECK:         @__deadbyte_store4(
declare void @hook(ptr) "deadbyte-reads-count"
define void @counted(ptr %object) {
  call void @hook(ptr %object)
  %count = getelementptr inbounds i8, ptr %object, i64 8
  atomicrmw volatile add ptr %count, i32 1 monotonic
  ret void
}

; CHECK-LABEL: define void @copy(
; CHECK-NEXT:    call void @__deadbyte_memcpy(ptr %p, ptr %q, i64 %n)
; CHECK-NEXT:    ret void
define void @copy(ptr %p, ptr %q, i64 %n) {
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 %n, i1 false)
  ret void
}

; CHECK-LABEL: define void @masked(
; CHECK:         call preserve_allcc i1 @__deadbyte_is_valid(ptr %p, i64 16)
; CHECK:         [[ACTIVE:%.*]] = extractelement <4 x i1> %mask
; CHECK-NEXT:    [[SIZE:%.*]] = select i1 [[ACTIVE]], i64 4, i64 0
; CHECK:         call preserve_allcc void @__deadbyte_store(ptr {{.*}}, i64 [[SIZE]])
define void @masked(ptr %p, <4 x i1> %mask, <4 x i32> %v) {
  call void @llvm.masked.store.v4i32.p0(<4 x i32> %v, ptr %p, i32 4, <4 x i1> %mask)
  ret void
}

; CHECK-LABEL: define void @scattered(
; CHECK:         extractelement <4 x ptr> %p
; CHECK:         call preserve_allcc void @__deadbyte_store(
define void @scattered(<4 x ptr> %p, <4 x i1> %mask, <4 x i32> %v) {
  call void @llvm.masked.scatter.v4i32.v4p0(<4 x i32> %v, <4 x ptr> %p, i32 4, <4 x i1> %mask)
  ret void
}

; CHECK-LABEL: define void @scalable(
; CHECK:         @llvm.vscale
; CHECK:         call preserve_allcc void @__deadbyte_store(ptr %p, i64 %
define void @scalable(ptr %p, <vscale x 4 x i32> %v) {
  store <vscale x 4 x i32> %v, ptr %p
  ret void
}

@table = global [8 x i32] zeroinitializer

; CHECK-LABEL: define void @not_in_the_heap(
define void @not_in_the_heap(i64 %i, ptr addrspace(256) %segment) {
  %local = alloca i32
  store i32 1, ptr %local
  %entry = getelementptr i32, ptr @table, i64 %i
  store i32 1, ptr %entry
  store i32 1, ptr addrspace(256) %segment
  ret void
}

@chosen = ifunc void (), ptr @resolver

; CHECK-LABEL: define ptr @resolver(
define ptr @resolver(ptr %features) {
  %v = load ptr, ptr %features
  ret ptr %v
}

declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.masked.store.v4i32.p0(<4 x i32>, ptr, i32, <4 x i1>)
declare void @llvm.masked.scatter.v4i32.v4p0(<4 x i32>, <4 x ptr>, i32, <4 x i1>)
!0 = !{}
