#include "runtime/refs/System.h"
#include "runtime/platform/Linux.h"
#include "runtime/refs/Trace.h"
#include "runtime/refs/linux/FastPath.h"
#include "runtime/refs/linux/Ledger.h"
#include "runtime/stack/Depot.h"

#include <elf.h>
#include <fcntl.h>
#include <limits.h>

namespace deadbyte::refs {

OriginId originOfEvent(const Event &Made) {
  uint64_t Depth = depthFor(Made.Callers);
  uint64_t Above = hashOfCallers(Made.From.FramePointer, Depth);
  if (!Above)
    Above = mixHash(0, withoutThread(captureSite(Made.From)));
  // An event that needs more than the fast path does is hidden from it.
  if (!Made.Rule.PlainCounts || isTracing() || keepsLedger(Made.Rule))
    Above = ~Above;
  uint64_t Hash = hashOfEvent(Above, Made.From.ReturnAddress, Made.Change);
  OriginId Id = KnownOrigins.find(Hash);
  if (!Id)
    KnownOrigins.add(Hash, Id = internEvent(Made, Depth));
  return Id;
}

/// Equal for objects of one type, and found without following any pointer.
static uint64_t typeKeyOf(const RefRule &Rule, uintptr_t Object) {
  if (Rule.Library == RefLibrary::Duktape)
    return addressOf(libraryTypeName(Rule, Object).data());
  if (Rule.Library == RefLibrary::GLib)
    return *pointerTo<const uintptr_t>(Object);
  if (Rule.Type == RefRule::NoType)
    return 0;
  uintptr_t Field = Object + Rule.TypeSteps[0].Offset;
  return Rule.TypeSteps[0].Bytes ? readBits(Field, Rule.TypeSteps[0].Bytes)
                                 : Field;
}

static DEADBYTE_INLINE uint64_t hashOfBirth(const RefRule &Rule,
                                            uintptr_t Object, Site Where,
                                            int32_t References) {
  uint64_t Hash = mixHash(addressOf(&Rule) + loadRelaxed(CodeGeneration),
                          (uint64_t{Where} << 32) + References);
  return mixHash(Hash, typeKeyOf(Rule, Object));
}

OriginId originOfBirth(const Event &Made, Site Where, int32_t References) {
  uint64_t Hash = hashOfBirth(Made.Rule, Made.Object, Where, References);
  OriginId Id = KnownOrigins.find(Hash);
  if (!Id)
    KnownOrigins.add(Hash, Id = internBirth(Made, Where, References));
  return Id;
}

/// Whether the cells of a block are few, and all in one leaf.
static DEADBYTE_INLINE bool isSmall(uintptr_t Begin, size_t Size) {
  return Size - 1 < 256 && (Begin ^ (Begin + Size - 1)) < Granule;
}

bool beginQuickly(const RefRule &Rule, uintptr_t Object) {
  uintptr_t Key = keyOf(Rule, Object);
  Leaf Cells = leafOf(Key);
  Slot Where = slotAt(Key);
  if (!Cells.Bits || !Where || !Rule.PlainCounts || isTracing() ||
      keepsLedger(Rule))
    return false;
  Status Now = Where.meta().load();
  uintptr_t Begin = Where.blockBegin(Now);
  if (Now.State != LiveSlot || Now.Flags || !isSmall(Begin, Now.Size) ||
      Key - Begin >= Now.Size || static_cast<Family>(Now.From) == Family::Pool)
    return false;
  uint32_t Count = *pointerTo<const uint32_t>(Key) + Rule.Bias;
  int32_t References = firstReferences(Rule, Count);
  OriginId Birth = KnownOrigins.find(hashOfBirth(Rule, Object, 0, References));
  Entry New{};
  New.KeyLow = Key & KeyLowMask;
  New.Id = Birth ? followTrail(0, stepOf(Birth, 0)) : 0;
  if (!New.Id || Count > Rule.PlainCounts)
    return false;

  // The slot's earlier objects may have had their counts elsewhere in it.
  size_t CellBytes = size_t{1} << Cells.shift();
  for (uintptr_t At = roundDown(Begin, CellBytes); At < Begin + Now.Size;
       At += CellBytes) {
    Entry Old = entryIn(loadAcquire(*Cells.cellOf(At)));
    if (Old && keyIn(At, Old) - Begin < Now.Size &&
        (!Old.IsDead || Old.IsLocked || (Old.IsLog && Old.Id) ||
         !replaceCell(Cells.cellOf(At), Old, {})))
      return false;
  }
  if (loadRelaxed(*Cells.cellOf(Key)))
    return false;
  // Slots are handed out in the order of their addresses.
  constexpr size_t LineOfCells = 16;
  __builtin_prefetch(Cells.cellOf(Key) + LineOfCells);
  Where.flag(CountedBlock);
  return replaceCell(Cells.cellOf(Key), {}, New);
}

bool endBlockQuickly(const Block &Dying) {
  Leaf Cells = leafOf(Dying.Address);
  if (!Cells.Bits || !isSmall(Dying.Address, Dying.Size) || isTracing() ||
      Local.IsBusy)
    return false;
  size_t CellBytes = size_t{1} << Cells.shift();
  for (uintptr_t At = roundDown(Dying.Address, CellBytes); At < Dying.end();
       At += CellBytes) {
    Entry Old = entryIn(loadAcquire(*Cells.cellOf(At)));
    uintptr_t Key = keyIn(At, Old);
    if (!Old || Old.IsDead || !Dying.contains(Key))
      continue;
    Entry New = Old;
    New.IsDead = true;
    if (!Old.IsDrained || Old.IsLocked ||
        !replaceCell(Cells.cellOf(At), Old, New))
      return false;
    Busy Guard;
    creditOrigins(Old.history());
    strikeFromLedger(Key);
    if (Old.IsLog && Old.Id)
      retire(Key, Old.history());
  }
  return true;
}

bool canRead(uintptr_t Address) {
  return isValidInHeap(Address, 1) &&
         (spanAt(Address) || isReadable(roundDown(Address, 8)));
}

bool isStaticallyCounted(const RefRule &Rule, uintptr_t Key) {
  int Index = findModule(Key);
  if (Index < 0)
    return false;
  const Module &Image = moduleAt(Index);
  const auto *Header = pointerTo<const Elf64_Ehdr>(Image.Begin);
  const auto *Parts =
      pointerTo<const Elf64_Phdr>(Image.Begin + Header->e_phoff);
  for (unsigned I = 0; I < Header->e_phnum; ++I) {
    uintptr_t Offset = Key - Image.LoadBias - Parts[I].p_vaddr;
    if (Parts[I].p_type != PT_LOAD || Offset >= Parts[I].p_filesz)
      continue;
    long File = systemCall(SYS_openat, AT_FDCWD, Image.Path.data(),
                           O_RDONLY | O_CLOEXEC);
    if (failed(File))
      return false;
    uint64_t Bits = 0;
    systemCall(SYS_pread64, File, &Bits, Rule.CountBytes,
               Parts[I].p_offset + Offset);
    systemCall(SYS_close, File);
    return countIn(Rule, Bits) > 0;
  }
  return false;
}

/// The program may close any descriptor, so none is kept.
static long openTraceFile() {
  static char Storage[PATH_MAX];
  if (!Storage[0]) {
    long Size = Settings.TraceFile[0] == '/'
                    ? 0
                    : max(systemCall(SYS_getcwd, Storage, PATH_MAX / 2), 0L);
    if (Size)
      Storage[Size - 1] = '/';
    (Output(Storage + Size, PATH_MAX - Size) << Settings.TraceFile)
        .terminated();
  }
  return systemCall(SYS_openat, AT_FDCWD, Storage,
                    O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
}

void checkTraceFile() {
  if (Settings.TraceFile.empty())
    return;
  long File = openTraceFile();
  if (failed(File)) {
    FixedOutput<512> Error;
    Error << "DEADBYTE_OPTIONS: cannot write to trace_file '"
          << Settings.TraceFile << '\'';
    fatal(Error.text());
  }
  systemCall(SYS_close, File);
}

void writeTrace(Text Line) {
  long File = Settings.TraceFile.empty() ? -1 : openTraceFile();
  if (failed(File)) {
    writeError(Line);
    return;
  }
  writeAll(static_cast<int>(File), Line);
  systemCall(SYS_close, File);
}

} // namespace deadbyte::refs
