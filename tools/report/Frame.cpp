#include "tools/report/Frame.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace deadbyte {

std::string Frame::place() const {
  if (File.empty())
    return (sys::path::filename(ModulePath) + (ModulePath.empty() ? "" : "+") +
            "0x" + utohexstr(Offset, /*LowerCase=*/true))
        .str();
  // The optimiser gives line 0 to code that it merged from several lines.
  return (sys::path::filename(File) + ":" + (Line ? utostr(Line) : "?")).str();
}

std::string Frame::str() const {
  return Function.empty() ? place() : Function + " " + place();
}

const Frame *blamedFrame(ArrayRef<const Frame *> Frames) {
  const Frame *WithoutLine = nullptr;
  for (const Frame *Each : Frames) {
    if (Each->IsUser && !Each->File.empty())
      return Each;
    if (Each->IsUser && !WithoutLine)
      WithoutLine = Each;
  }
  if (WithoutLine || Frames.empty())
    return WithoutLine;
  return Frames.front();
}

} // namespace deadbyte
