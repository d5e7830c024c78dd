// REQUIRES: rapidjson-dev
// RUN: %deadbyte_cxx -w -fdelayed-template-parsing -fplugin-arg-deadbyte-rules=rapidjson %s -o %t
// RUN: %python %S/Inputs/expect.py %s any %t
#include "Inputs/cases.h"
#include <rapidjson/document.h>

using namespace rapidjson;

// EXPECT(any) after_clear: use-after-free: read of 1 byte, 0 bytes into a freed 31-byte block of rapidjson
static void after_clear() {
  char buffer[1024];
  MemoryPoolAllocator<> pool(buffer, sizeof buffer);
  const char *text[2];
  for (const char *&each : text) {
    pool.Clear();
    Document parsed(&pool);
    each = parsed.Parse(R"(["a string too long to be inline"])")[0].GetString();
  }
  sink = *text[!bug];
}

// EXPECT(any) stale_element: use-after-free
static void stale_element() {
  Document list;
  Value &first = list.Parse("[1, 2]")[0];
  for (int i = 0; i < 100; ++i)
    list.PushBack(i, list.GetAllocator());
  sink = (bug ? first : list[0]).GetInt();
}

// EXPECT(any) past_the_end: overflow
static void past_the_end() {
  Document lists;
  lists.Parse("[[1, 2], [3]]");
  sink = lists[0].Begin()[1 + bug].IsInt();
}

RUN_CASES(CASE(after_clear), CASE(stale_element), CASE(past_the_end))
