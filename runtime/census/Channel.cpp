#include "runtime/census/Channel.h"
#include "abi/Abi.h"
#include "abi/CensusToken.h"

#include <errno.h>
#include <sys/auxv.h>

namespace deadbyte::census {

static Mailbox *Box;
static uint64_t Number;
static int NumberedPid;

bool connect(char *const *Environment) {
  const int Saved = errno;
  CensusToken Token = CensusToken::of(0);
  uint64_t Bits = 0;
  if (!Token.isValid() &&
      findVariable(Environment, CensusVariable).toNumber(Bits))
    Token = CensusToken(Bits);
  // A setuid program must not show its memory to whoever started it.
  if (Token.isValid() && !getauxval(AT_SECURE))
    Box = Token.attach();
  errno = Saved;
  return isConnected();
}

bool isConnected() { return Box && Box->isOpen(); }

void takeProcessNumber() {
  Number = fetchAdd(Box->NextProcess, 1);
  NumberedPid = processId();
}

bool isNumberedProcess() { return isConnected() && processId() == NumberedPid; }

uint64_t processNumber() { return Number; }

static bool send(Output &Unfinished, bool Await) {
  Unfinished << ",\"process\":" << Number << '}';
  const int Saved = errno;
  const Text Line = Unfinished.text();
  const bool Sent = Box->post(Line.data(), Line.size(), Await, Number);
  errno = Saved;
  return Sent;
}

bool sendAndWait(Text Line) {
  if (!isConnected())
    return false;
  size_t Brace = Line.size() - 1;
  while (Brace && Line[Brace] != '}')
    --Brace;
  GrowingOutput Reopened;
  return send(Reopened << Text(Line.data(), Brace), true);
}

Message::Message(Text Type) {
  Line << "{\"deadbyte\":" << RecordVersion << ",\"type\":" << Quoted{Type};
}

Message::~Message() { send(Line, Awaited); }

Output &Message::field(Text Name) { return Line << ',' << Quoted{Name} << ':'; }

void Message::addCommand(Text Program, char *const *Arguments) {
  field("program") << Quoted{Program};
  field("arguments") << '[';
  size_t Left = MaxCommandBytes;
  for (size_t I = 0; Arguments && Arguments[I] && Left; ++I) {
    const Text Whole = Arguments[I];
    Line << (I ? "," : "") << Quoted{{Whole.data(), min(Whole.size(), Left)}};
    Left -= min(Whole.size() + 1, Left);
  }
  Line << ']';
}

} // namespace deadbyte::census
