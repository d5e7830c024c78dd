// Under libFuzzer, a finding of ours or of UBSan's saves the input.
// REQUIRES: native
// RUN: %deadbyte_cc -O1 -fsanitize=fuzzer,undefined -fno-sanitize-recover=all %s -o %t
// RUN: rm -rf %t.d && mkdir %t.d && cd %t.d
// DEFINE: %{fuzz} = %t -seed=1 -runs=20000 -max_len=2
// RUN: env BUG=none %{fuzz} 2>&1 | FileCheck %s --check-prefix=CLEAN --implicit-check-not=deadbyte:
// RUN: env BUG=overflow not %{fuzz} -exact_artifact_path=overflow 2>&1 | grep 'deadbyte: overflow'
// RUN: env BUG=fresh not %{fuzz} -exact_artifact_path=fresh 2>&1 | grep 'deadbyte: uninitialized-pointer'
// RUN: env BUG=leak not %{fuzz} -exact_artifact_path=leak 2>&1 | grep 'deadbyte: leak: 4 bytes'
// RUN: env BUG=shift not %{fuzz} -exact_artifact_path=shift 2>&1 | grep 'runtime error: shift'
// RUN: grep -l '^!' overflow fresh leak shift | count 4
// CLEAN: Done 20000 runs
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const char *Data, size_t Size) {
  const char *Bug = Size && *Data == '!' ? getenv("BUG") : "none";
  volatile char *Block = malloc(4);
  Block[strcmp(Bug, "overflow") ? 0 : 4] = 1;
  Block[0] = 1 << (strcmp(Bug, "shift") ? 0 : *Data);
  volatile char *volatile *Holder = malloc(8);
  if (strcmp(Bug, "fresh"))
    *Holder = Block;
  **Holder = 1;
  free((void *)Holder);
  if (strcmp(Bug, "leak"))
    free((void *)Block);
  return 0;
}
