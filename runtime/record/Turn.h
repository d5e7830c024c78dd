// One thread reports at a time, and no signal handler interrupts it.
#ifndef DEADBYTE_RUNTIME_RECORD_TURN_H
#define DEADBYTE_RUNTIME_RECORD_TURN_H

#include "runtime/base/Text.h"

namespace deadbyte {

/// Holds back all signals but those that a fault raises. The calls nest.
void holdSignals();
void releaseSignals();

/// Holds signals too. The calls nest. A turn that was held at a fork, or by a
/// thread that has gone, is taken over.
void takeTurn();
void endTurn();

/// Writes to standard error, with the turn. A reader that has gone, or a limit
/// on the size of files, does not end the program.
void writeReports(Text Lines);

class Turn {
public:
  Turn() { takeTurn(); }
  ~Turn() { endTurn(); }
  Turn(const Turn &) = delete;
  Turn &operator=(const Turn &) = delete;
};

} // namespace deadbyte

#endif
