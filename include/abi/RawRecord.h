// The items of a raw record, which firmware writes in place of JSON's fields.
// Each is its letter and then bytes in hex; docs/records.md has the layouts.
#ifndef DEADBYTE_ABI_RAWRECORD_H
#define DEADBYTE_ABI_RAWRECORD_H

namespace deadbyte {

/// No letter is a hexadecimal digit.
enum class RawItem : char {
  Headline = 'H',
  Address = 'P',
  Function = 'U',
  Found = 'W',
  Thread = 'T',
  Stack = 'S',

  Block = 'K',
  Heap = 'N',
  Allocated = 'L',
  Freed = 'M',
  FreedBy = 'Y',

  Object = 'O',
  Judgement = 'J',
  History = 'I',
  Count = 'Q',
  /// The other three follow each origin, and belong to it.
  Origin = 'G',
  Rule = 'R',
  Site = 'V',
  Label = 'X',
};

/// How many of an object's latest changes its history has.
constexpr unsigned RawSteps = 5;

} // namespace deadbyte

#endif
