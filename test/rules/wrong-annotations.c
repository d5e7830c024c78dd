// An annotation that does not fit is an error on its own line.
// RUN: %deadbyte_cc -fsyntax-only -Xclang -verify=misfit -Xclang -verify-ignore-unexpected=note %s
// RUN: %deadbyte_cc -fsyntax-only -Xclang -verify=syntax -Xclang -verify-ignore-unexpected=note %s -DSYNTAX
// RUN: %clang -I%root/include -fsyntax-only -Wall -Wextra -Werror %s -DSYNTAX
#include <deadbyte.h>

struct obj {
  int rc;
  float weight;
  struct obj *next;
};

DEADBYTE_RETAIN(right, object=o, count=rc) void right(struct obj *o);

#ifdef SYNTAX
// syntax-error@+1 {{unknown key 'objekt'; did you mean 'object'?}}
DEADBYTE_RETAIN(a, objekt=o) void key(struct obj *o);
// syntax-error@+1 {{'release' needs the key 'object'}}
DEADBYTE_RELEASE(a) void missing(struct obj *o);
// syntax-error@+1 {{must begin with the name of its scheme or heap}}
DEADBYTE_RETAIN(object=o) void nameless(struct obj *o);
// syntax-error@+1 {{expected a name at the end of 'n *'}}
DEADBYTE_ALLOC(h, size=n *) void *operand(int n);
// syntax-error@+1 {{unknown value 'warp' for 'mode'; did you mean 'wrap'?}}
DEADBYTE_ALLOC(h, size=n, mode=warp) void *setting(int n);
// syntax-error@+1 {{this annotation goes on a function}}
DEADBYTE_RETAIN(a, object=o) int Variable;
// syntax-error@+1 {{this annotation goes on a field}}
DEADBYTE_WATCH(a) void watched(void);
#else
// misfit-error@+1 {{'parameter' has no parameter 'objct'; did you mean 'object'?}}
DEADBYTE_RETAIN(a, object=objct) void parameter(int flags, struct obj *object);
// misfit-error@+1 {{'struct obj' has no field 'refs'}}
DEADBYTE_RETAIN(b, object=o, count=refs) void field(struct obj *o);
// misfit-error@+1 {{'float' is neither an integer nor a pointer}}
DEADBYTE_RETAIN(c, object=o, count=weight) void type(struct obj *o);
// misfit-error@+1 {{the count lies behind a pointer}}
DEADBYTE_RETAIN(d, object=o, count=next.rc) void indirect(struct obj *o);
// misfit-error@+1 {{name the struct too, as in obj.rc}}
DEADBYTE_RETAIN(e, object=o, count=rc) void untyped(void *o);
// misfit-error@+1 {{'position' has no parameter at position 1; the first is $0}}
DEADBYTE_RETAIN(f, object=$1) void position(struct obj *o);
// misfit-error@+1 {{'object' needs a pointer, but this is 'short'}}
DEADBYTE_RETAIN(f, object=n) void number(short n);
// misfit-error@+1 {{'method' has no 'this'}}
DEADBYTE_RETAIN(f, object=this) void method(struct obj *o);
// misfit-error@+1 {{'nothing' returns no result}}
DEADBYTE_ALLOC(h, size=n) void nothing(int n);
// misfit-error@+1 {{'size' needs a number, but this is 'char *'}}
DEADBYTE_ALLOC(h, size=s) void *pointer(char *s);
// misfit-error@+1 {{'int' is not a pointer}}
DEADBYTE_ALLOC(h, size=*n) void *star(int n);
// misfit-error@+1 {{no type is named 'gone'}}
DEADBYTE_ALLOC(h, size=sizeof(struct gone)) void *sized(void) { return 0; }
struct holder {
  // misfit-error@+1 {{a count must be an integer, but this is 'char *'}}
  DEADBYTE_WATCH(w) char *text;
};
#endif
