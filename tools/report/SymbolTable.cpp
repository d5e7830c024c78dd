#include "tools/report/SymbolTable.h"

#include "llvm/Object/ELFObjectFile.h"

using namespace llvm;

namespace deadbyte {

/// About as many searches from end to end as take the time of one sort.
static constexpr uint64_t SortAfterLookups = 64;

/// Arm's `$d`, `$t` and `$x.1` only say where data and each kind of code start.
static bool isMappingSymbol(StringRef Name) {
  return Name.split('.').first.size() == 2 && Name.starts_with('$');
}

template <typename Layout>
static const typename Layout::Shdr *
firstSection(const object::ELFFile<Layout> &File, unsigned Type) {
  // Opening the file has checked the list of sections.
  for (const auto &Section : cantFail(File.sections()))
    if (Section.sh_type == Type)
      return &Section;
  return nullptr;
}

template <typename ElfObject> void SymbolTable::read(const ElfObject &Object) {
  const auto &File = Object.getELFFile();
  const auto *Table = firstSection(File, ELF::SHT_SYMTAB);
  if (!Table)
    Table = firstSection(File, ELF::SHT_DYNSYM);
  if (!Table)
    return;
  auto Entries = expectedToStdOptional(File.symbols(Table));
  auto Names = expectedToStdOptional(File.getStringTableForSymtab(*Table));
  if (!Entries || !Names)
    return;
  const bool HasThumbBit = File.getHeader().e_machine == ELF::EM_ARM;
  Strings = Names->data();
  Symbols.reserve(Entries->size());
  for (const auto &Entry : *Entries) {
    const unsigned Type = Entry.getType();
    if (Entry.isUndefined() || Entry.isAbsolute() ||
        Entry.st_name >= Names->size() ||
        !is_contained({ELF::STT_FUNC, ELF::STT_GNU_IFUNC, ELF::STT_OBJECT,
                       ELF::STT_NOTYPE},
                      Type))
      continue;
    if (Type == ELF::STT_NOTYPE && isMappingSymbol(Strings + Entry.st_name))
      continue;
    uint64_t Start = Entry.st_value;
    if (HasThumbBit && Type == ELF::STT_FUNC)
      Start &= ~uint64_t{1};
    Symbols.push_back({Start, Entry.st_size,
                       static_cast<uint32_t>(Symbols.size()), Entry.st_name});
  }
}

SymbolTable::SymbolTable(const object::ObjectFile &Object) {
  if (const auto *Wide = dyn_cast<object::ELF64LEObjectFile>(&Object))
    read(*Wide);
  else if (const auto *Narrow = dyn_cast<object::ELF32LEObjectFile>(&Object))
    read(*Narrow);
}

const SymbolTable::Symbol *SymbolTable::lastUpTo(uint64_t Address) {
  auto HasBegun = [&](const Symbol &Each) { return Each.Start <= Address; };
  if (++Lookups == SortAfterLookups)
    sort(Symbols);
  if (Lookups >= SortAfterLookups) {
    auto After = partition_point(Symbols, HasBegun);
    return After == Symbols.begin() ? nullptr : &After[-1];
  }
  const Symbol *Last = nullptr;
  for (const Symbol &Each : Symbols)
    if (HasBegun(Each) && (!Last || *Last < Each))
      Last = &Each;
  return Last;
}

StringRef SymbolTable::nameAt(uint64_t Address) {
  const Symbol *Last = lastUpTo(Address);
  // Assembly often gives no size.
  return Last && (Last->Size == 0 || Address - Last->Start < Last->Size)
             ? Strings + Last->NameOffset
             : "";
}

} // namespace deadbyte
