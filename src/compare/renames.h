#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

#include "graph/model.h"
#include "support/hash.h"
#include "support/sides.h"

namespace archdiff::compare {

/// Enough of one or more files to recognise them under another name: how often each op, each port
/// name and each shape of weight occurs, and a sum of the weights' fingerprints to break ties.
struct Sketch {
  using Counts = std::array<std::map<Hash, std::uint64_t>, 3>;

  Counts counts;
  Hash values = 0;

  void add(const graph::Model& model);
};

/// Pairs of positions, each at least `least_likeness` (0 to 1) alike. The most alike get each
/// other.
std::vector<Sides<std::size_t>> pair_alike(const Sides<std::vector<Sketch>>& sketches,
                                           double least_likeness);

}  // namespace archdiff::compare
