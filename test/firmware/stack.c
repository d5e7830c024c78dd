// The runtime stays within the stack that the manual asks for, with the trace on.
// DEFINE: %{fits} = FileCheck %s --implicit-check-not=failed
// RUN: %firmware %t -Os %s -include %S/Inputs/trace.h \
// RUN:   -fplugin-arg-deadbyte-rules=%S/Inputs/roles.yaml
// RUN: %board 0 %t | %{fits}
// RUN: %board 23 %t released | %{fits} --check-prefixes=CHECK,REPORT
// RUN: %board 23 %t evicted | %{fits} --check-prefixes=CHECK,REPORT
// RUN: %board 23 %t size | %{fits} --check-prefixes=CHECK,REPORT
// RUN: %board 23 %t spoiled | %{fits} --check-prefixes=CHECK,REPORT
// CHECK: references: {{[0-9]+}} bytes
// REPORT: report: {{[0-9]+}} bytes
#include "Inputs/everything.h"
#include <unistd.h>

enum { Paint = 0x5A5AA5A5, PaintedWords = 1024, AllowedBytes = 1024 };
static volatile uint32_t *Top;

/// Paints what lies under the caller's frame.
DEADBYTE_NO_CHECKS __attribute__((always_inline)) static void paint(void) {
  __asm__ volatile("mov %0, sp" : "=r"(Top));
  for (int I = 1; I <= PaintedWords; ++I)
    Top[-I] = Paint;
}

DEADBYTE_NO_CHECKS static void measure(const char *What) {
  int Words = PaintedWords;
  while (Top[-Words] == Paint)
    --Words;
  printf("%s: %d bytes\n", What, 4 * Words);
  if (4 * Words > AllowedBytes)
    puts("failed");
}

void deadbyte_halt(int Status) {
  measure("report");
  _exit(Status);
}

/// The last release frees so much that the older packet leaves the quarantine.
static void evict(void) {
  if (bug("evicted"))
    spoil((char *)queued);
  for (int I = 0; I < 3; ++I) {
    struct packet *Large = malloc(4000);
    Large->refs = 1;
    packet_drop(Large);
  }
}

int main(int Argc, char **Argv) {
  choose(Argc, Argv);
  paint();
  [[clang::noinline]] useReferences();
  measure("references");
  paint();
  if (bug("released"))
    [[clang::noinline]] packet_drop(queued);
  evict();
  measure("eviction");
  paint();
  [[clang::noinline]] useEveryRole(Argc, Argv);
  measure("roles");
}
