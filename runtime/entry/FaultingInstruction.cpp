#include "runtime/entry/FaultingInstruction.h"
#include "runtime/leak/Registers.h"
#include "runtime/platform/Linux.h"

namespace deadbyte {

/// What cannot be read is 0.
template <typename T> static T readAt(uintptr_t Address) {
  T Value = 0;
  if (isReadable(roundDown(Address, 8)) &&
      isReadable(roundDown(Address + sizeof(T) - 1, 8)))
    __builtin_memcpy_inline(&Value, pointerTo(Address), sizeof(T));
  return Value;
}

#ifdef __x86_64__

namespace {

class Decoder {
public:
  explicit Decoder(const ucontext_t &Context)
      : Registers(Context.uc_mcontext.gregs), At(Registers[REG_RIP]) {}
  FollowedPointers decode();

private:
  template <typename T = uint8_t> T take() {
    At += sizeof(T);
    return readAt<T>(At - sizeof(T));
  }
  uintptr_t valueOf(unsigned Number) const {
    static constexpr unsigned char Places[] = {
        REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
        REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
    return Registers[Places[Number]];
  }
  unsigned takeOpcode();

  const gregset_t &Registers;
  uintptr_t At;
  /// 8 where the base or the index is one of the upper registers.
  unsigned UpperBase = 0;
  unsigned UpperIndex = 0;
};

/// Stands for any opcode of more than one byte.
constexpr unsigned LongOpcode = 0x100;

} // namespace

unsigned Decoder::takeOpcode() {
  constexpr Text Prefixes = "\x26\x2E\x36\x3E\x64\x65\x66\x67\xF0\xF2\xF3";
  char Byte = take<char>();
  while (Prefixes.contains({&Byte, 1}))
    Byte = take<char>();
  unsigned Opcode = static_cast<uint8_t>(Byte);
  if ((Opcode & 0xF0) == 0x40) {
    UpperBase = (Opcode & 1) << 3;
    UpperIndex = (Opcode & 2) << 2;
    Opcode = take();
  }
  switch (Opcode) {
  case 0x0F:
    Opcode = take();
    At += Opcode == 0x38 || Opcode == 0x3A;
    return LongOpcode;
  case 0xC5:
    At += 2;
    return LongOpcode;
  case 0xC4:
  case 0x62: {
    const unsigned Inverted = ~take();
    UpperBase = (Inverted & 0x20) >> 2;
    UpperIndex = (Inverted & 0x40) >> 3;
    At += Opcode == 0xC4 ? 2 : 3;
    return LongOpcode;
  }
  default:
    return Opcode;
  }
}

FollowedPointers Decoder::decode() {
  const unsigned Opcode = takeOpcode();
  const uintptr_t Source = Registers[REG_RSI];
  const uintptr_t Destination = Registers[REG_RDI];
  if (Opcode >= 0xA4 && Opcode <= 0xA7)
    return {.Base = Source, .Second = Destination};
  if (Opcode >= 0xAA && Opcode <= 0xAF)
    return {.Base = (Opcode | 1) == 0xAD ? Source : Destination};
  // Pushes, pops, returns and direct calls touch only the stack.
  if ((Opcode & 0xFF0) == 0x50 || Opcode == 0x68 || Opcode == 0x6A ||
      Opcode == 0xC3 || Opcode == 0xC9 || Opcode == 0xE8)
    return {};

  const unsigned Operands = take();
  const unsigned Mode = Operands >> 6;
  const unsigned Variant = (Operands >> 3) & 7;
  const bool Jumps = Opcode == 0xFF && (Variant == 2 || Variant == 4);
  unsigned Base = Operands & 7;
  if (Mode == 3)
    return {.Target = Jumps ? valueOf(Base + UpperBase) : 0};
  FollowedPointers Found;
  uintptr_t Address = 0;
  const bool HasIndexByte = Base == 4;
  if (HasIndexByte) {
    const unsigned Byte = take();
    const unsigned Index = ((Byte >> 3) & 7) + UpperIndex;
    Address = Index == 4 ? 0 : valueOf(Index) << (Byte >> 6);
    Found.Second = Byte >> 6 ? 0 : Address;
    Base = Byte & 7;
  }
  const bool HasBase = Mode || Base != 5;
  Found.Base = HasBase ? valueOf(Base + UpperBase) : 0;
  if (Mode == 1)
    Address += take<int8_t>();
  else if (Mode == 2 || !HasBase)
    Address += take<int32_t>();
  if (Jumps) {
    Found.TargetHolder = Address + (HasBase || HasIndexByte ? Found.Base : At);
    Found.Target = readAt<uintptr_t>(Found.TargetHolder);
  }
  return Found;
}

FollowedPointers followedPointers(const ucontext_t &Context) {
  return Decoder(Context).decode();
}

static const char *dataAccessOf(const ucontext_t &Context) {
  constexpr greg_t PageFault = 14;
  constexpr greg_t Writing = 2;
  const gregset_t &Saved = Context.uc_mcontext.gregs;
  if (Saved[REG_TRAPNO] != PageFault)
    return "access to";
  return Saved[REG_ERR] & Writing ? "write to" : "read of";
}

#else

static bool isLoadOrStore(uint32_t Code) {
  return (Code & 0x0A000000) == 0x08000000;
}

FollowedPointers followedPointers(const ucontext_t &Context) {
  const mcontext_t &Saved = Context.uc_mcontext;
  const auto Code = readAt<uint32_t>(Saved.pc);
  if (!Code)
    return {.Target = Saved.pc};
  auto Register = [&](unsigned FirstBit) -> uintptr_t {
    const unsigned Number = (Code >> FirstBit) & 31;
    return Number < 31 ? Saved.regs[Number] : 0;
  };
  const bool AddsRegister = (Code & 0x3B20FC00) == 0x38206800;
  return {.Base = isLoadOrStore(Code) ? Register(5) : 0,
          .Second = AddsRegister ? Register(16) : 0};
}

static const char *dataAccessOf(const ucontext_t &Context) {
  // Outside the atomics, these bits tell the loads of integers from stores.
  const auto Code = readAt<uint32_t>(Context.uc_mcontext.pc);
  const bool IsAtomic = (Code & 0x3B200C00) == 0x38200000;
  const bool IsSingleInteger = (Code & 0x3E000000) == 0x38000000;
  if (!isLoadOrStore(Code) || IsAtomic)
    return "access to";
  return (Code >> 22) & (IsSingleInteger ? 3 : 1) ? "read of" : "write to";
}

#endif

const char *accessOf(const ucontext_t &Context, uintptr_t Address) {
  return Address == leak::interruptedAt(Context).ReturnAddress
             ? "jump to"
             : dataAccessOf(Context);
}

} // namespace deadbyte
