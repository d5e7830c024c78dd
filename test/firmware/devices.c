// A device sees exactly the reads and writes that it does without deadbyte.
// RUN: env PLAIN=1 %firmware %t.plain -O2 %s
// RUN: %firmware %t -O2 %s
// RUN: %firmware %t.0 -O0 %s
// DEFINE: %{board} = qemu-system-arm -M mps2-an385 -nographic -nic none \
// DEFINE:   -semihosting-config enable=on -trace 'cmsdk_apb_timer_*' -kernel
// RUN: %{board} %t.plain < /dev/null 2>&1 | FileCheck %s
// RUN: %{board} %t < /dev/null 2>&1 | FileCheck %s
// RUN: %{board} %t.0 < /dev/null 2>&1 | FileCheck %s

// A register that the source gives outright needs no check; memory does.
// RUN: %deadbyte_cc --target=thumbv7m-none-eabi -O2 -S %s -o - | FileCheck %s --check-prefix=FIXED
// FIXED-LABEL: tick:
// FIXED-NOT:   __deadbyte_
// FIXED-LABEL: paint:
// FIXED:       __deadbyte_store4

// CHECK:      timer_write {{.*}}offset 0x8 data 0xdddddddd
// CHECK-NEXT: timer_read {{.*}}offset 0x8 data 0xdddddddd
// CHECK-NEXT: timer_read {{.*}}offset 0x0
// CHECK-NEXT: timer_write {{.*}}offset 0x0
// CHECK-NOT:  {{timer_|deadbyte}}
#include <stdint.h>
#include <stdlib.h>

static __attribute__((noinline)) void set(uint32_t *Register, uint32_t Value) {
  *Register = Value;
}

void tick(int Index) {
  ((volatile uint32_t *)0x40000000)[Index] = *(volatile uint32_t *)0xE000E018;
}
void paint(void) { *(volatile uint32_t *)0x60000000 = 1; }

uint32_t *volatile Timer = (uint32_t *)0x40000000;

int main(void) {
  free(malloc(1));
  // Not even volatile, and with a value that looks like poison.
  set(Timer + 2, 0xDDDDDDDD);
  uint32_t Reload = *(volatile uint32_t *)(Timer + 2);
  set(Timer, *Timer);
  return Reload != 0xDDDDDDDD;
}
