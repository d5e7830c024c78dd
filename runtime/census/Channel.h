// The connection to the collector, and the records that go over it.
#ifndef DEADBYTE_RUNTIME_CENSUS_CHANNEL_H
#define DEADBYTE_RUNTIME_CENSUS_CHANNEL_H

#include "runtime/platform/Linux.h"

namespace deadbyte::census {

/// Finds and maps the mailbox, and says whether there is one.
bool connect(char *const *Environment);
bool isConnected();
/// Takes a number that no other program in the run has, for all later records.
void takeProcessNumber();
/// False in a child of vfork or clone, which runs on under its parent's number.
bool isNumberedProcess();
uint64_t processNumber();

/// Adds the process's number to a finished record and waits until it is read.
bool sendAndWait(Text Line);

/// One of the census's own records. It is sent when it goes out of scope.
class Message {
public:
  explicit Message(Text Type);
  ~Message();

  /// Starts a field, whose value the caller writes.
  Output &field(Text Name);
  void addCommand(Text Program, char *const *Arguments);
  /// Makes the sender wait until the record has been read.
  void await() { Awaited = true; }

private:
  bool Awaited = false;
  GrowingOutput Line;
};

} // namespace deadbyte::census

#endif
