// What the plugin leaves for the tool about the variables and fields that hold
// references. The section is never loaded. It has a line of JSON for each
// source file, which docs/records.md describes.
#ifndef DEADBYTE_ABI_REFTABLE_H
#define DEADBYTE_ABI_REFTABLE_H

namespace deadbyte {

constexpr char RefTableSection[] = ".deadbyte_holders";

} // namespace deadbyte

#endif
