// Chooses a register for each value of a whole module, so that its code is
// short.
#ifndef DEADBYTE_TOOLS_SHRINK_COLOURING_H
#define DEADBYTE_TOOLS_SHRINK_COLOURING_H

#include <vector>

namespace deadbyte {

/// r0 to r7, which Thumb's short instructions can name.
constexpr unsigned LowRegisters = 8;
/// Then r8 to r12, and lr.
constexpr unsigned AllRegisters = 14;

/// Definitions and uses that have to share a register. Others are named by
/// their indices.
struct Web {
  unsigned Register = 0;
  /// A bit for each register that it may have.
  unsigned Allowed = ~0U;
  /// These must have another register.
  std::vector<unsigned> Rivals;
  /// Two bytes are saved for each of these that has the same register.
  std::vector<unsigned> Partners;
  /// How many instructions get two bytes longer if its register is not low.
  unsigned Instructions = 0;
};

/// The webs must have valid registers, and still do afterwards. The same webs
/// always get the same ones. Each round tries to move each web once.
void recolour(std::vector<Web> &Webs, unsigned Rounds);

} // namespace deadbyte

#endif
