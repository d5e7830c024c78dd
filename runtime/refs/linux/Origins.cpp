#include "runtime/refs/Origins.h"
#include "runtime/platform/Containers.h"
#include "runtime/stack/Depot.h"

namespace deadbyte::refs {

static constinit Table<Label, 18> Labels;
/// Labels and origins, by the hash of their contents.
static constinit Map<uint32_t> IdOfHash;

static uintptr_t hashOf(Text Bytes, uintptr_t Hash) {
  for (char Byte : Bytes)
    Hash = mixHash(Hash, Byte);
  return Hash;
}

static Text copyOf(Text Bytes) {
  char *Copy = allocateZeroed<char>(Bytes.size() + 1);
  copyBytes(Copy, Bytes.data(), Bytes.size());
  return {Copy, Bytes.size()};
}

LabelId internLabel(Text Name, long Number) {
  uintptr_t Hash = hashOf(Name, mixHash(1, Number)) | 1;
  Locked Hold(TablesLock);
  if (const uint32_t *Known = IdOfHash.find(Hash))
    return *Known;
  LabelId Id = Labels.add({});
  if (Id) {
    Labels[Id] = {copyOf(Name), Number};
    IdOfHash[Hash] = Id;
  }
  return Id;
}

Label labelAt(LabelId Id) { return Id ? Labels[Id] : Label{}; }

static const RefRule *lastingCopy(const RefRule *Rule) {
  static constinit Map<const RefRule *> Copies;
  Text Bytes(reinterpret_cast<const char *>(Rule),
             sizeof(RefRule) + Rule->TextBytes);
  uint64_t Hash = 0;
  for (size_t I = 0; I + 8 <= Bytes.size(); I += 8)
    Hash = mixHash(Hash, readBits(addressOf(Rule) + I, 8));
  const RefRule *&Copy =
      Copies[hashOf(Bytes.dropFront(roundDown(Bytes.size(), 8)), Hash) | 1];
  if (!Copy)
    Copy = reinterpret_cast<const RefRule *>(copyOf(Bytes).data());
  return Copy;
}

static uintptr_t hashOf(const Origin &Of) {
  uintptr_t Hash = mixHash(addressOf(Of.Rule), static_cast<uint8_t>(Of.Action));
  Hash = mixHash(mixHash(Hash, Of.Change), Of.Labelled);
  for (Frame Each : Of.frames())
    Hash = mixHash(mixHash(Hash, Each.Offset), Each.Module);
  return Hash | 1;
}

/// Unoptimised code has a frame for each wrapper, and gets deeper stacks.
static void shorten(Origin &Of) {
  Of.Depth = max(Of.Depth / 4, 2);
  if (Of.Action != RefAction::Create)
    Of.Labelled = 0;
}

OriginId internOrigin(const Origin &Made) {
  constexpr uint32_t ManyOrigins = 1U << 17;
  Origin Wanted = Made;
  Locked Hold(TablesLock);
  Wanted.Rule = lastingCopy(Wanted.Rule);
  if (Origins.end() > ManyOrigins && !IdOfHash.find(hashOf(Wanted)))
    shorten(Wanted);
  uintptr_t Hash = hashOf(Wanted);
  if (const uint32_t *Known = IdOfHash.find(Hash))
    return *Known;
  OriginId Id = Origins.add(Wanted);
  if (Id)
    IdOfHash[Hash] = Id;
  return Id;
}

OriginId coarsen(OriginId Fine, bool DropStack) {
  OriginId &Coarser = Origins[Fine].Coarser[DropStack];
  if (!loadRelaxed(Coarser)) {
    const Origin &Of = Origins[Fine];
    Origin Wanted{.Rule = Of.Rule,
                  .Where = DropStack ? 0 : Of.Where,
                  .Change = Of.Change,
                  .Labelled = DropStack ? 0 : Of.Labelled,
                  .Action = Of.Action,
                  .Depth = Of.Depth};
    shorten(Wanted);
    storeRelaxed(Coarser, internOrigin(Wanted));
  }
  return loadRelaxed(Coarser);
}

} // namespace deadbyte::refs
