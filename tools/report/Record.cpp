#include "tools/report/Record.h"

#include "abi/Abi.h"
#include "common/ReadFile.h"
#include "tools/report/Fields.h"
#include "tools/report/RawRecord.h"
#include "tools/report/Wording.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"

using namespace llvm;

namespace deadbyte {

Error Record::error(const Twine &Cause) const {
  return createStringError(Origin + ": " + Cause);
}

/// Where the next record opens; From moves past its version's key. That key
/// cannot occur inside another record, where quotes in strings are escaped.
static size_t findRecord(StringRef Log, size_t &From) {
  constexpr StringLiteral Key = "\"deadbyte\":";
  for (size_t At = 0; (At = Log.find(Key, From)) != StringRef::npos;) {
    const size_t Searched = std::exchange(From, At + Key.size());
    StringRef Before = Log.slice(Searched, At).rtrim();
    if (Before.ends_with("{"))
      return Searched + Before.size() - 1;
    // A tool has sorted the keys, and left the record on one line.
    StringRef Line = Before.substr(Before.rfind('\n') + 1);
    StringRef After = Log.slice(From, Log.find(Key, From)).split('\n').first;
    if (Line.ends_with(",") && Line.contains('{') &&
        (Line.contains("\"type\":") || After.contains("\"type\":")) &&
        After.ltrim().find_if(isDigit) == 0)
      return Line.data() - Log.data() + Line.find('{');
  }
  return StringRef::npos;
}

static constexpr StringLiteral CutShort = "the record is cut short";

/// Cuts off what follows the brace that closes Text's first. This also bounds
/// the depth, since the JSON parser recurses.
static Expected<StringRef> takeObject(StringRef Text) {
  unsigned Depth = 0;
  bool InString = false;
  for (size_t I = 0; I < Text.size(); ++I) {
    char C = Text[I];
    if (I >= MaxRecordBytes)
      return createStringError("the record is longer than " +
                               describeLimit(MaxRecordBytes));
    if (InString) {
      I += C == '\\';
      InString = C != '"';
    } else if (C == '"') {
      InString = true;
    } else if (C == '{' || C == '[') {
      if (++Depth > MaxRecordNesting)
        return createStringError("the record nests deeper than " +
                                 Twine(MaxRecordNesting) + " levels");
    } else if ((C == '}' || C == ']') && --Depth == 0) {
      return Text.take_front(I + 1);
    }
  }
  return createStringError(CutShort);
}

/// A byte of a path that is not UTF-8 travels as the character U+F700 + byte.
static std::string restoreRawBytes(StringRef Path) {
  std::string Raw;
  while (!Path.empty()) {
    if (Path.size() >= 3 &&
        (Path.starts_with("\xEF\x9E") || Path.starts_with("\xEF\x9F"))) {
      Raw += static_cast<char>((Path[1] & 3) << 6 | (Path[2] & 0x3F));
      Path = Path.drop_front(3);
    } else {
      Raw += Path.front();
      Path = Path.drop_front();
    }
  }
  return Raw;
}

static Error readEnvelope(Record &Into) {
  std::string Failure;
  Fields Top(Into.Fields, Failure);
  uint64_t Version = Top.number("deadbyte").value_or(0);
  if (Failure.empty() && Version != RecordVersion)
    return Into.error("the record has version " + Twine(Version) +
                      ", and this deadbyte reads version " +
                      Twine(RecordVersion));
  if (Error Failed = expandRawRecord(Into.Fields))
    return Into.error(toString(std::move(Failed)));
  Top.require("type");
  Into.Type = Top.text("type");
  std::string Program = Top.text("program");
  for (Fields Each : Top.objects("modules")) {
    std::string Path = Each.text("path");
    Into.Modules.push_back({restoreRawBytes(Path),
                            StringRef(Each.text("build_id")).lower(),
                            Path.empty() || Path == Program});
    if (!all_of(Into.Modules.back().BuildId, isHexDigit))
      Each.fail("build_id", "should be hex digits");
  }
  return Failure.empty() ? Error::success() : Into.error(Failure);
}

static Expected<Record> parseRecord(StringRef Text, const Twine &Origin) {
  Record Result;
  Result.Origin = Origin.str();
  Expected<StringRef> Object = takeObject(Text);
  if (!Object)
    return Result.error(toString(Object.takeError()));
  Result.Text = validUtf8(*Object);
  // A serial terminal may have wrapped the line.
  bool Joined = std::erase(Result.Text, '\n') + std::erase(Result.Text, '\r');
  Expected<json::Value> Parsed = json::parse(Result.Text);
  if (!Parsed) {
    std::string Cause = toString(Parsed.takeError());
    if (Joined)
      return Result.error(CutShort);
    return Result.error("the record is not valid JSON: " + Cause);
  }
  Result.Fields = std::move(*Parsed->getAsObject());
  if (Error Failed = readEnvelope(Result))
    return Failed;
  return Result;
}

void parseRecords(StringRef Log, StringRef Name, RecordHandler Handle) {
  // Windows PowerShell saves redirected output as UTF-16.
  std::string Converted;
  ArrayRef<char> Bytes(Log.data(), Log.size());
  if (hasUTF16ByteOrderMark(Bytes) &&
      convertUTF16ToUTF8String(Bytes, Converted))
    Log = Converted;

  size_t Line = 1;
  size_t Counted = 0;
  size_t Searched = 0;
  for (size_t Start = findRecord(Log, Searched); Start != StringRef::npos;) {
    size_t Next = findRecord(Log, Searched);
    Line += Log.slice(Counted, Start).count('\n');
    Counted = Start;
    Handle(parseRecord(Log.slice(Start, Next), Name + ":" + Twine(Line)));
    Start = Next;
  }
}

Error readRecords(StringRef Path, RecordHandler Handle) {
  Expected<std::string> Log = readFile(Path, MaxLogBytes);
  if (!Log)
    return Log.takeError();
  parseRecords(*Log, nameOfInput(Path), Handle);
  return Error::success();
}

} // namespace deadbyte
