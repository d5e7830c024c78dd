// Finds the accesses that an instruction makes to memory that may be a block's.
#ifndef DEADBYTE_PLUGIN_ACCESS_ACCESSES_H
#define DEADBYTE_PLUGIN_ACCESS_ACCESSES_H

#include "plugin/access/Places.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/IR/Instructions.h"

namespace deadbyte {

/// How the checks of a function tell a bad access from a good one.
enum class CheckForm : uint8_t {
  /// By the poison in the bytes that it touches.
  Poison,
  /// By that and by the address filter, for memory that holds no poison.
  PoisonAndAddress,
  /// By asking the runtime, where any address may be a device's register.
  Call,
};

/// The attribute of a hook that reads the count of the object that it is given.
constexpr llvm::StringLiteral ReadsCount = "deadbyte-reads-count";

/// That of a function which has freed nothing when it returns.
constexpr llvm::StringLiteral NeverFrees = "deadbyte-never-frees";
/// That of a parameter to which every caller gives a variable's address.
constexpr llvm::StringLiteral OutsideBlocks = "deadbyte-outside-blocks";
bool isOutsideBlocks(const llvm::Argument &Parameter);

/// Ranges up to this size are probed inline.
constexpr uint64_t WidestProbed = 64;

struct MemoryAccess {
  llvm::Instruction *At = nullptr;
  /// A pointer, or for a gather or a scatter a vector of them.
  llvm::Value *Address = nullptr;
  Place Start = {};
  /// The most that it touches, or 0 if that is not a constant.
  uint64_t Size = 0;
  /// A block cannot start inside this many of its first bytes.
  uint64_t AlignedBytes = 1;
  /// The operand that holds the size of a range.
  llvm::Value *Length = nullptr;
  /// The type of the value that it moves, unless it is a range.
  llvm::Type *Type = nullptr;
  llvm::Value *Mask = nullptr;
  bool IsWrite = false;
  /// Whether the memory may be read beforehand to look for poison.
  bool CanProbe = false;

  int64_t end() const { return Start.Offset + static_cast<int64_t>(Size); }
};

using AccessList = llvm::SmallVector<MemoryAccess, 2>;

class AccessFinder {
public:
  AccessFinder(const llvm::DataLayout &Layout, CheckForm Form)
      : Layout(Layout), Places(Layout), Form(Form) {}

  AccessList accessesOf(llvm::Instruction &I);
  bool mayBeInBlock(const llvm::Value *Address);
  CheckForm form() const { return Form; }

private:
  void add(AccessList &List, MemoryAccess Made, llvm::Align Claimed);
  bool mayHoldBlocks(const llvm::Value *Object);

  const llvm::DataLayout &Layout;
  PlaceFinder Places;
  CheckForm Form;
  llvm::DenseMap<const llvm::Value *, bool> Escapes;
};

/// Stands for the struct's field that is accessed, where the compiler says so.
const llvm::MDNode *fieldOf(const llvm::Instruction &Access);

/// Whether this is a memcmp so short that it will be compiled to plain loads.
bool isInlineComparison(const llvm::CallBase &Call);

/// Whether memory that was valid before I can be freed after it, by this thread
/// or by one that it synchronises with.
bool mayFree(const llvm::Instruction &I);

/// Whether anything but loads, stores and intrinsics sees a variable's address.
bool isHandedOn(const llvm::Value *Pointer);

void leaveUnchecked(llvm::Instruction &I);

} // namespace deadbyte

#endif
