#pragma once

#include <cstddef>
#include <numeric>
#include <vector>

namespace archdiff::findings {

/// Union-find over the numbers below a size.
class DisjointSets {
 public:
  explicit DisjointSets(std::size_t size) : parents_(size) { std::ranges::iota(parents_, 0U); }

  std::size_t root(std::size_t member) {
    while (parents_[member] != member) member = parents_[member] = parents_[parents_[member]];
    return member;
  }

  /// The root of `first` becomes the root of both.
  void join(std::size_t first, std::size_t second) { parents_[root(second)] = root(first); }

 private:
  std::vector<std::size_t> parents_;
};

}  // namespace archdiff::findings
