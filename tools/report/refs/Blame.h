// Picks, in the stack of a retain, a release or a birth, the line that the user
// would call responsible.
#ifndef DEADBYTE_TOOLS_REPORT_REFS_BLAME_H
#define DEADBYTE_TOOLS_REPORT_REFS_BLAME_H

#include "tools/report/refs/Counted.h"

namespace deadbyte {

/// Whether a line is the user's own, and not a wrapper's or a smart pointer's.
bool isResponsible(const Frame &At, const Counted &Object);

/// Leaves off the hooked function and its wrappers.
void blame(Counted::Site &Site, const Counted &Object);
/// The first reference belongs to whoever called the constructor: a function
/// that is named like one, or that had returned before anything else happened.
/// Needs all the sites blamed.
void blameConstructorsCaller(Counted::Site &Birth, const Counted &Object);

/// Whether dropping what it never took is likely to be the function's job.
bool isNamedLikeDestructor(llvm::StringRef Function);

/// Whether a function is a library's, or is named like malloc.
bool isAllocator(const Frame *At);
/// Leaves off the innermost functions, as long as they are such.
void dropAllocators(Stack &Frames);

} // namespace deadbyte

#endif
