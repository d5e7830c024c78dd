#include "runtime/stack/UnwindRule.h"
#include "runtime/base/Text.h"

#include <dlfcn.h>

namespace deadbyte {

namespace {

#ifdef __x86_64__
constexpr uint64_t FramePointerColumn = 6;
constexpr uint64_t StackPointerColumn = 7;
#else
constexpr uint64_t FramePointerColumn = 29;
constexpr uint64_t StackPointerColumn = 31;
#endif

/// The call frame instructions of DWARF, under their names there.
enum Opcode : unsigned char {
  Nop = 0x00,
  AdvanceLoc1 = 0x02,
  AdvanceLoc2 = 0x03,
  AdvanceLoc4 = 0x04,
  OffsetExtended = 0x05,
  RestoreExtended = 0x06,
  Undefined = 0x07,
  SameValue = 0x08,
  Register = 0x09,
  RememberState = 0x0A,
  RestoreState = 0x0B,
  DefCfa = 0x0C,
  DefCfaRegister = 0x0D,
  DefCfaOffset = 0x0E,
  DefCfaExpression = 0x0F,
  Expression = 0x10,
  OffsetExtendedSigned = 0x11,
  NegateReturnAddressState = 0x2D,
  GnuArgsSize = 0x2E,
  // These carry an operand in their low six bits.
  AdvanceLoc = 0x40,
  Offset = 0x80,
  Restore = 0xC0,
};

struct Reader {
  uintptr_t At;

  template <typename T> T fixed() {
    T Value;
    __builtin_memcpy_inline(&Value, pointerTo(At), sizeof(T));
    At += sizeof(T);
    return Value;
  }
  int64_t leb(bool Signed = false) {
    uint64_t Value = 0;
    unsigned Shift = 0;
    uint8_t Byte = 0;
    do {
      Byte = fixed<uint8_t>();
      Value |= uint64_t{Byte & 0x7FU} << Shift;
      Shift += 7;
    } while ((Byte & 0x80) && Shift < 63);
    if (Signed && (Byte & 0x40))
      Value |= UINT64_MAX << Shift;
    return static_cast<int64_t>(Value);
  }
  /// A number in one of the DW_EH_PE forms that linkers emit.
  int64_t encoded(uint8_t Form) {
    constexpr uint8_t FourBytes = 3;
    return (Form & 7) == FourBytes ? fixed<int32_t>() : fixed<int64_t>();
  }
  /// Reads the length that starts an entry, and returns the entry's end.
  uintptr_t entryEnd() {
    auto Length = fixed<uint32_t>();
    return At + Length;
  }
};

/// Runs the instructions of a function's entry up to one of its addresses.
class Interpreter {
public:
  explicit Interpreter(uintptr_t Target) : Target(Target) {}
  UnwindRule run(uintptr_t Function, uintptr_t Entry);

private:
  void readCommonEntry(uintptr_t Entry);
  void execute(Reader In, uintptr_t End);
  bool executeOne(Reader &In);
  void save(uint64_t Column, int64_t Slots);
  void restore(uint64_t Column);
  void setCfaBase(uint64_t Column);

