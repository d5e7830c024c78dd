#include "tools/report/Symbolizer.h"

#include "abi/RefTable.h"
#include "tools/report/ElfFile.h"
#include "tools/report/Names.h"
#include "tools/report/refs/HolderTable.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/Object/BuildID.h"
#include "llvm/Support/Path.h"
#include <map>
#include <unordered_map>

using namespace llvm;

namespace deadbyte {
namespace {

/// What has been learnt about one module.
struct Loaded {
  std::unique_ptr<ElfFile> Own; ///< Its own file, if the build ID is right.
  std::unique_ptr<ElfFile> Split;
  ElfFile *Best = nullptr; ///< Where symbols come from; may be an offered file.
  bool Chosen = false;
  bool HasLines = false;
  bool IsLibrary = false; ///< Someone else's, whatever its frames say.
  bool IsBuiltHere = false;
  std::string Problem;
  std::unordered_map<uint64_t, std::vector<Frame>> Frames;
  std::optional<HolderTable> Holders;
};

} // namespace

struct Symbolizer::State {
  std::map<const Frame *, Frame> LibraryCopies;
  std::vector<std::unique_ptr<ElfFile>> Offered;
  ElfFile *Program = nullptr;
  std::map<std::tuple<std::string, std::string>, Loaded, std::less<>> Modules;

