// Everything that differs between the supported versions of LLVM. It includes
// little itself: some headers moved, so it names them for `#include MACRO`.
#ifndef DEADBYTE_COMPAT_LLVM_H
#define DEADBYTE_COMPAT_LLVM_H

#include "llvm/Config/llvm-config.h"

#if LLVM_VERSION_MAJOR >= 22

#define DEADBYTE_PASS_PLUGIN_HEADER "llvm/Plugins/PassPlugin.h"
#define DEADBYTE_CLANG_OPTIONS_HEADER "clang/Options/Options.h"
#define DEADBYTE_EXPANDER_OF(Evolution) Evolution
#define DEADBYTE_POSITION_OF(Instruction) (Instruction)->getIterator()
#define DEADBYTE_NOT_CAPTURED(Context)                                         \
  llvm::Attribute::getWithCaptureInfo(Context, llvm::CaptureInfo::none())
#define DEADBYTE_OFFSET_TERMS                                                  \
  llvm::SmallMapVector<llvm::Value *, llvm::APInt, 4>
#define DEADBYTE_SPECULATES_DEREFERENCEABLE false

#else

#define DEADBYTE_PASS_PLUGIN_HEADER "llvm/Passes/PassPlugin.h"
#define DEADBYTE_CLANG_OPTIONS_HEADER "clang/Driver/Options.h"
#define DEADBYTE_EXPANDER_OF(Evolution) Evolution, (Evolution).getDataLayout()
#define DEADBYTE_POSITION_OF(Instruction) Instruction
#define DEADBYTE_NOT_CAPTURED(Context) llvm::Attribute::NoCapture
#define DEADBYTE_OFFSET_TERMS llvm::MapVector<llvm::Value *, llvm::APInt>
// InstCombine loads both sides of `c ? *p : *q`, even under a sanitizer.
#define DEADBYTE_SPECULATES_DEREFERENCEABLE true

// The driver's option table was in clang::driver.
namespace clang {
namespace driver {}
using namespace driver;
} // namespace clang

#endif

#endif
