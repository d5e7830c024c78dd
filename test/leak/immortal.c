// CPython 3.12 and 3.13 leave their immortal strings behind on purpose. A mortal
// one is a leak, and so is anything else that only looks immortal.
// RUN: %deadbyte_cc -O1 -rdynamic %s -o %t
// RUN: %python %S/Inputs/lose_each.py %s %run %t
#include "Inputs/leaks.h"

const unsigned long Py_Version = 0x030D0000;
enum { Immortal = 0xFFFFFFFF };
struct Object {
  long Count;
  void *Type;
} PyUnicode_Type, OtherType;

APART static void lose(long Size, long Count, void *Type) {
  *(volatile struct Object *)malloc(Size) = (struct Object){Count, Type};
}

// LOSE: mortal_string 48
CASE(mortal_string) { lose(Size, Bug ? 1 : Immortal, &PyUnicode_Type); }

// LOSE: other_type 48
CASE(other_type) { lose(Size, Immortal, Bug ? &OtherType : &PyUnicode_Type); }
