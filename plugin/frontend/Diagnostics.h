#ifndef DEADBYTE_PLUGIN_FRONTEND_DIAGNOSTICS_H
#define DEADBYTE_PLUGIN_FRONTEND_DIAGNOSTICS_H

#include "clang/Basic/Diagnostic.h"

namespace deadbyte {

inline void reportError(clang::DiagnosticsEngine &Diagnostics,
                        clang::SourceLocation Where, const llvm::Twine &Cause) {
  Diagnostics.Report(
      Where, Diagnostics.getCustomDiagID(clang::DiagnosticsEngine::Error,
                                         "deadbyte: %0"))
      << Cause.str();
}

} // namespace deadbyte

#endif
