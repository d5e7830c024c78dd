// The executable and every library that a stack has passed through. An entry
// stays after its library is unloaded, so old frames keep their names. Nothing
// here takes a lock.
#ifndef DEADBYTE_RUNTIME_STACK_MODULES_H
#define DEADBYTE_RUNTIME_STACK_MODULES_H

#include "runtime/base/Output.h"
#include "runtime/stack/Stack.h"

namespace deadbyte {

struct Module {
  /// Absolute, where the loader's name allows. A terminator follows it.
  Text Path;
  /// Raw bytes; empty if the file has none.
  Text BuildId;
  uintptr_t Begin;
  uintptr_t End;
  uintptr_t LoadBias;
  bool Instrumented;
};

/// Writes the JSON object by which records name a module.
inline Output &operator<<(Output &Out, const Module &Named) {
  Out << "{\"path\":" << Quoted{Named.Path} << ",\"build_id\":\"";
  for (char Byte : Named.BuildId)
    Out.hexByte(Byte);
  return Out << "\"}";
}

constexpr int MaxModules = 8192;

/// The index of the module loaded at Address, or -1.
int findModule(uintptr_t Address);
Module &moduleAt(int Index);
Frame frameAt(uintptr_t Address);

inline bool isCxxLibrary(const Module &Some) {
  return Some.Path.contains("/libstdc++.") || Some.Path.contains("/libc++");
}

/// To be called after dlclose: what was learnt of code addresses is stale.
void forgetCodeAddresses();
/// Changes with each such call. Caches mix it into their keys, and so miss.
extern constinit uint64_t CodeGeneration;

} // namespace deadbyte

#endif
