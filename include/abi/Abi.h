// The constants on which the plugin, the runtime and the tool agree.
#ifndef DEADBYTE_ABI_ABI_H
#define DEADBYTE_ABI_ABI_H

namespace deadbyte {

constexpr unsigned char FreshByte = 0xCD;
constexpr unsigned char DeadByte = 0xDD;
constexpr unsigned char PadByte = 0xFD;
/// The only bit in which dead and pad bytes differ, so one test finds both.
constexpr unsigned char PoisonBit = DeadByte ^ PadByte;

/// No run of pad bytes is shorter, so two valid bytes this close have only
/// valid bytes between them. The plugin relies on that to merge checks.
constexpr unsigned MinPadBytes = 16;

/// Memory that cannot hold poison is checked by address. An access is suspect
/// when __deadbyte_filter[(Address >> FilterShift) % FilterSize] is not zero.
constexpr unsigned FilterShift = 3;
constexpr unsigned FilterSize = 1U << 25;

/// No system has smaller pages, so what lies within one is all mapped or all
/// not.
constexpr unsigned SmallestPage = 4096;

constexpr int FindingExitStatus = 23;
constexpr unsigned RecordVersion = 1;

enum class Kind : unsigned char {
#define DEADBYTE_KIND(Enumerator, Name, Meaning) Enumerator,
#include "abi/Kinds.def"
#undef DEADBYTE_KIND
};

constexpr const char *KindNames[] = {
#define DEADBYTE_KIND(Enumerator, Name, Meaning) Name,
#include "abi/Kinds.def"
#undef DEADBYTE_KIND
};

constexpr const char *nameOf(Kind Which) {
  return KindNames[static_cast<unsigned>(Which)];
}

} // namespace deadbyte

#endif
