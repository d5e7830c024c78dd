// Turns the (module, offset) pairs of records into frames, and reads the source
// lines that they name. Each module is opened once and each address looked up
// once. Frames live as long as the Symbolizer. Not thread-safe.
#ifndef DEADBYTE_TOOLS_REPORT_SYMBOLIZER_H
#define DEADBYTE_TOOLS_REPORT_SYMBOLIZER_H

#include "tools/report/Frame.h"
#include "tools/report/Record.h"
#include <memory>

namespace deadbyte {

class HolderTable;

/// Whether Path is a program or a shared library.
bool isLinkedElf(llvm::StringRef Path);

class Symbolizer {
public:
  Symbolizer();
  ~Symbolizer();

  /// Offers an ELF file, or every ELF file under a directory, to the modules
  /// with the same build ID. Call it before the first lookup.
  llvm::Error addSymbols(llvm::StringRef Path);
  /// Like addSymbols for one file, which also stands for the module that has
  /// no path, as on bare metal.
  llvm::Error setProgram(llvm::StringRef ElfPath);

  /// Maps the file of a module now, so that it can be deleted or replaced
  /// before a report needs it. ReadFrom is where to open it, if not at its own
  /// path. Cheap: debug information is parsed only at the first lookup.
  void secure(const Module &Mod, llvm::StringRef ReadFrom = "");

  /// The frames at one address, innermost first; never empty. A file with
  /// another build ID than the module's is not used.
  llvm::ArrayRef<Frame> frames(const Module &Mod, uint64_t Offset);
  /// Reads a stack, `[[module index, offset], ...]`, found anywhere in From.
  /// A null Value is an empty stack. Start-up code outside main is left off.
  llvm::Expected<Stack> stack(const Record &From,
                              const llvm::json::Value *Value);

  /// What the plugin found out about a module's references; may be empty.
  const HolderTable &holders(const Module &Mod);

  /// The same frame, as if it were in a library.
  const Frame *asLibrary(const Frame *Own);

  /// Why a module of the user's gave no source lines when looked up, or "".
  llvm::StringRef problem(const Module &Mod);

  /// Copies the user's files that have given symbols into Folder, from where
  /// addSymbols can take them on another machine.
  llvm::Error saveSymbols(llvm::StringRef Folder);

private:
  struct State;
  std::unique_ptr<State> Impl;
};

} // namespace deadbyte

#endif
