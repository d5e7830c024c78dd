// Lines are found wherever the build put them, and never taken from another
// build.
//
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %deadbyte_cc -g -O2 -fPIC -c %s -o app.o
// RUN: %deadbyte_cc app.o -o app
// RUN: %run ./app correct 2>&1 | count 0
// RUN: not %run ./app 2>&1 | FileCheck %s
// RUN: %deadbyte_cc app.o -no-pie -o fixed
// RUN: not %run ./fixed 2>&1 | FileCheck %s
// RUN: %deadbyte_cc app.o -Wl,--build-id=none -o anonymous
// RUN: not %run ./anonymous 2>&1 | FileCheck %s
// RUN: llvm-objcopy --compress-debug-sections=zlib app zlib
// RUN: not %run ./zlib 2>&1 | FileCheck %s
// RUN: llvm-objcopy --compress-debug-sections=zstd app zstd
// RUN: not %run ./zstd 2>&1 | FileCheck %s
// RUN: %deadbyte_cc -g -O2 -gsplit-dwarf -fno-split-dwarf-inlining -c %s -o split.o
// RUN: %deadbyte_cc split.o -o split
// RUN: not %run ./split 2>&1 | FileCheck %s
// RUN: llvm-dwp split.dwo -o split.dwp && rm split.dwo
// RUN: not %run ./split 2>&1 | FileCheck %s
//
// A file that .gnu_debuglink names.
// RUN: mkdir symbols && llvm-objcopy --only-keep-debug app app.debug
// RUN: llvm-objcopy --strip-all --add-gnu-debuglink=app.debug app linked
// RUN: not %run ./linked 2>&1 | FileCheck %s
// RUN: mv app.debug symbols
//
// A stripped program gives the kind, the sizes and frames to resolve later.
// RUN: llvm-strip app -o stripped
// RUN: not %run ./stripped 2>stripped.log
// RUN: FileCheck %s --check-prefixes=BARE,STRIPPED < stripped.log
// RUN: %deadbyte report --symbols app stripped.log | FileCheck %s
// RUN: %deadbyte report --symbols symbols stripped.log | FileCheck %s
// RUN: %deadbyte report stripped.log app | FileCheck %s
// RUN: %deadbyte report --symbols fixed stripped.log | FileCheck %s --check-prefix=BARE
//
// A program that has been rebuilt or removed since.
// RUN: env DEADBYTE_OPTIONS=symbolize=0 not %run ./app 2>app.log
// RUN: cp fixed app
// RUN: %deadbyte report app.log | FileCheck %s --check-prefixes=BARE,REBUILT
// RUN: rm app
// RUN: %deadbyte report app.log | FileCheck %s --check-prefixes=BARE,REMOVED
// RUN: %deadbyte report --symbols symbols < app.log | FileCheck %s
//
// A path that is neither UTF-8 nor a plain word.
// RUN: sh -c 'name=$(printf "caf\351 \"a\""); cp fixed "$name"; not %run "./$name"' 2>&1 \
// RUN:   | FileCheck %s --check-prefixes=CHECK,QUOTED
#include <stdlib.h>

// CHECK: deadbyte: overflow: write of 1 byte, 0 bytes after a 8-byte block
// BARE:  deadbyte: overflow: write of 1 byte, 0 bytes after a 8-byte block
// BARE:  {{^}} {{stripped|app}}+0x{{[0-9a-f]+$}}
// STRIPPED-NEXT: allocated by {{stripped|app}}+0x{{[0-9a-f]+}} block
// BARE:  No source lines for {{.*}} (build ID {{[0-9a-f]+}}):
// REBUILT-SAME: is another build
// REMOVED-SAME: No such file or directory

static void put(volatile char *Bytes, int Index) {
  // CHECK: put {{.*}}symbols.c:[[@LINE+2]]
  // CHECK-NEXT: {{Bytes.Index. = 1}}
  Bytes[Index] = 1;
}

int main(int Argc, char **Argv) {
  char *Bytes = malloc(8);
  // CHECK: main {{.*}}symbols.c:[[@LINE+1]]
  put(Bytes, 9 - Argc);
  // CHECK-NEXT: allocated by main symbols.c:[[@LINE-3]]
  free(Bytes);
}
// QUOTED: gdb './caf{{.*}} "a"'
