// Marks the blocks that can be reached. It stops as soon as none is in doubt,
// so a program without leaks seldom has all its memory read.
#ifndef DEADBYTE_RUNTIME_LEAK_MARKER_H
#define DEADBYTE_RUNTIME_LEAK_MARKER_H

#include "runtime/leak/Graph.h"
#include "runtime/leak/Roots.h"

namespace deadbyte::leak {

class Marker {
public:
  /// Enough is the mark at which a block is no longer in doubt.
  Marker(Graph &Blocks, Mark Enough);
  ~Marker();
  Marker(const Marker &) = delete;
  Marker &operator=(const Marker &) = delete;

  bool isDone() const { return !InDoubt; }
  bool anyUnmarked() const { return InDoubt && Unmarked; }

  /// These two mark all that is reachable through start pointers.
  void addRoot(const Root &From);
  void pin(Node Each, Mark New = Mark::Reachable);
  /// Marks what is reachable through interior pointers too. Call it last.
  void followInteriorPointers();
  /// Takes pointers at odd addresses, as in packed structures, for possible.
  void followUnalignedPointers(const Vector<Root> &From);

private:
  struct WorkList {
    Vector<Node> Plain;
    Vector<Node> Other;
  };

  DEADBYTE_INLINE void raise(Node Each, Mark New);
  DEADBYTE_INLINE void follow(Node Target, uintptr_t Value, Mark Most);
  void drainPlain(Mark Level);
  void drain(Mark Level);
  void scanUnaligned(const Piece &In);
  WorkList &listOf(Mark Level) { return Lists[Level == Mark::Reachable]; }

  Graph &Blocks;
  const Mark Enough;
  size_t InDoubt;
  size_t Unmarked;
  WorkList Lists[2];
  Piece LastUnaligned;
};

} // namespace deadbyte::leak

#endif
