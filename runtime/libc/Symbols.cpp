#include "runtime/libc/Symbols.h"
#include "runtime/platform/Linux.h"

#include <sys/mman.h>

namespace deadbyte::libc {

#ifdef DEADBYTE_STATIC
const link_map *definerOf(Text /*Name*/) { return nullptr; }
#else
static bool isLibc(const link_map &Object) {
  return Text(Object.l_name).contains("/libc.so.");
}

/// Objects that were loaded at start-up stay, so the walk needs no lock.
static const link_map *
findUpToLibc(FunctionRef<bool(const link_map &)> Wanted) {
  const link_map *Object = _r_debug.r_map;
  while (Object && !Wanted(*Object))
    Object = isLibc(*Object) ? nullptr : Object->l_next;
  return Object;
}

bool comesAfterLibc() {
  return !findUpToLibc(
      [](const link_map &Object) { return Object.l_ld == _DYNAMIC; });
}

template <typename T> static T *tableOf(const link_map &Object, long Tag) {
  for (const ElfW(Dyn) *Each = Object.l_ld; Each->d_tag != DT_NULL; ++Each) {
    // The loader adds the bias only where the section is writable.
    uintptr_t Address = Each->d_un.d_ptr;
    if (Each->d_tag == Tag)
      return pointerTo<T>(Address < Object.l_addr ? Address + Object.l_addr
                                                  : Address);
  }
  return nullptr;
}

/// Visits each version of a symbol. False if the object has no GNU hash table.
static bool forEachDefinition(const link_map &Object, Text Name,
                              FunctionRef<void(ElfW(Sym) &)> Visit) {
  struct Header {
    uint32_t Buckets, FirstSymbol, FilterWords, FilterShift;
  };
  const auto *Table = tableOf<const Header>(Object, DT_GNU_HASH);
  if (!Table)
    return false;
  auto *Symbols = tableOf<ElfW(Sym)>(Object, DT_SYMTAB);
  const auto *Names = tableOf<const char>(Object, DT_STRTAB);
  const auto *Buckets = pointerTo<const uint32_t>(
      addressOf(Table + 1) + (Table->FilterWords * sizeof(uintptr_t)));
  const uint32_t *Chains = Buckets + Table->Buckets;
  uint32_t Hash = 5381;
  for (char Each : Name)
    Hash = (Hash * 33) + Each;
  for (uint32_t I = Buckets[Hash % Table->Buckets]; I; ++I) {
    if (Symbols[I].st_shndx != SHN_UNDEF && Name == Names + Symbols[I].st_name)
      Visit(Symbols[I]);
    if (Chains[I - Table->FirstSymbol] & 1)
      break;
  }
  return true;
}

const link_map *definerOf(Text Name) {
  bool Defines = false;
  const link_map *Found = findUpToLibc([&](const link_map &Object) {
    // The kernel's own library takes no part in look-ups.
    if (Text(Object.l_name).startsWith("linux-"))
      return false;
    return !forEachDefinition(Object, Name, [&](ElfW(Sym) &) {
      Defines = true;
    }) || Defines;
  });
  return Defines ? Found : nullptr;
}

/// On some targets the symbol table shares its segment with the code.
static int protectionAt(const link_map &Library, uintptr_t Address) {
  const auto *File = pointerTo<const ElfW(Ehdr)>(Library.l_addr);
  const auto *Segment =
      pointerTo<const ElfW(Phdr)>(Library.l_addr + File->e_phoff);
  while (Segment->p_type != PT_LOAD ||
         Address - Library.l_addr - Segment->p_vaddr >= Segment->p_memsz)
    ++Segment;
  return PROT_READ | (Segment->p_flags & PF_W ? PROT_WRITE : 0) |
         (Segment->p_flags & PF_X ? PROT_EXEC : 0);
}

bool redirectInLibc(Text Name, uintptr_t Target) {
  const link_map *Libc = findUpToLibc(&isLibc);
  bool Refused = false;
  auto Redirect = [&](ElfW(Sym) & Symbol) {
    uintptr_t Page = roundDown(addressOf(&Symbol.st_value), pageSize());
    int Usual = protectionAt(*Libc, addressOf(&Symbol));
    if (failed(systemCall(SYS_mprotect, Page, 1, Usual | PROT_WRITE))) {
      Refused = true;
      return;
    }
    storeRelaxed(Symbol.st_value, Target - Libc->l_addr);
    systemCall(SYS_mprotect, Page, 1, Usual);
  };
  return Libc && forEachDefinition(*Libc, Name, Redirect) && !Refused;
}
#endif

} // namespace deadbyte::libc