  uintptr_t Target;
  uintptr_t Location = 0;
  int64_t CodeStep = 1;
  int64_t DataStep = 1;
  uint64_t ReturnColumn = 0;
  uint8_t AddressForm = 0;
  bool Augmented = false;
  bool Signal = false;
  bool Last = false;
  UnwindRule Rule;
  UnwindRule Initial;
  static constexpr unsigned MaxRemembered = 4;
  UnwindRule Remembered[MaxRemembered];
  unsigned RememberedCount = 0;
};

} // namespace

void Interpreter::save(uint64_t Column, int64_t Slots) {
  auto Bytes = static_cast<int32_t>(Slots * DataStep);
  if (Bytes)
    Rule.SavedWords |= uint64_t{1} << min<uint32_t>(-Bytes / 8, 63);
  if (Column == FramePointerColumn)
    Rule.FramePointerOffset = Bytes;
  else if (Column == ReturnColumn)
    Rule.ReturnAddressOffset = Bytes;
}

void Interpreter::restore(uint64_t Column) {
  save(Column,
       Column == ReturnColumn ? Initial.ReturnAddressOffset / DataStep : 0);
}

void Interpreter::setCfaBase(uint64_t Column) {
  Rule.CfaBase = UnwindRule::Unknown;
  if (Column == StackPointerColumn)
    Rule.CfaBase = UnwindRule::StackPointer;
  else if (Column == FramePointerColumn)
    Rule.CfaBase = UnwindRule::FramePointer;
}

bool Interpreter::executeOne(Reader &In) {
  auto Code = In.fixed<uint8_t>();
  uint8_t Operand = Code & 0x3F;
  switch (Code >= AdvanceLoc ? Code - Operand : Code) {
  case AdvanceLoc:
    Location += Operand * CodeStep;
    return true;
  case AdvanceLoc1:
    Location += In.fixed<uint8_t>() * CodeStep;
    return true;
  case AdvanceLoc2:
    Location += In.fixed<uint16_t>() * CodeStep;
    return true;
  case AdvanceLoc4:
    Location += In.fixed<uint32_t>() * CodeStep;
    return true;
  case Offset:
    save(Operand, In.leb());
    return true;
  case OffsetExtended:
  case OffsetExtendedSigned: {
    uint64_t Column = In.leb();
    save(Column, In.leb(Code == OffsetExtendedSigned));
    return true;
  }
  case Restore:
    restore(Operand);
    return true;
  case RestoreExtended:
  case SameValue:
    restore(In.leb());
    return true;
  case Undefined:
    Last |= static_cast<uint64_t>(In.leb()) == ReturnColumn;
    return true;
  case Register:
    save(In.leb(), 0);
    [[fallthrough]];
  case GnuArgsSize:
    In.leb();
    return true;
  case RememberState:
    Remembered[RememberedCount++ % MaxRemembered] = Rule;
    return true;
  case RestoreState:
    Rule = Remembered[--RememberedCount % MaxRemembered];
    return true;
  case DefCfa:
    setCfaBase(In.leb());
    [[fallthrough]];
  case DefCfaOffset:
    Rule.CfaOffset = static_cast<int32_t>(In.leb());
    return true;
  case DefCfaRegister:
    setCfaBase(In.leb());
    return true;
  case Expression:
    save(In.leb(), 0);
    [[fallthrough]];
  case DefCfaExpression: {
    if (Code == DefCfaExpression)
      Rule.CfaBase = UnwindRule::Unknown;
    int64_t Size = In.leb();
    In.At += Size;
    return true;
  }
  default:
    return Code == Nop || Code == NegateReturnAddressState;
  }
}

void Interpreter::execute(Reader In, uintptr_t End) {
  while (In.At < End && Location <= Target)
    if (!executeOne(In)) {
      Rule = {};
      return;
    }
}

void Interpreter::readCommonEntry(uintptr_t Entry) {
  Reader In{Entry};
  uintptr_t End = In.entryEnd();
  In.At += sizeof(uint32_t) + 1;
  Text Augmentation = pointerTo<const char>(In.At);
  In.At += Augmentation.size() + 1;
  CodeStep = In.leb();
  DataStep = In.leb(/*Signed=*/true);
  ReturnColumn = In.leb();
  Augmented = Augmentation.startsWith("z");
  int64_t DataSize = Augmented ? In.leb() : 0;
  Reader Data = In;
  for (char Letter : Augmentation) {
    Signal |= Letter == 'S';
    if (Letter == 'R')
      AddressForm = Data.fixed<uint8_t>();
    else if (Letter == 'P')
      Data.encoded(Data.fixed<uint8_t>());
    else if (Letter == 'L')
      ++Data.At;
  }
  execute({In.At + DataSize}, End);
  Initial = Rule;
}

UnwindRule Interpreter::run(uintptr_t Function, uintptr_t Entry) {
  Reader In{Entry};
  uintptr_t End = In.entryEnd();
  uintptr_t Link = In.At;
  readCommonEntry(Link - In.fixed<uint32_t>());
  In.encoded(AddressForm);
  if (Target - Function >= static_cast<uint64_t>(In.encoded(AddressForm)))
    return {};
  if (Signal)
    return {.CfaBase = UnwindRule::SignalFrame};
  int64_t DataSize = Augmented ? In.leb() : 0;
  Location = Function;
  execute({In.At + DataSize}, End);
  return Last ? UnwindRule{.CfaBase = UnwindRule::Outermost} : Rule;
}

UnwindRule findUnwindRule(uintptr_t Instruction) {
  dl_find_object Found;
  if (_dl_find_object(pointerTo(Instruction), &Found) != 0 ||
      !Found.dlfo_eh_frame)
    return {};
  // Version 1 of .eh_frame_hdr, with a sorted table of 32-bit offsets.
  constexpr uint32_t SearchTableHeader = 0x3B031B01;
  uintptr_t Header = addressOf(Found.dlfo_eh_frame);
  Reader In{Header};
  if (In.fixed<uint32_t>() != SearchTableHeader)
    return {};
  In.At += sizeof(int32_t);
  auto Count = In.fixed<uint32_t>();
  struct Row {
    int32_t Function;
    int32_t Entry;
  };
  const Row *First = pointerTo<const Row>(In.At);
  if (!Count || Instruction < Header + First->Function)
    return {};
  while (Count > 1) {
    uint32_t Half = Count / 2;
    if (Header + First[Half].Function <= Instruction)
      First += Half;
    Count -= Half;
  }
  return Interpreter(Instruction)
      .run(Header + First->Function, Header + First->Entry);
}

} // namespace deadbyte
