// The forms in which findings and runs are written.
#ifndef DEADBYTE_TOOLS_REPORT_WRITERS_H
#define DEADBYTE_TOOLS_REPORT_WRITERS_H

#include "tools/report/Run.h"

namespace deadbyte {

/// Whether text for this descriptor gets colour: on a terminal, unless NO_COLOR
/// is set or the terminal is dumb.
bool wantsColor(int Descriptor);
/// What the environment alone says to that.
bool allowsColor();

/// One report for a person, from "deadbyte: KIND: ..." to its last newline.
/// Library frames are folded unless AllFrames is set.
void writeText(llvm::raw_ostream &OS, const Finding &Found, bool Color,
               bool AllFrames = false);
/// The same, and then how often it happened and which allowance owns it.
void writeText(llvm::raw_ostream &OS, const Run::Group &Group, bool Color,
               bool AllFrames = false);

void writeJson(llvm::raw_ostream &OS, const Run &Whole);
void writeJUnit(llvm::raw_ostream &OS, const Run &Whole);
void writeSarif(llvm::raw_ostream &OS, const Run &Whole);
/// One page that needs no other file and no network.
void writeHtml(llvm::raw_ostream &OS, const Run &Whole);

} // namespace deadbyte

#endif
