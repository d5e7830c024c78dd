// An arena: RapidJSON parses, edits and prints documents, whose strings, arrays
// and objects all come from its pool allocator.
// FLAGS: -w -fdelayed-template-parsing
// RULES: rapidjson
#include "Random.h"
#include <cstdio>
#include <rapidjson/document.h>
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>
#include <string>

using namespace rapidjson;

static std::string makeText() {
  uint64_t Seed = 1;
  auto Number = [&](unsigned Limit) {
    return std::to_string(nextRandom(&Seed) % Limit);
  };
  std::string Text = "[";
  for (int I = 0; I < 2000; ++I)
    Text += R"({"id":)" + Number(1000000) + R"(,"name":"a customer called )" +
            Number(100000) + R"(","score":)" + Number(100) + "." + Number(100) +
            R"(,"tags":["new","paid",)" + Number(100) +
            R"(],"address":{"street":"the High Street of town )" +
            Number(1000) + R"(","number":)" + Number(300) + "}},";
  Text.back() = ']';
  return Text;
}

int main() {
  std::string Text = makeText();
  size_t Sum = 0;
  for (int Round = 0; Round < 750; ++Round) {
    Document Parsed;
    Parsed.Parse(Text.c_str());
    for (Value &Customer : Parsed.GetArray())
      Customer["tags"].PushBack(Round, Parsed.GetAllocator());
    StringBuffer Printed;
    Writer<StringBuffer> Out(Printed);
    Parsed.Accept(Out);
    Sum += Printed.GetSize();
  }
  std::printf("%zu\n", Sum);
}
