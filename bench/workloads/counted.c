// An interpreter of expression trees whose numbers, lists and scopes are all
// counted by hand, as in CPython.
// RULES: counted.yaml
#include <stdio.h>
#include <stdlib.h>

enum Form { Number, Pair, Variable, Add, Less, If, Cons, Head, Tail, Call };

typedef struct Value {
  int Count;
  enum Form Is;
  long Amount;
  struct Value *Parts[3];
} Value;

static Value *Functions[3];

static Value *retain(Value *Taken) {
  if (Taken)
    ++Taken->Count;
  return Taken;
}

static void release(Value *Dropped) {
  if (!Dropped || --Dropped->Count)
    return;
  for (int I = 0; I < 3; ++I)
    release(Dropped->Parts[I]);
  free(Dropped);
}

/// Takes over the references to the parts.
static Value *make(enum Form Is, long Amount, Value *A, Value *B, Value *C) {
  Value *Made = malloc(sizeof(Value));
  *Made = (Value){1, Is, Amount, {A, B, C}};
  return Made;
}
static Value *leaf(enum Form Is, long Amount) {
  return make(Is, Amount, NULL, NULL, NULL);
}
static Value *node(enum Form Is, Value *A, Value *B) {
  return make(Is, 0, A, B, NULL);
}

static Value *evaluate(const Value *Code, Value *Scope);

static Value *apply(const Value *Code, Value *Left, Value *Right) {
  if (Code->Is == Head || Code->Is == Tail)
    return retain(Left->Parts[Code->Is == Tail]);
  if (Code->Is == Add)
    return leaf(Number, Left->Amount + Right->Amount);
  if (Code->Is == Less)
    return Left->Amount < Right->Amount ? retain(Left) : NULL;
  Value *Both = node(Pair, retain(Left), retain(Right));
  if (Code->Is == Cons)
    return Both;
  Value *Result = evaluate(Functions[Code->Amount], Both);
  release(Both);
  return Result;
}

static Value *evaluate(const Value *Code, Value *Scope) {
  if (!Code || Code->Is == Number)
    return retain((Value *)Code);
  if (Code->Is == Variable)
    return retain(Scope->Parts[Code->Amount]);
  Value *Left = evaluate(Code->Parts[0], Scope);
  if (Code->Is == If) {
    const Value *Branch = Code->Parts[Left ? 1 : 2];
    release(Left);
    return evaluate(Branch, Scope);
  }
  Value *Right = evaluate(Code->Parts[1], Scope);
  Value *Result = apply(Code, Left, Right);
  release(Left);
  release(Right);
  return Result;
}

static Value *first(void) { return leaf(Variable, 0); }
static Value *second(void) { return leaf(Variable, 1); }
static Value *minus(long N) { return node(Add, first(), leaf(Number, -N)); }
static Value *call(long Index, Value *A, Value *B) {
  return make(Call, Index, A, B, NULL);
}
static Value *ifBelow(long N, Value *Then, Value *Else) {
  return make(If, 0, node(Less, first(), leaf(Number, N)), Then, Else);
}

int main(void) {
  enum { Fibonacci, Range, Sum };
  Functions[Fibonacci] = ifBelow(2, first(),
                                 node(Add, call(Fibonacci, minus(1), NULL),
                                      call(Fibonacci, minus(2), NULL)));
  Functions[Range] = ifBelow(
      1, second(), call(Range, minus(1), node(Cons, first(), second())));
  Functions[Sum] = make(If, 0, first(),
                        call(Sum, node(Tail, first(), NULL),
                             node(Add, node(Head, first(), NULL), second())),
                        second());
  Value *Program =
      node(Add, call(Fibonacci, leaf(Number, 14), NULL),
           call(Sum, call(Range, leaf(Number, 300), NULL), leaf(Number, 0)));
  long Total = 0;
  for (int Round = 0; Round < 8500; ++Round) {
    Value *Result = evaluate(Program, NULL);
    Total += Result->Amount;
    release(Result);
  }
  release(Program);
  for (int I = 0; I < 3; ++I)
    release(Functions[I]);
  printf("%ld\n", Total);
}
