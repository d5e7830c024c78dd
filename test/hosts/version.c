// An object from another version of the plugin stops the program, with advice.
// RUN: %deadbyte_cc %s -o %t
// RUN: %run %t 2>&1 | count 0
// RUN: %python -c "import pathlib, sys; p = pathlib.Path(sys.argv[1]); p.write_bytes(p.read_bytes().replace(b'\x7fdeadbyte-v', b'\x7fdeadbyte-w'))" %t
// RUN: not %run %t 2>&1 | FileCheck %s
// CHECK: deadbyte: error: {{.*}} was built by another version of deadbyte{{.*}}rebuild it
int main(void) {}
