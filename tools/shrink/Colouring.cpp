#include "tools/shrink/Colouring.h"
#include <algorithm>
#include <optional>
#include <random>

namespace deadbyte {
namespace {

/// Simulated annealing, in which every state is valid.
class Annealer {
public:
  explicit Annealer(std::vector<Web> &Webs) : Webs(Webs) {}

  /// Heat is the chance, in thousandths, of accepting each two bytes more.
  void step(unsigned Start, unsigned Heat);

private:
  bool chance(unsigned Thousandths) { return Random() % 1000 < Thousandths; }
  int costIn(const Web &Each, unsigned Register) const;
  void move(unsigned Index, unsigned Register);
  bool moveCluster(unsigned Start, unsigned Register);
  bool evict(unsigned Index);

  std::vector<Web> &Webs;
  std::minstd_rand Random;
  /// The webs that this step has moved, and their old registers.
  std::vector<std::pair<unsigned, unsigned>> Moved;
  int Growth = 0;
};

} // namespace

/// In units of two bytes.
int Annealer::costIn(const Web &Each, unsigned Register) const {
  // One more is for its share of the longer push and pop.
  int Cost = Register < LowRegisters ? 0 : Each.Instructions + 1;
  for (unsigned Partner : Each.Partners)
    Cost += Webs[Partner].Register != Register;
  return Cost;
}

void Annealer::move(unsigned Index, unsigned Register) {
  Web &Each = Webs[Index];
  Growth += costIn(Each, Register) - costIn(Each, Each.Register);
  Moved.emplace_back(Index, Each.Register);
  Each.Register = Register;
}

/// Takes along some of the partners that share its register, and theirs.
bool Annealer::moveCluster(unsigned Start, unsigned Register) {
  constexpr size_t Largest = 300;
  const unsigned Old = Webs[Start].Register;
  auto May = [&](unsigned Index) {
    return Webs[Index].Allowed >> Register & 1;
  };
  if (Old == Register || !May(Start))
    return false;
  const unsigned Cohesion = 500 + (Random() % 600);
  move(Start, Register);
  for (size_t I = 0; I < std::min(Moved.size(), Largest); ++I)
    for (unsigned Partner : Webs[Moved[I].first].Partners)
      if (Webs[Partner].Register == Old && May(Partner) && chance(Cohesion))
        move(Partner, Register);
  return true;
}

/// Moves a web to the best register that is free for it, if there is one.
bool Annealer::evict(unsigned Index) {
  const Web &Each = Webs[Index];
  unsigned Free = Each.Allowed;
  for (unsigned Rival : Each.Rivals)
    Free &= ~(1U << Webs[Rival].Register);
  std::optional<unsigned> Best;
  for (unsigned I = 0, First = Random(); I < AllRegisters; ++I)
    if (const unsigned Register = (First + I) % AllRegisters;
        Free >> Register & 1 &&
        (!Best || costIn(Each, Register) < costIn(Each, *Best)))
      Best = Register;
  if (Best)
    move(Index, *Best);
  return Best.has_value();
}

void Annealer::step(unsigned Start, unsigned Heat) {
  Moved.clear();
  Growth = 0;
  const unsigned Register =
      Random() % (chance(900) ? LowRegisters : AllRegisters);
  bool Keeps = moveCluster(Start, Register);
  for (size_t I = 0, Cluster = Moved.size(); I < Cluster; ++I)
    for (unsigned Rival : Webs[Moved[I].first].Rivals)
      if (Keeps && Webs[Rival].Register == Register)
        Keeps = evict(Rival);
  while (Keeps && Growth-- > 0)
    Keeps = chance(Heat);
  for (; !Keeps && !Moved.empty(); Moved.pop_back())
    Webs[Moved.back().first].Register = Moved.back().second;
}

void recolour(std::vector<Web> &Webs, unsigned Rounds) {
  constexpr unsigned FirstHeat = 200;
  Annealer Search(Webs);
  for (unsigned Left = Rounds; Left--;)
    for (unsigned Index = 0; Index < Webs.size(); ++Index)
      if (!Webs[Index].Partners.empty() || Webs[Index].Register >= LowRegisters)
        Search.step(Index, FirstHeat * Left / Rounds);
}

} // namespace deadbyte
