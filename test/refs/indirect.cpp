// The fault lies behind a wrapper, a container or a part of the object.
// RUN: %deadbyte_cxx -O0 %s -o %t0
// RUN: %deadbyte_cxx -O2 %s -o %t2
// DEFINE: %{name} =
// DEFINE: %{check} = %run %t0 %{name} 2>&1 | count 0 && \
// DEFINE:   %run %t2 %{name} 2>&1 | count 0 && \
// DEFINE:   not %run %t0 %{name} bug 2>&1 | FileCheck %s --check-prefix=%{name} && \
// DEFINE:   not %run %t2 %{name} bug 2>&1 | FileCheck %s --check-prefix=%{name}
#include "Inputs/cases.h"
#include <deadbyte.h>
#include <map>
#include <memory>
#include <stdlib.h>
#include <vector>

struct Text {
  DEADBYTE_RETAIN(text, object=this, count=Count) void retain() { ++Count; }
  DEADBYTE_RELEASE(text, object=this, count=Count) void release() {
    if (--Count == 0)
      delete this;
  }
  ~Text() { free(Bytes); }
  int Count = 1;
  int Size = 4;
  char *Bytes = strdup("text");
};

static volatile int Sink;

struct Value {
  long Tag;
  Text *Is;
};
static void valueRetain(Value Given) {
  if (Given.Tag)
    Given.Is->retain();
}
static void valueRelease(Value Given) {
  if (Given.Tag)
    Given.Is->release();
}

APART void peek(Value Given) {
  valueRetain(Given);
  valueRelease(Given);
}

// REDEFINE: %{name} = WRAPPED
// RUN: %{check}
// WRAPPED: deadbyte: leak
// WRAPPED-NOT: suspect:
// WRAPPED: suspect: print takes {{.*}}indirect.cpp:[[#@LINE+2]]
APART void print(Value Given) {
  valueRetain(Given);
  if (!bug)
    valueRelease(Given);
}

APART void wrapped() {
  Value Own = {1, new Text};
  peek(Own);
  print(Own);
  valueRelease(Own);
}

struct Page {
  std::vector<Text *> Lines;
  std::map<int, Text *> Notes;

  __attribute__((noinline)) void addLine(Text *Line) {
    if (!bug)
      Line->retain();
    Lines.push_back(Line);
  }
  __attribute__((noinline)) void addNote(Text *Note) {
    Notes[1] = Note;
    if (!bug)
      Note->retain();
  }
  // REDEFINE: %{name} = VECTOR
  // RUN: %{check}
  // VECTOR: suspect: Page::addLine {{.*}} keeps the pointer without a retain, and Page::~Page has yet to release it, at indirect.cpp:[[#@LINE+6]]
  // REDEFINE: %{name} = MAP
  // RUN: %{check}
  // MAP: suspect: {{.*}}Page::~Page has yet to {{.*}}, at indirect.cpp:[[#@LINE+5]]
  ~Page() {
    for (Text *Each : Lines)
      Each->release();
    for (auto &Entry : Notes)
      Entry.second->release();
  }
};

APART void contained(bool IsNote) {
  Page Whole;
  auto *Made = new Text;
  IsNote ? Whole.addNote(Made) : Whole.addLine(Made);
  Made->release();
  Sink = Made->Size;
}

struct Scope {
  long Depth;
  Text *Name;
};
APART void closeScope(Scope *Ended) {
  Ended->Name->release();
  delete Ended;
}

// Of the lines that release the field, the one just ahead of the use is next.
// REDEFINE: %{name} = AHEAD
// RUN: %{check}
// AHEAD-NOT: suspect:
// AHEAD: suspect: {{.*}}, and relabel has yet to release it, at indirect.cpp:[[#@LINE+4]]
APART void relabel(Scope *Open) {
  Text *Old = Open->Name;
  Open->Depth = Old->Size + Open->Name->Size;
  Old->release();
  Open->Name = new Text;
}

APART void ahead() {
  auto *Name = new Text;
  auto *Open = new Scope{0, Name};
  if (!bug)
    Name->retain();
  Name->release();
  relabel(Open);
  closeScope(Open);
}

// REDEFINE: %{name} = PART
// RUN: %{check}
// PART: deadbyte: use-after-free: read of 1 byte, 0 bytes into a freed 5-byte block
// PART: the block was freed by the last release of a counted object
// PART-NEXT: references (text Text): 2 taken, 2 dropped
// PART: suspect: {{.*}}indirect.cpp:[[#@LINE+3]]
APART void careless(Text *Lent) {
  if (bug)
    Lent->release();
}

APART void part() {
  auto *Made = new Text;
  const char *Bytes = Made->Bytes;
  Made->retain();
  careless(Made);
  Made->release();
  Sink = *Bytes;
  Made->release();
}

// REDEFINE: %{name} = SHARED
// RUN: %{check}
// SHARED: the block was freed by the last release of a counted object
// SHARED: suspect: shared {{.*}}indirect.cpp:[[#@LINE+5]]
APART void shared() {
  std::shared_ptr<int> Owner(new int(1));
  int *volatile Plain = Owner.get();
  if (bug)
    Owner.reset();
  Sink = *Plain;
}

// Several objects die under one stack, and only this one was ever shared.
// REDEFINE: %{name} = ADOPTED
// RUN: %{check}
// ADOPTED: the block was freed by the last release of a counted object
// ADOPTED-NEXT: references (shared_ptr {{.*}}): 2 taken, 2 dropped
APART void adopted() {
  std::vector<std::shared_ptr<std::vector<int>>> All;
  All.reserve(5);
  for (int I = 0; I < 5; ++I)
    All.emplace_back(new std::vector<int>(40));
  const std::vector<int> *volatile Plain = All[2].get();
  std::shared_ptr<std::vector<int>> Copy = All[2];
  if (bug)
    Copy.reset();
  All.clear();
  Sink = Plain->size();
}

// The end of a scope drops both on one line, but they are two owners.
// REDEFINE: %{name} = SCOPE
// RUN: %{check}
// SCOPE: deadbyte: use-after-free
// SCOPE-NOT: twice in a row
// SCOPE: suspect: scope uses a pointer that may lack its retain
APART void scope() {
  int *volatile Plain;
  {
    auto Owner = std::make_shared<int>(1), Copy = Owner;
    Plain = Copy.get();
    Sink = *Plain;
  }
  if (bug)
    Sink = *Plain;
}

// A free that only stands beside a last release has nothing to do with it.
// REDEFINE: %{name} = BESIDE
// RUN: %{check}
// BESIDE: deadbyte: use-after-free
// BESIDE-NOT: references
APART void beside() {
  char *volatile Bytes = strdup("plain");
  (new Text)->release();
  if (bug)
    free(Bytes);
  Sink = *Bytes;
  free(Bytes);
}

int main(int argc, char **argv) {
  CASE(WRAPPED) wrapped();
  CASE(VECTOR) contained(false);
  CASE(MAP) contained(true);
  CASE(AHEAD) ahead();
  CASE(PART) part();
  CASE(SHARED) shared();
  CASE(ADOPTED) adopted();
  CASE(SCOPE) scope();
  CASE(BESIDE) beside();
}
