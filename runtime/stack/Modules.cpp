#include "runtime/stack/Modules.h"
#include "runtime/base/Bytes.h"
#include "runtime/platform/Linux.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <sys/auxv.h>

namespace deadbyte {

namespace {
struct Known {
  Module Public;
  /// The end of Public.Path that the loader knows the module by.
  Text LoaderName;
};
} // namespace

static Known *Modules[MaxModules];
static int ModuleCount;

/// Memory that is never freed, taken without a lock.
static char *allocateForever(size_t Size) {
  static char Arena[256 * KiB] __attribute__((aligned(16)));
  static size_t Used;
  Size = roundUp(Size, 16);
  size_t Offset = fetchAdd(Used, Size);
  return Offset + Size <= sizeof(Arena)
             ? Arena + Offset
             : pointerTo<char>(mapPages(roundUp(Size, pageSize())));
}

static Text findBuildIdIn(uintptr_t Notes, const ElfW(Phdr) & Segment) {
  size_t Alignment = max<size_t>(Segment.p_align, 4);
  for (uintptr_t At = Notes; At < Notes + Segment.p_memsz;) {
    const auto *Note = pointerTo<const ElfW(Nhdr)>(At);
    Text Name(pointerTo<const char>(At + sizeof(*Note)), Note->n_namesz);
    uintptr_t Body = roundUp(addressOf(Name.end()), Alignment);
    if (Note->n_type == NT_GNU_BUILD_ID && Name.startsWith("GNU"))
      return {pointerTo<const char>(Body), Note->n_descsz};
    At = roundUp(Body + Note->n_descsz, Alignment);
  }
  return {};
}

static Text findBuildId(const dl_find_object &Found) {
  const ElfW(Phdr) *Segments = nullptr;
  size_t Count = 0;
  if (Text(Found.dlfo_link_map->l_name).empty()) {
    Segments = pointerTo<const ElfW(Phdr)>(getauxval(AT_PHDR));
    Count = getauxval(AT_PHNUM);
  } else if (const auto *Header =
                 static_cast<ElfW(Ehdr) *>(Found.dlfo_map_start);
             Text(static_cast<char *>(Found.dlfo_map_start), SELFMAG) ==
             ELFMAG) {
    Segments = pointerTo<const ElfW(Phdr)>(addressOf(Header) + Header->e_phoff);
    Count = Header->e_phnum;
  }
  for (size_t I = 0; I < Count; ++I) {
    if (Segments[I].p_type != PT_NOTE)
      continue;
    Text Id = findBuildIdIn(Found.dlfo_link_map->l_addr + Segments[I].p_vaddr,
                            Segments[I]);
    if (!Id.empty())
      return Id;
  }
  return {};
}

static DEADBYTE_COLD int addModule(const dl_find_object &Found, Text BuildId) {
  Text Name = Found.dlfo_link_map->l_name;
  Text Prefix = Name.empty() ? programPath() : "";
  if (Name.contains("/") && Name[0] != '/') {
    // Only here, since a fiber's first malloc may have little stack.
    auto *Folder = static_cast<char *>(__builtin_alloca(PATH_MAX));
    long Size = systemCall(SYS_getcwd, Folder, PATH_MAX);
    if (Size > 0) {
      Folder[Size - 1] = '/';
      Prefix = Text(Folder, Size);
    }
  }
  size_t PathSize = Prefix.size() + Name.size();
  size_t TextSize = PathSize + 1 + BuildId.size();
  if (loadRelaxed(ModuleCount) >= MaxModules)
    return -1;
  char *Memory = allocateForever(sizeof(Known) + TextSize);
  int Index = fetchAdd(ModuleCount, 1);
  if (!Memory || Index >= MaxModules)
    return -1;
  char *Path = Memory + sizeof(Known);
  Output(Path, TextSize) << Prefix << Name << '\0' << BuildId;
  auto *Added = pointerTo<Known>(addressOf(Memory));
  *Added = {{.Path = {Path, PathSize},
             .BuildId = {Path + PathSize + 1, BuildId.size()},
             .Begin = addressOf(Found.dlfo_map_start),
             .End = addressOf(Found.dlfo_map_end),
             .LoadBias = Found.dlfo_link_map->l_addr,
             .Instrumented = false},
            {Path + Prefix.size(), Name.size()}};
  storeRelease(Modules[Index], Added);
  return Index;
}

int findModule(uintptr_t Address) {
  // The executable is never unloaded, and most frames are its own.
  static int Executable = -1;
  int Index = loadAcquire(Executable);
  if (Index >= 0 && Address >= moduleAt(Index).Begin &&
      Address < moduleAt(Index).End)
    return Index;

  dl_find_object Found;
  if (_dl_find_object(pointerTo(Address), &Found) != 0)
    return -1;
  Text Name = Found.dlfo_link_map->l_name;
  Text BuildId = findBuildId(Found);
  for (Index = min(loadRelaxed(ModuleCount), MaxModules) - 1; Index >= 0;
       --Index) {
    const Known *Each = loadAcquire(Modules[Index]);
    if (Each && Each->Public.LoadBias == Found.dlfo_link_map->l_addr &&
        Each->Public.BuildId == BuildId && Each->LoaderName == Name)
      return Index;
  }
  Index = addModule(Found, BuildId);
  if (Name.empty())
    storeRelease(Executable, Index);
  return Index;
}

Module &moduleAt(int Index) { return Modules[Index]->Public; }

Frame frameAt(uintptr_t Address) {
  int Index = findModule(Address);
  return {Index < 0 ? Address : Address - moduleAt(Index).LoadBias, Index};
}

} // namespace deadbyte
