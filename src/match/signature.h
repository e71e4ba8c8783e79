#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "match/flow.h"

namespace archdiff::match {

/// What lies in one direction from a vertex, the vertex itself left out. The hashes are short,
/// since they are a sixth of a large diff's memory, and a collision only misleads a score.
struct Neighbourhood {
  static constexpr std::size_t kSteps = 6;
  static constexpr std::size_t kOpSteps = 3;

  std::array<std::uint32_t, kSteps> labels{};  // [k]: all that is within k + 1 steps
  std::array<std::uint16_t, kOpSteps> ops{};   // the same, blind to attributes and constants
  Hash cone = 0;                               // all the way to the ports

  /// For how many steps two neighbourhoods are the same.
  int steps_shared(const Neighbourhood& other) const { return shared(labels, other.labels); }
  int op_steps_shared(const Neighbourhood& other) const { return shared(ops, other.ops); }

 private:
  template <typename Short, std::size_t Size>
  static int shared(const std::array<Short, Size>& first, const std::array<Short, Size>& second) {
    int count = 0;
    for (std::size_t step = 0; step < Size; ++step) count += first[step] == second[step] ? 1 : 0;
    return count;
  }
};

struct Signature {
  Neighbourhood upstream;
  Neighbourhood downstream;
  /// What the vertex computes, and what each thing that it feeds computes. A path back from an
  /// output leads to one vertex only, so in equal models this tells all live vertices apart.
  Hash role = 0;
};

std::vector<Signature> signatures_of(const Flow& flow);

}  // namespace archdiff::match
