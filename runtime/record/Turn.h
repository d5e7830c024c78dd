// One thread reports at a time, and no signal handler interrupts it.
#ifndef DEADBYTE_RUNTIME_RECORD_TURN_H
#define DEADBYTE_RUNTIME_RECORD_TURN_H

namespace deadbyte {

/// Holds back all signals but those that a fault raises. The calls nest.
void holdSignals();
void releaseSignals();

/// Holds signals too. The calls nest. A turn that was held at a fork, or by a
/// thread that has gone, is taken over.
void takeTurn();
void endTurn();

class Turn {
public:
  Turn() { takeTurn(); }
  ~Turn() { endTurn(); }
  Turn(const Turn &) = delete;
  Turn &operator=(const Turn &) = delete;
};

} // namespace deadbyte

#endif
