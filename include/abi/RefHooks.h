// What the plugin tells the runtime about reference counts and their changes.
#ifndef DEADBYTE_ABI_REFHOOKS_H
#define DEADBYTE_ABI_REFHOOKS_H

#include <stdint.h>

namespace deadbyte {

enum class RefAction : uint8_t {
  Create,
  Retain,
  Release,
  Receive,  ///< A prebuilt function returned a new reference.
  HandOver, ///< A reference went to prebuilt code, with no change of count.
  Destroy,
  /// The rule of a teardown, a collector, a visit or an audit.
  None,
};
/// As a record spells those that are events.
constexpr const char *RefActionNames[] = {"create",  "retain",    "release",
                                          "receive", "hand-over", "destroy"};

/// The libraries that the runtime knows something about.
enum class RefLibrary : uint8_t {
  None,
  SharedPtr,
  CPython,
  GLib,
  Tcl,
  Duktape,
};

/// Describes one hooked function or watched field. On Linux it holds no pointer
/// and no padding, so a copy of its bytes stays valid after its module is
/// unloaded. Firmware's points to its lists instead, which are mostly empty.
struct RefRule {
  static constexpr unsigned MaxImmortal = 4;
  static constexpr unsigned MaxWeakLinks = 6;
  static constexpr unsigned MaxTypeSteps = 4;

  /// Adds Offset to an address, then loads Bytes from there unless that is 0.
  struct TypeStep {
    int32_t Offset;
    uint32_t Bytes;
  };
  enum TypeForm : uint8_t { NoType, TypeText, TypeNumber, TypeMangled };

  enum Trait : uint8_t {
    /// The hook runs after the count has changed.
    IsLate = 1,
    /// The hooked function is in a library that was not instrumented.
    IsPrebuilt = 2,
    /// Objects are judged by their counts, so each must be known from birth.
    IsAudited = 4,
    HasCollector = 8,
    /// The first weak link chains all the objects.
    HasList = 16,
    /// The program asks whether this watched release leaves exactly 0, so it
    /// does not expect a count below that.
    EndsAtZero = 32,
    /// It asks whether the count is 0 or less, so this may be how it frees an
    /// object that was never retained.
    MayEndFresh = 64,
    HasSweep = 128,
  };

  /// Where the count lies. CountBytes is 0 if there is none to read.
  int32_t CountOffset;
  uint8_t CountBytes;
  uint8_t BitOffset;
  uint8_t BitWidth;
  RefAction Action;
  /// The true count is the stored one plus Bias.
  int32_t Bias;
  int32_t Initial;
  /// True counts from 0 to PlainCounts can be read with one 32-bit load, and
  /// none of them is immortal.
  uint32_t PlainCounts;
  uint16_t Traits;
  RefLibrary Library;
  TypeForm Type;

#ifdef __linux__
  /// Ranges of sign-extended stored counts, both ends included.
  int64_t Immortal[MaxImmortal][2];
  TypeStep TypeSteps[MaxTypeSteps];
  int32_t WeakLinks[MaxWeakLinks];
#endif
  uint8_t ImmortalCount;
  uint8_t TypeStepCount;
  uint8_t WeakLinkCount;
  /// Narrow unsigned counts may well use their top bit; wide ones read as
  /// signed, so that one too many releases gives -1.
  bool IsSigned;
#ifdef __linux__
  uint32_t TextBytes;
#else
  const int32_t (*Immortal)[2];
  const TypeStep *TypeSteps;
  /// __deadbyte_ref_type if there are steps, so that only they link it.
  uint32_t (*TypeOf)(const RefRule &Rule, uintptr_t Object);
  /// Likewise __deadbyte_ref_counts, unless the count is a plain word: with no
  /// bit-field, bias or immortal value.
  const struct RefCounts *Counts;
#endif

  bool has(Trait Which) const { return Traits & Which; }

  /// Lines of text follow: the scheme's name, the function's or field's, the
  /// object's static type, and the wrappers with commas between them. In
  /// firmware each is terminated.
  enum TextLine : uint8_t { SchemeName, FunctionName, StaticType, Wrappers };
  const char *text() const { return reinterpret_cast<const char *>(this + 1); }
};
static_assert(__has_unique_object_representations(RefRule));

} // namespace deadbyte

extern "C" {
/// Object may be null, here and below. Holder is the smart pointer's address,
/// or null. Callers is null in unoptimised code; elsewhere it is a variable of
/// the calling frame that starts as 0, where the runtime remembers the stack.
#ifdef __linux__
void __deadbyte_ref_change(const deadbyte::RefRule *Rule, const void *Object,
                           intptr_t Change, const void *Holder,
                           uint64_t *Callers);
#else
void __deadbyte_ref_change(const deadbyte::RefRule *Rule, const void *Object,
                           intptr_t Change, const void *Holder);
#endif
/// Precedes a store of Bits to the bytes that hold a watched count.
void __deadbyte_ref_store(const deadbyte::RefRule *Rule, const void *Object,
                          int64_t Bits);
/// For the actions Create and Destroy.
void __deadbyte_ref_mark(const deadbyte::RefRule *Rule, const void *Object);
/// Bracket a teardown function.
void __deadbyte_ref_enter(const deadbyte::RefRule *Rule);
void __deadbyte_ref_leave(const deadbyte::RefRule *Rule);

// The rest need an operating system, and the plugin emits them only for one.

/// Faster forms of __deadbyte_ref_change, by 1 and by -1. Callers is not null.
void __deadbyte_ref_retain(const deadbyte::RefRule *Rule, uintptr_t Object,
                           uintptr_t Holder, uintptr_t Callers);
void __deadbyte_ref_release(const deadbyte::RefRule *Rule, uintptr_t Object,
                            uintptr_t Holder, uintptr_t Callers);
/// On entry to a function with the role `audit`.
void __deadbyte_ref_audit(const deadbyte::RefRule *Rule);
/// On exit from a cycle collector.
void __deadbyte_ref_collected(const deadbyte::RefRule *Rule);
/// Bracket a function with the role `traverse`, and count one of its visits.
void __deadbyte_ref_traverse(const deadbyte::RefRule *Rule);
void __deadbyte_ref_traversed(const deadbyte::RefRule *Rule);
void __deadbyte_ref_visit(const deadbyte::RefRule *Rule, const void *Object);
/// On exit from a function with the role `sweep`.
void __deadbyte_ref_swept(const deadbyte::RefRule *Rule);
/// The calling function is about to return a new reference, which is handed
/// over if its own caller is prebuilt.
void __deadbyte_ref_return(const deadbyte::RefRule *Rule, const void *Object);
/// Precedes the release or handing over of a static object that the source
/// names outright, so that no reference came with the pointer.
void __deadbyte_ref_give_static(const deadbyte::RefRule *Rule,
                                const void *Object);
/// A function that must return a new reference takes the time on entry, and
/// gives it back if it returns an object that it has only borrowed.
uint32_t __deadbyte_ref_clock();
void __deadbyte_ref_return_borrowed(const deadbyte::RefRule *Rule,
                                    const void *Object, uint32_t Entered);
}

#endif
