#include "plugin/rules/Bindings.h"

using namespace llvm;

namespace deadbyte {
namespace {

/// Walks a value through its members(), and either writes or reads each number
/// and string. One walk for both directions keeps them in step.
template <typename Codec> class Walker {
public:
  template <typename T> void visit(T &Value) {
    if constexpr (std::is_class_v<T>) {
      std::apply([&](auto &...Members) { (visit(Members), ...); },
                 Value.members());
    } else {
      auto Number = static_cast<int64_t>(Value);
      self().number(Number);
      Value = static_cast<T>(Number);
    }
  }

  void visit(std::string &Text) { self().text(Text); }

  template <typename T> void visit(std::vector<T> &Items) {
    Items.resize(self().count(Items.size()));
    for (T &Item : Items)
      visit(Item);
  }

  template <typename T> void visit(std::optional<T> &Maybe) {
    if (!self().count(Maybe.has_value()))
      return;
    if (!Maybe)
      Maybe.emplace();
    visit(*Maybe);
  }

  template <typename K, typename V> void visit(std::map<K, V> &Map) {
    std::vector<K> Keys;
    Keys.reserve(Map.size());
    for (const auto &Entry : Map)
      Keys.push_back(Entry.first);
    visit(Keys);
    for (K Each : Keys)
      visit(Map[Each]);
  }

private:
  Codec &self() { return static_cast<Codec &>(*this); }

  Walker() = default;
  friend Codec;
};

struct Encoder : Walker<Encoder> {
  Encoder() = default;

  void number(int64_t Number) { Out += std::to_string(Number) + ' '; }
  size_t count(size_t Count) {
    number(Count);
    return Count;
  }
  void text(const std::string &Text) {
    count(Text.size());
    Out += Text;
  }

  std::string Out;
};

struct Decoder : Walker<Decoder> {
  explicit Decoder(StringRef In) : In(In) {}

  void number(int64_t &Number) {
    Failed |= In.consumeInteger(10, Number) || !In.consume_front(" ");
  }
  size_t count(size_t) {
    int64_t Count = 0;
    number(Count);
    Failed |= static_cast<uint64_t>(Count) > In.size();
    return Failed ? 0 : Count;
  }
  void text(std::string &Text) {
    size_t Size = count(0);
    Text = In.take_front(Size);
    In = In.drop_front(Size);
  }

  StringRef In;
  bool Failed = false;
};

} // namespace

StringRef ownerOf(const BoundRule &Rule, const Bindings &Bound) {
  return sectionOf(Rule.Plays) == Section::Refs
             ? Bound.Schemes[Rule.Owner].Settings.Name
             : Bound.Heaps[Rule.Owner].Name;
}

std::string encode(Bindings Bound) {
  Encoder Codec;
  Codec.visit(Bound);
  return std::move(Codec.Out);
}

std::optional<Bindings> decode(StringRef Text) {
  Bindings Bound;
  Decoder Codec(Text);
  Codec.visit(Bound);
  if (Codec.Failed || !Codec.In.empty())
    return std::nullopt;
  return Bound;
}

} // namespace deadbyte
