// One ELF file on disk: its identity, and the symbols and lines at an address.
#ifndef DEADBYTE_TOOLS_REPORT_ELFFILE_H
#define DEADBYTE_TOOLS_REPORT_ELFFILE_H

#include "tools/report/SourceFile.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/DebugInfo/DIContext.h"
#include "llvm/Object/ObjectFile.h"
#include "llvm/Support/FileSystem.h"

namespace llvm {
class DWARFContext;
} // namespace llvm

namespace deadbyte {

class SymbolTable;

class ElfFile {
public:
  /// Afterwards the file may be deleted, or replaced by another.
  static llvm::Expected<std::unique_ptr<ElfFile>> open(llvm::StringRef Path);
  ~ElfFile();

  const std::string &path() const { return Path; }
  const std::string &buildId() const { return BuildId; }
  llvm::StringRef bytes() const { return Object->getData(); }
  std::optional<llvm::StringRef> section(llvm::StringRef Name) const;
  /// The dynamic loader that a program asks for, or "".
  llvm::StringRef loader() const { return section(".interp").value_or(""); }
  bool hasLines() const;
  bool isInstrumented() const;
  /// The file that .gnu_debuglink names, if it lies beside this one or under
  /// .debug, and has the right checksum.
  std::unique_ptr<ElfFile> openDebugLink() const;
  /// True once a mapped file has been written over, when reading it would give
  /// another build's bytes or a fault.
  bool wasOverwritten() const;

  /// Innermost first; never empty.
  llvm::DIInliningInfo lookUp(uint64_t Address);
  /// A source file that lookUp named for Address.
  SourceFile &source(llvm::StringRef Name, uint64_t Address);

private:
  ElfFile();
  std::optional<llvm::MD5::MD5Result> checksum(llvm::StringRef Name,
                                               uint64_t Address);

  std::string Path;
  std::string BuildId;
  llvm::sys::fs::file_status Opened;
  std::unique_ptr<llvm::MemoryBuffer> Bytes;
  std::unique_ptr<llvm::object::ObjectFile> Object;
  std::unique_ptr<llvm::DWARFContext> Dwarf;
  std::unique_ptr<SymbolTable> Symbols;
  llvm::StringMap<std::optional<SourceFile>> Sources;
};

} // namespace deadbyte

#endif
