#include "compare/renames.h"

#include <algorithm>
#include <random>
#include <ranges>
#include <set>
#include <tuple>

#include <gtest/gtest.h>

namespace archdiff::compare {
namespace {

using Sketches = Sides<std::vector<Sketch>>;
using Pairs = std::set<std::pair<std::size_t, std::size_t>>;

/// A model of ten nodes, of which `adds` are of one op and the rest of another.
Sketch sketch_of(std::uint64_t adds, Hash values) {
  return {.counts = {{{{1, adds}, {2, 10 - adds}}}}, .values = values};
}

Pairs pairs_of(const Sketches& sketches, double least_likeness) {
  Pairs pairs;
  for (const auto [base, head] : pair_alike(sketches, least_likeness)) pairs.emplace(base, head);
  return pairs;
}

/// Lists all pairs that differ in at most two nodes, and takes them from the best on.
Pairs best_first(const Sketches& sketches) {
  std::set<std::tuple<std::uint64_t, bool, std::size_t, std::size_t>> candidates;
  for (std::size_t base = 0; base < sketches.base.size(); ++base) {
    for (std::size_t head = 0; head < sketches.head.size(); ++head) {
      const Sketch& one = sketches.base[base];
      const Sketch& other = sketches.head[head];
      const auto [less, more] = std::minmax(one.counts[0].at(1), other.counts[0].at(1));
      if (more - less <= 2) candidates.emplace(more - less, one.values != other.values, base, head);
    }
  }
  Pairs pairs;
  for (const auto& [distance, retrained, base, head] : candidates) {
    if (!std::ranges::contains(pairs | std::views::keys, base) &&
        !std::ranges::contains(pairs | std::views::values, head))
      pairs.emplace(base, head);
  }
  return pairs;
}

TEST(Renames, TheMostAlikeGetEachOther) {
  for (unsigned seed = 0; seed < 300; ++seed) {
    std::mt19937 random(seed);
    Sketches sketches;
    for (const Side side : kSides) {
      sketches[side].resize(random() % 12);
      for (Sketch& sketch : sketches[side]) sketch = sketch_of(random() % 11, random() % 3);
    }
    EXPECT_EQ(pairs_of(sketches, 0.75), best_first(sketches)) << seed;
  }
}

TEST(Renames, ModelsOfOneArchitectureGoByTheirWeights) {
  Sketches sketches;
  Pairs expected;
  for (std::size_t number = 0; number < 3'000; ++number) {
    sketches.base.push_back(sketch_of(5, number));
    sketches.head.push_back(sketch_of(5, 2'999 - number));
    expected.emplace(number, 2'999 - number);
  }
  EXPECT_EQ(pairs_of(sketches, 0.9), expected);
}

TEST(Renames, FilesThatCouldNotBeReadAreNotAlike) {
  EXPECT_EQ(pairs_of({{Sketch()}, {Sketch()}}, 0.6), Pairs());
}

}  // namespace
}  // namespace archdiff::compare
