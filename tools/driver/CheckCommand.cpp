// `deadbyte check` says whether files are instrumented, and how.
#include "abi/ModuleInfo.h"
#include "common/CheckNames.h"
#include "tools/report/Wording.h"
#include "tools/support/Command.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/BinaryFormat/Magic.h"
#include "llvm/Object/Archive.h"
#include "llvm/Object/ObjectFile.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/FileSystem.h"

#include <set>

using namespace llvm;
using namespace deadbyte;

static Expected<int> runCheck();

static Command Checker(
    "check", "Say whether files are instrumented, and with what",
    R"(  deadbyte check app                 a program; exits 1 if it is not instrumented
  deadbyte check libfoo.so *.a *.o   the parts of a build, one by one
)",
    runCheck);

static cl::list<std::string> Files(cl::Positional, cl::OneOrMore,
                                   cl::sub(Checker), cl::desc("FILE..."));

namespace {

/// What was found in one file, or in all the members of an archive.
struct Contents {
  /// Each set of checks that some part was compiled with.
  std::set<uint32_t> CheckSets;
  std::set<std::string> Rules;
  /// Instrumented bitcode, which shows its checks only once it is linked.
  bool HasBitcode = false;
  /// The path of the shared runtime, if the file loads it.
  std::string Runtime;

  bool isInstrumented() const { return !CheckSets.empty() || HasBitcode; }
};

} // namespace

/// Linkers merge ModuleInfo's section into others, so this goes by its magic.
static void addModules(StringRef Bytes, Contents &Into) {
  while (!(Bytes = Bytes.split(ModuleInfoMagic).second).empty()) {
    if (Bytes.size() < sizeof(ModuleInfo::Checks))
      return;
    uint32_t Checks = support::endian::read32le(Bytes.data());
    if (Checks & AllChecks)
      Into.CheckSets.insert(Checks & AllChecks);
    StringRef Text = Bytes.drop_front(sizeof(Checks)).split('\0').first;
    for (StringRef Line : split(Text, '\n'))
      if (Line.consume_front("rules\t"))
        Into.Rules.insert(printable(Line));
  }
}

static Error addObject(const object::ObjectFile &Object, Contents &Into) {
  for (const object::SectionRef &Section : Object.sections()) {
    StringRef Name = expectedToOptional(Section.getName()).value_or("");
    if (Name != ".dynstr" && !Name.starts_with(".rodata"))
      continue;
    Expected<StringRef> Bytes = Section.getContents();
    if (!Bytes)
      return Bytes.takeError();
    if (Name != ".dynstr")
      addModules(*Bytes, Into);
    else
      for (StringRef Entry : split(*Bytes, '\0'))
        if (Entry.ends_with("/libdeadbyte.so"))
          Into.Runtime = Entry;
  }
  return Error::success();
}

static Error addFile(MemoryBufferRef File, Contents &Into);

static Error addArchive(MemoryBufferRef File, Contents &Into) {
  auto Archive = object::Archive::create(File);
  if (!Archive)
    return Archive.takeError();
  Error Failure = Error::success();
  for (const object::Archive::Child &Member : (*Archive)->children(Failure)) {
    Expected<MemoryBufferRef> Bytes = Member.getMemoryBufferRef();
    if (!Bytes)
      return joinErrors(std::move(Failure), Bytes.takeError());
    // An archive may hold anything beside its objects.
    if (identify_magic(Bytes->getBuffer()) != file_magic::archive)
      consumeError(addFile(*Bytes, Into));
  }
  return Failure;
}

static Error addFile(MemoryBufferRef File, Contents &Into) {
  file_magic Kind = identify_magic(File.getBuffer());
  if (Kind == file_magic::archive)
    return addArchive(File, Into);
  if (Kind == file_magic::bitcode) {
    Into.HasBitcode |= File.getBuffer().contains(DEADBYTE_REGISTER_SYMBOL);
    return Error::success();
  }
  if (File.getBuffer().starts_with("#!"))
    return createStringError("a script; name the program that it starts");
  if (!File.getBuffer().starts_with("\177ELF"))
    return createStringError("not a program, a library or an object file");
  auto Object = object::ObjectFile::createELFObjectFile(File);
  return Object ? addObject(**Object, Into) : Object.takeError();
}

static Error addPath(StringRef Path, Contents &Into) {
  sys::fs::file_status Status;
  if (std::error_code Failure = sys::fs::status(Path, Status))
    return errorCodeToError(Failure);
  if (!is_regular_file(Status))
    return createStringError("not a regular file");
  auto File = MemoryBuffer::getFile(Path, /*IsText=*/false,
                                    /*RequiresNullTerminator=*/false);
  return File ? addFile(**File, Into) : errorCodeToError(File.getError());
}

static void print(StringRef Path, const Contents &Found, raw_ostream &OS) {
  OS << printable(Path)
     << (Found.isInstrumented() ? ": instrumented\n" : ": not instrumented\n");
  for (uint32_t Checks : reverse(Found.CheckSets))
    OS << "  checks   " << join(namesOfChecks(Checks), ",")
       << (Found.CheckSets.size() > 1 ? " (in part)\n" : "\n");
  if (Found.HasBitcode)
    OS << "  bitcode  shows its checks and rules once it is linked\n";
  if (!Found.CheckSets.empty())
    OS << "  rules    "
       << (Found.Rules.empty() ? "none" : join(Found.Rules, ", ")) << '\n';
  if (!Found.Runtime.empty())
    OS << "  runtime  " << printable(Found.Runtime)
       << (sys::fs::exists(Found.Runtime)
               ? "\n"
               : " is missing; put it back, or link again\n");
}

static Expected<int> runCheck() {
  int Status = 0;
  for (const std::string &Path : Files) {
    Contents Found;
    if (Error Failure = addPath(Path, Found)) {
      errs() << "deadbyte: error: "
             << printable(toString(createFileError(Path, std::move(Failure))))
             << '\n';
      Status = UsageStatus;
      continue;
    }
    print(Path, Found, outs());
    Status = std::max(Status, Found.isInstrumented() ? 0 : 1);
  }
  return Status;
}
