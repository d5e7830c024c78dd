// Stack frames in source terms, and the short forms in which reports name them.
#ifndef DEADBYTE_TOOLS_REPORT_FRAME_H
#define DEADBYTE_TOOLS_REPORT_FRAME_H

#include "llvm/ADT/ArrayRef.h"
#include <cstdint>
#include <string>
#include <vector>

namespace deadbyte {

class SourceFile;

/// One function at one place. A machine address gives several when calls were
/// inlined. The Symbolizer owns frames, and gives the same ones each time for
/// the same address.
struct Frame {
  /// Qualified, without parameters or template arguments; empty if unknown.
  std::string Function;
  /// The whole demangled name, which tells overloads and instances apart.
  std::string Signature;
  std::string File; ///< Absolute where the build says so; empty if unknown.
  unsigned Line = 0;
  unsigned Column = 0;
  SourceFile *Source = nullptr; ///< Null where there is no text to show.
  std::string ModulePath;
  uint64_t Offset = 0;
  /// Inlined into the next frame of the stack.
  bool Inlined = false;
  /// The plugin's stand-in for the function of this name, which has a rule.
  bool IsThunk = false;
  /// Inside deadbyte's runtime, and none of the functions that it replaces.
  bool IsOwn = false;
  /// Not in a system header, a system library or deadbyte's runtime.
  bool IsUser = false;

  /// "cache.c:31", or "libc.so.6+0x2724a" when there is no line.
  std::string place() const;
  /// "main cache.c:31".
  std::string str() const;
};

/// Innermost frame first.
using Stack = std::vector<const Frame *>;

/// The innermost frame of the user's, preferring one that has a line, or
/// failing that the innermost of all. Null for an empty stack.
const Frame *blamedFrame(llvm::ArrayRef<const Frame *> Frames);

} // namespace deadbyte

#endif
