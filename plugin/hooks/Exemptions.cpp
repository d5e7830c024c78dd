#include "plugin/hooks/Exemptions.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/SpecialCaseList.h"

using namespace llvm;

namespace deadbyte {

static bool isListed(const Function &F, const SpecialCaseList &List) {
  auto Lists = [&](StringRef Kind, const Twine &Name) {
    std::string Text = Name.str();
    return List.inSection("deadbyte", Kind, Text) ||
           List.inSection("address", Kind, Text);
  };
  std::string Demangled = demangle(F.getName());
  if (Lists("fun", F.getName()) || Lists("fun", Demangled) ||
      Lists("fun", StringRef(Demangled).rsplit('(').first) ||
      Lists("mainfile", F.getParent()->getSourceFileName()))
    return true;
  const DISubprogram *Source = F.getSubprogram();
  if (!Source)
    return Lists("src", F.getParent()->getSourceFileName());
  // Debug information drops the part of a path that the working folder shares.
  return Lists("src", Source->getFilename()) ||
         Lists("src", Source->getDirectory() + "/" + Source->getFilename());
}

Exemptions::Exemptions(Module &M, const Bindings &Bound,
                       const FunctionMarks &Marks) {
  for (const Function *F : Marks.lookup(NoChecksMark))
    Exempt.insert(F);
  for (const Function &F : M)
    if (F.hasFnAttribute(Attribute::DisableSanitizerInstrumentation))
      Exempt.insert(&F);
  for (const std::string &Text : Bound.IgnoreLists) {
    // The front end has reported any error in it.
    std::string Problem;
    auto List = SpecialCaseList::create(MemoryBuffer::getMemBuffer(Text).get(),
                                        Problem);
    for (const Function &F : M)
      if (List && !F.isDeclaration() && isListed(F, *List))
        Exempt.insert(&F);
  }
}

} // namespace deadbyte
