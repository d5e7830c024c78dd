#include "tools/report/refs/Blame.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace deadbyte {
namespace {

bool isSmartPointerMember(StringRef Function,
                          ArrayRef<const HolderTable *> Tables) {
  auto [Class, Member] = Function.rsplit("::");
  auto EndsIn = [Class](StringRef End) {
    return Class.ends_with_insensitive(End);
  };
  return !Member.empty() &&
         (any_of(ArrayRef<StringRef>({"ptr", "pointer", "ref", "handle"}),
                 EndsIn) ||
          any_of(Tables, [Class](const HolderTable *Table) {
            return Table->isSmartPointer(Class);
          }));
}

bool isNamedLikeConstructor(StringRef Function) {
  return any_of(
      ArrayRef<StringRef>({"new", "create", "make", "alloc"}),
      [&](StringRef Word) { return Function.contains_insensitive(Word); });
}

/// Makes Blamed the responsible line, and names what it called.
void blameFrame(Counted::Site &Site, Stack::iterator Blamed) {
  if (Blamed != Site.Frames.begin() && !Blamed[-1]->Function.empty())
    Site.Callee = Blamed[-1]->Function;
  Site.Inner.insert(Site.Inner.end(), Site.Frames.begin(), Blamed);
  Site.Frames.erase(Site.Frames.begin(), Blamed);
}

} // namespace

bool isAllocator(const Frame *At) {
  return !At->IsUser || StringRef(At->Function).contains_insensitive("alloc");
}

bool isResponsible(const Frame &At, const Counted &Object) {
  return At.IsUser && !StringRef(At.Function).contains("virtual thunk to ") &&
         !isSmartPointerMember(At.Function, Object.Tables) &&
         none_of(
             Object.Tables,
             [&](const HolderTable *Table) { return Table->isWrapper(At); }) &&
         none_of(Object.Wrappers, [&](const GlobPattern &Wrapper) {
           return Wrapper.match(At.Function);
         });
}

void blame(Counted::Site &Site, const Counted &Object) {
  // A release function may also call itself, for the objects that it holds.
  auto IsHooked = [&](const Frame *At) {
    auto Member = [](StringRef Name) {
      return Name.substr(Name.rfind(':') + 1);
    };
    return At == Site.Frames[0] && Member(At->Function) == Member(Site.Callee);
  };
  Stack &Frames = Site.Frames;
  auto Blamed = find_if(Frames, [&](const Frame *At) {
    return !IsHooked(At) && isResponsible(*At, Object);
  });
  if (Blamed == Frames.end())
    Blamed = find_if(Frames, [](const Frame *At) { return At->IsUser; });
  if (Blamed != Frames.end())
    blameFrame(Site, Blamed);
}

void blameConstructorsCaller(Counted::Site &Birth, const Counted &Object) {
  Stack &Frames = Birth.Frames;
  if (Frames.size() < 2 || !Birth.Inner.empty())
    return;
  auto IsInCall = [&](const Counted::Site &Other) {
    return &Other != &Birth && any_of(Other.Frames, [&](const Frame *At) {
      return At->Function == Frames[0]->Function;
    });
  };
  auto Caller = find_if_not(Frames, isAllocator);
  if (Caller == Frames.begin() &&
      (isNamedLikeConstructor(Frames[0]->Function) ||
       none_of(Object.Sites, IsInCall)))
    ++Caller;
  else if (Caller != Frames.begin() && Caller != Frames.end() &&
           isNamedLikeConstructor((*Caller)->Function))
    ++Caller;
  if (Caller != Frames.end() && isResponsible(**Caller, Object))
    blameFrame(Birth, Caller);
}

bool isNamedLikeDestructor(StringRef Function) {
  return any_of(
      ArrayRef<StringRef>(
          {"~", "free", "destroy", "dealloc", "clear", "finalize", "dispose"}),
      [&](StringRef Word) { return Function.contains_insensitive(Word); });
}

void dropAllocators(Stack &Frames) {
  if (auto Maker = find_if_not(Frames, isAllocator); Maker != Frames.end())
    Frames.erase(Frames.begin(), Maker);
}

} // namespace deadbyte
