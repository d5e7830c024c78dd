// What the plugin leaves for the tool about the variables and fields that hold
// references. The section is never loaded. It has a line of JSON for each
// source file, in which a line of code is [index into functions, number]:
//
//   functions        [symbol, file] for each
//   holders          the `name` of a struct or a global, if it is either; the
//                    struct's `size`, and the `outer_sizes` of those that begin
//                    with it; the field's `offset` and `bytes`; whether it
//                    leads to a `container`, or is `given` stolen references;
//                    and the lines that `stores` and `mentions` list, and that
//                    `installs` a container
//   changes          the `scheme`, whether it `takes`, the `stack` from the
//                    change out through the calls that pass its object in, and
//                    indices into `holders`; perhaps a `lender` or a `stealer`
//   wrappers         indices into `functions`, of those that only pass a change
//                    on
//   pointer_members  the symbols of members that may be a smart pointer's
#ifndef DEADBYTE_ABI_REFTABLE_H
#define DEADBYTE_ABI_REFTABLE_H

namespace deadbyte {

constexpr char RefTableSection[] = ".deadbyte_holders";

} // namespace deadbyte

#endif