  Loaded &entry(const Module &Mod);
  void openOwn(Loaded &Entry, const Module &Mod, StringRef Path);
  ElfFile *findOffered(const Module &Mod) const;
  void choose(Loaded &Entry, const Module &Mod);
};

Symbolizer::Symbolizer() : Impl(std::make_unique<State>()) {}
Symbolizer::~Symbolizer() = default;

bool isLinkedElf(StringRef Path) {
  file_magic Magic;
  return sys::fs::is_regular_file(Path) && !identify_magic(Path, Magic) &&
         (Magic == file_magic::elf_executable ||
          Magic == file_magic::elf_shared_object);
}

Error Symbolizer::addSymbols(StringRef Path) {
  if (!sys::fs::is_directory(Path)) {
    auto File = ElfFile::open(Path);
    if (!File)
      return createFileError(Path, File.takeError());
    Impl->Offered.push_back(std::move(*File));
    return Error::success();
  }
  std::error_code Failed;
  for (sys::fs::recursive_directory_iterator
           It(Path, Failed, /*follow_symlinks=*/false),
       End;
       It != End && !Failed; It.increment(Failed)) {
    if (!isLinkedElf(It->path()))
      continue;
    if (auto File = expectedToStdOptional(ElfFile::open(It->path())))
      Impl->Offered.push_back(std::move(*File));
  }
  return Failed ? createFileError(Path, Failed) : Error::success();
}

Error Symbolizer::setProgram(StringRef ElfPath) {
  auto File = ElfFile::open(ElfPath);
  if (!File)
    return createFileError(ElfPath, File.takeError());
  Impl->Program = Impl->Offered.emplace_back(std::move(*File)).get();
  return Error::success();
}

Loaded &Symbolizer::State::entry(const Module &Mod) {
  auto Key = std::tie(Mod.BuildId, Mod.Path);
  auto It = Modules.find(Key);
  return It == Modules.end() ? Modules[Key] : It->second;
}

static std::string otherBuild(const ElfFile &File) {
  return File.path() + " is another build (" +
         (File.buildId().empty() ? "no build ID" : File.buildId()) + ")";
}

void Symbolizer::State::openOwn(Loaded &Entry, const Module &Mod,
                                StringRef Path) {
  if (Entry.Own || Entry.Chosen || Path.empty())
    return;
  auto File = ElfFile::open(Path);
  if (!File)
    Entry.Problem = toString(File.takeError());
  else if (!Mod.BuildId.empty() && (*File)->buildId() != Mod.BuildId)
    Entry.Problem = otherBuild(**File);
  else
    Entry.Own = std::move(*File);
}

void Symbolizer::secure(const Module &Mod, StringRef ReadFrom) {
  Loaded &Entry = Impl->entry(Mod);
  Impl->openOwn(Entry, Mod, Mod.Path);
  Impl->openOwn(Entry, Mod, ReadFrom);
}

/// Without a build ID, only the user's word or the file's name can match them.
ElfFile *Symbolizer::State::findOffered(const Module &Mod) const {
  if (Mod.BuildId.empty() && Mod.IsProgram && Program)
    return Program;
  ElfFile *Found = nullptr;
  for (const std::unique_ptr<ElfFile> &File : Offered) {
    if (File->buildId() != Mod.BuildId ||
        (Mod.BuildId.empty() &&
         sys::path::filename(File->path()) != sys::path::filename(Mod.Path)))
      continue;
    if (File->hasLines())
      return File.get();
    Found = File.get();
  }
  return Found;
}

static std::unique_ptr<ElfFile> openSplitDebugInfo(const Loaded &Entry,
                                                   const Module &Mod) {
  if (auto Linked = Entry.Own ? Entry.Own->openDebugLink() : nullptr)
    return Linked;
  object::BuildID Id = object::parseBuildID(Mod.BuildId);
  std::optional<std::string> Path;
  if (Id.size() > 1)
    Path = object::BuildIDFetcher({}).fetch(Id);
  if (!Path)
    return nullptr;
  return expectedToStdOptional(ElfFile::open(*Path)).value_or(nullptr);
}

void Symbolizer::State::choose(Loaded &Entry, const Module &Mod) {
  if (Entry.Own && Entry.Own->wasOverwritten())
    Entry.Own.reset();
  openOwn(Entry, Mod, Mod.Path);
  Entry.Chosen = true;

  ElfFile *Offer = findOffered(Mod);
  bool UseOffer = Offer && (Offer->hasLines() || !Entry.Own);
  Entry.Best = UseOffer ? Offer : Entry.Own.get();
  // Unpacking the C library's debug information takes longer than all the rest
  // of a report, for frames that are folded away.
  bool IsRuntime = isRuntimeModule(Mod.Path);
  if (!IsRuntime && !(Entry.Best && Entry.Best->hasLines()))
    Entry.Split = openSplitDebugInfo(Entry, Mod);
  if (Entry.Split)
    Entry.Best = Entry.Split.get();

  Entry.HasLines = Entry.Best && Entry.Best->hasLines();
  bool Instrumented = Entry.Own && Entry.Own->isInstrumented();
  bool Nameless = Mod.Path.empty() && !Mod.IsProgram;
  Entry.IsLibrary =
      IsRuntime || Nameless || (isSystemModule(Mod.Path) && !Instrumented);
  Entry.IsBuiltHere =
      !Entry.IsLibrary && (Instrumented || Mod.IsProgram || !Entry.Own);
  if (Entry.HasLines || !Entry.IsBuiltHere)
    Entry.Problem.clear();
  else if (Mod.IsProgram && Program && Offer != Program)
    Entry.Problem = otherBuild(*Program);
  else if (Entry.Best)
    Entry.Problem = "it has no debug information";
  else if (Mod.Path.empty())
    Entry.Problem = "its ELF file was not given";
}

static Frame makeFrame(Loaded &Entry, const DILineInfo &Info, Frame Result) {
  if (Info.FunctionName != DILineInfo::BadString) {
    StringRef Symbol = StringRef(Info.FunctionName).split(".deadbyte").first;
    Result.Function = shortFunctionName(Symbol);
    Result.Signature = demangle(Symbol);
    Result.IsOwn = isOwnFunction(Result.Function, Symbol, Result.ModulePath);
    // The function itself has an alias with that ending too, but has columns.
    Result.IsThunk = Symbol != Info.FunctionName && Info.Line && !Info.Column;
  }
  // A symbol table can give a file name alone, which places nothing.
  bool HasFile = Info.FileName != DILineInfo::BadString &&
                 (Info.Line != 0 || sys::path::is_absolute(Info.FileName));
  if (HasFile && Entry.HasLines) {
    Result.Source = &Entry.Best->source(Info.FileName, Result.Offset);
    Result.File = Result.Source->path();
    Result.Line = Info.Line;
    Result.Column = Info.Column;
  }
  // In a module that has lines, code without any came from a static library.
  Result.IsUser = !Entry.IsLibrary && !Result.IsThunk && !Result.IsOwn &&
                  (Result.Source ? !isSystemSource(Result.File)
                                 : Entry.IsBuiltHere && !Entry.HasLines);
  return Result;
}

ArrayRef<Frame> Symbolizer::frames(const Module &Mod, uint64_t Offset) {
  Loaded &Entry = Impl->entry(Mod);
  std::vector<Frame> &Frames = Entry.Frames[Offset];
  if (!Frames.empty())
    return Frames;
  if (!Entry.Chosen)
    Impl->choose(Entry, Mod);

  Frame Bare;
  Bare.ModulePath = Mod.Path;
  Bare.Offset = Offset;
  Bare.Inlined = true;
  if (Entry.Best && !Entry.Best->wasOverwritten()) {
    DIInliningInfo Found = Entry.Best->lookUp(Offset);
    for (uint32_t I = 0; I < Found.getNumberOfFrames(); ++I)
      Frames.push_back(makeFrame(Entry, Found.getFrame(I), Bare));
  } else {
    Frames.push_back(makeFrame(Entry, {}, Bare));
  }
  Frames.back().Inlined = false;
  return Frames;
}

static void dropStartUpFrames(Stack &Frames) {
  auto Main = find_if(reverse(Frames), [](const Frame *Each) {
    return Each->Function == "main";
  });
  if (Main != Frames.rend()) {
    Frames.erase(Main.base(), Frames.end());
    return;
  }
  auto Last = find_if(reverse(Frames), [](const Frame *Each) {
    return !isRuntimeModule(Each->ModulePath) && !Each->IsOwn &&
           Each->Function != "_start";
  });
  if (Last != Frames.rend())
    Frames.erase(Last.base(), Frames.end());
}

Expected<Stack> Symbolizer::stack(const Record &From,
                                  const json::Value *Value) {
  // Stands for code in no module, such as a JIT's. The ID matches no file.
  static const Module Unknown{"", "unknown", false};
  constexpr StringLiteral Shape =
      "a stack should be a list of [module index, offset] pairs";
  Stack Frames;
  if (!Value)
    return Frames;
  const json::Array *Pairs = Value->getAsArray();
  if (!Pairs)
    return From.error(Shape);
  for (const json::Value &Item : *Pairs) {
    const json::Array *Pair = Item.getAsArray();
    if (!Pair || Pair->size() != 2)
      return From.error(Shape);
    std::optional<int64_t> Index = (*Pair)[0].getAsInteger();
    std::optional<uint64_t> Offset = (*Pair)[1].getAsUINT64();
    if (!Index || !Offset)
      return From.error(Shape);
    if (*Index < -1 || *Index >= std::ssize(From.Modules))
      return From.error("a stack names module " + Twine(*Index) +
                        ", which the record does not list");
    const Module &Mod = *Index < 0 ? Unknown : From.Modules[*Index];
    // What called main is dropped, and reading the C library's symbols would
    // take a third of a report's time.
    if (!Frames.empty() && Frames.back()->Function == "main" &&
        isRuntimeModule(Mod.Path))
      continue;
    for (const Frame &Each : frames(Mod, *Offset))
      if (!Each.IsThunk || Frames.empty() ||
          !StringRef(Frames.back()->Function).ends_with(Each.Function))
        Frames.push_back(&Each);
  }
  dropStartUpFrames(Frames);
  return Frames;
}

Error Symbolizer::saveSymbols(StringRef Folder) {
  for (const auto &[Key, Entry] : Impl->Modules) {
    const auto &[BuildId, Path] = Key;
    if (!Entry.Best || Entry.IsLibrary || Entry.Best->wasOverwritten())
      continue;
    SmallString<256> Copy(Folder);
    sys::path::append(Copy, BuildId);
    if (std::error_code Failed = sys::fs::create_directories(
            Copy, /*IgnoreExisting=*/true, sys::fs::all_all))
      return createFileError(Copy, Failed);
    sys::path::append(Copy, sys::path::filename(Path));
    if (Error Failed = writeToOutput(Copy, [&](raw_ostream &OS) {
          OS << Entry.Best->bytes();
          return Error::success();
        }))
      return Failed;
  }
  return Error::success();
}

const HolderTable &Symbolizer::holders(const Module &Mod) {
  Loaded &Entry = Impl->entry(Mod);
  if (!Entry.Chosen)
    Impl->choose(Entry, Mod);
  if (!Entry.Holders)
    Entry.Holders.emplace(
        Entry.Best && !Entry.Best->wasOverwritten()
            ? Entry.Best->section(RefTableSection).value_or("")
            : "");
  return *Entry.Holders;
}

const Frame *Symbolizer::asLibrary(const Frame *Own) {
  Frame &Copy = Impl->LibraryCopies.try_emplace(Own, *Own).first->second;
  Copy.IsUser = false;
  return &Copy;
}

StringRef Symbolizer::problem(const Module &Mod) {
  const Loaded &Entry = Impl->entry(Mod);
  return Entry.Chosen ? StringRef(Entry.Problem) : "";
}

} // namespace deadbyte
