// Numeric loops: Eigen multiplies dense matrices and iterates a sparse one.
// FLAGS: -isystem/usr/include/eigen3 -DNDEBUG
#include "Random.h"
#include <Eigen/Core>
#include <Eigen/SparseCore>
#include <cstdio>
#include <vector>

int main() {
  uint64_t Seed = 1;
  auto Draw = [&] { return (nextRandom(&Seed) % 2001 / 1000.0) - 1; };
  constexpr int Dense = 300;
  constexpr int Sparse = 40000;
  Eigen::MatrixXd Factor(Dense, Dense);
  for (double &Each : Factor.reshaped())
    Each = Draw();
  std::vector<Eigen::Triplet<double>> Entries;
  Entries.reserve(8 * Sparse);
  for (int I = 0; I < 8 * Sparse; ++I) {
    int Column = static_cast<int>(nextRandom(&Seed) % Sparse);
    Entries.emplace_back(I / 8, Column, Draw());
  }
  Eigen::SparseMatrix<double, Eigen::RowMajor> Links(Sparse, Sparse);
  Links.setFromTriplets(Entries.begin(), Entries.end());

  Eigen::MatrixXd Power = Factor;
  Eigen::VectorXd Rank = Eigen::VectorXd::Ones(Sparse);
  for (int Round = 0; Round < 240; ++Round) {
    Power = (Power * Factor + Power.transpose()).normalized();
    for (int Step = 0; Step < 10; ++Step)
      Rank = (Links * Rank + 0.1 * Rank.cwiseAbs()).normalized();
  }
  std::printf("%.4f %.4f\n", Power.cwiseAbs().sum(), Rank.cwiseAbs().sum());
}
