// A source file that debug information names, read when a line is first wanted.
#ifndef DEADBYTE_TOOLS_REPORT_SOURCEFILE_H
#define DEADBYTE_TOOLS_REPORT_SOURCEFILE_H

#include "llvm/Support/Chrono.h"
#include "llvm/Support/MD5.h"
#include "llvm/Support/MemoryBuffer.h"
#include <optional>

namespace deadbyte {

class SourceFile {
public:
  /// Checksum is that of the file as it was compiled, where the build kept it.
  /// Without one, a file that was written after Built counts as edited.
  SourceFile(llvm::StringRef Spelling,
             std::optional<llvm::MD5::MD5Result> Checksum,
             llvm::sys::TimePoint<> Built);

  const std::string &path() const { return Path; }
  /// The text of a line, counting from 1. Nothing if the file is missing or has
  /// been edited since the build: another line would mislead.
  std::optional<llvm::StringRef> line(unsigned Number);

private:
  void load();

  std::string Path;
  std::optional<llvm::MD5::MD5Result> Checksum;
  llvm::sys::TimePoint<> Built;
  bool Loaded = false;
  std::unique_ptr<llvm::MemoryBuffer> Contents;
  llvm::SmallVector<llvm::StringRef, 0> Lines;
};

} // namespace deadbyte

#endif
