#include "tools/report/ElfFile.h"

#include "abi/ModuleInfo.h"
#include "tools/report/Names.h"
#include "tools/report/SymbolTable.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/DebugInfo/DWARF/DWARFCompileUnit.h"
#include "llvm/DebugInfo/DWARF/DWARFContext.h"
#include "llvm/Object/BuildID.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Support/CRC.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace deadbyte {

using PathKind = DILineInfoSpecifier::FileLineInfoKind;

/// A smaller file is copied, so that it survives even being written over.
static constexpr uint64_t MapFromBytes = 2 << 20;

/// The C library's _start makes its one call within this many bytes.
static constexpr uint64_t StartBytes = 64;

ElfFile::ElfFile() = default;
ElfFile::~ElfFile() = default;

Expected<std::unique_ptr<ElfFile>> ElfFile::open(StringRef Path) {
  std::unique_ptr<ElfFile> File(new ElfFile);
  File->Path = Path;
  if (std::error_code Failed = sys::fs::status(Path, File->Opened))
    return errorCodeToError(Failed);
  if (!sys::fs::is_regular_file(File->Opened))
    return createStringError("not a regular file");
  bool Copy = File->Opened.getSize() < MapFromBytes && !isSystemModule(Path);
  auto Bytes = MemoryBuffer::getFile(Path, /*IsText=*/false,
                                     /*RequiresNullTerminator=*/Copy,
                                     /*IsVolatile=*/Copy);
  if (!Bytes)
    return errorCodeToError(Bytes.getError());
  File->Bytes = std::move(*Bytes);
  if (!File->Bytes->getBuffer().starts_with("\177ELF"))
    return createStringError("not an ELF file");
  auto Object = object::ObjectFile::createELFObjectFile(*File->Bytes);
  if (!Object)
    return Object.takeError();
  File->Object = std::move(*Object);
  File->BuildId =
      toHex(object::getBuildID(File->Object.get()), /*LowerCase=*/true);
  return File;
}

std::optional<StringRef> ElfFile::section(StringRef Name) const {
  for (const object::SectionRef &Section : Object->sections())
    if (expectedToStdOptional(Section.getName()) == Name)
      return expectedToStdOptional(Section.getContents());
  return std::nullopt;
}

bool ElfFile::hasLines() const { return section(".debug_line").has_value(); }

bool ElfFile::isInstrumented() const {
  StringRef Imports = section(".dynstr").value_or("");
  // A static program imports nothing, and may have been stripped.
  return Imports.size() > 1
             ? Imports.contains("__deadbyte_register_v")
             : section(".rodata").value_or("").contains(ModuleInfoMagic);
}

std::unique_ptr<ElfFile> ElfFile::openDebugLink() const {
  StringRef Link = section(".gnu_debuglink").value_or("");
  if (Link.size() <= sizeof(uint32_t))
    return nullptr;
  uint32_t Crc = support::endian::read32le(Link.end() - sizeof(uint32_t));
  for (StringRef Folder : {"", ".debug"}) {
    SmallString<256> Candidate(sys::path::parent_path(Path));
    sys::path::append(Candidate, Folder, Link.split('\0').first);
    auto File = expectedToStdOptional(open(Candidate));
    if (File &&
        (BuildId.empty()
             ? crc32(arrayRefFromStringRef((*File)->Bytes->getBuffer())) == Crc
             : (*File)->BuildId == BuildId))
      return std::move(*File);
  }
  return nullptr;
}

bool ElfFile::wasOverwritten() const {
  sys::fs::file_status Now;
  return Bytes->getBufferKind() == MemoryBuffer::MemoryBuffer_MMap &&
         !sys::fs::status(Path, Now) && sys::fs::equivalent(Now, Opened) &&
         (Now.getSize() != Opened.getSize() ||
          Now.getLastModificationTime() != Opened.getLastModificationTime());
}

DIInliningInfo ElfFile::lookUp(uint64_t Address) {
  if (!Dwarf) {
    // Damaged debug information costs lines, which the report shows well
    // enough.
    Dwarf = DWARFContext::create(*Object,
                                 DWARFContext::ProcessDebugRelocations::Process,
                                 nullptr, "", consumeError, consumeError);
    Symbols = std::make_unique<SymbolTable>(*Object);
  }
  DIInliningInfo Found = Dwarf->getInliningInfoForAddress(
      {Address}, {PathKind::AbsoluteFilePath, DINameKind::LinkageName});
  if (Found.getNumberOfFrames() == 0)
    Found.addFrame({});
  // With line tables only, the debug information has no qualified names.
  if (StringRef Symbol = Symbols->nameAt(Address); !Symbol.empty())
    Found.getMutableFrame(Found.getNumberOfFrames() - 1)->FunctionName = Symbol;
  // Even a stripped program says where it starts.
  std::string &Name = Found.getMutableFrame(0)->FunctionName;
  uint64_t Entry = expectedToStdOptional(Object->getStartAddress()).value_or(0);
  if (Name == DILineInfo::BadString && Entry && Address - Entry < StartBytes)
    Name = "_start";
  return Found;
}

std::optional<MD5::MD5Result> ElfFile::checksum(StringRef Name,
                                                uint64_t Address) {
  DWARFCompileUnit *Unit = Dwarf->getCompileUnitForCodeAddress(Address);
  const auto *Table = Unit ? Dwarf->getLineTableForUnit(Unit) : nullptr;
  if (!Table || !Table->Prologue.ContentTypes.HasMD5)
    return std::nullopt;
  for (auto [Index, Entry] : enumerate(Table->Prologue.FileNames)) {
    std::string Spelling;
    if (Table->getFileNameByIndex(Index, Unit->getCompilationDir(),
                                  PathKind::AbsoluteFilePath, Spelling) &&
        Spelling == Name)
      return Entry.Checksum;
  }
  return std::nullopt;
}

SourceFile &ElfFile::source(StringRef Name, uint64_t Address) {
  std::optional<SourceFile> &Known = Sources[Name];
  if (!Known)
    Known.emplace(Name, checksum(Name, Address),
                  Opened.getLastModificationTime());
  return *Known;
}

} // namespace deadbyte
