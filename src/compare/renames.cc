#include "compare/renames.h"

#include <algorithm>
#include <functional>
#include <optional>
#include <ranges>
#include <set>

namespace archdiff::compare {
namespace {

using Pair = Sides<std::size_t>;

/// The mean share that the two have in common, over the counts that either has.
double likeness(const Sketch& base, const Sketch& head) {
  double sum = 0;
  int parts = 0;
  for (const auto& [ours, theirs] : std::views::zip(base.counts, head.counts)) {
    std::uint64_t common = 0;
    std::uint64_t total = 0;
    for (const auto& [key, count] : theirs) total += count;
    for (const auto& [key, count] : ours) {
      const auto other = theirs.find(key);
      common += other == theirs.end() ? 0 : std::min(count, other->second);
      total += count;
    }
    if (total == 0) continue;
    sum += 2 * static_cast<double>(common) / static_cast<double>(total);
    ++parts;
  }
  return parts == 0 ? 0 : sum / parts;
}

class Pairing {
 public:
  explicit Pairing(const Sides<std::vector<Sketch>>& sketches) : sketches_(sketches) {
    std::map<Sketch::Counts, std::size_t> known;
    for (const Side side : kSides) {
      for (std::size_t i = 0; const Sketch& sketch : sketches[side]) {
        kinds_[side].push_back(known.try_emplace(sketch.counts, known.size()).first->second);
        if (sketch.counts != Sketch::Counts()) free_[side].insert(i);
        ++i;
      }
    }
    kind_count_ = known.size();
  }

  /// Pairs those with equal counts, in their order.
  void pair_equal(bool with_equal_values) {
    const auto key_of = [&](Side side, std::size_t i) {
      return std::pair(kinds_[side][i], with_equal_values ? sketches_[side][i].values : 0);
    };
    std::multimap<std::pair<std::size_t, Hash>, std::size_t> heads;
    for (const std::size_t head : free_.head) heads.emplace(key_of(Side::Head, head), head);
    for (const std::size_t base : std::set(free_.base)) {
      const auto first = heads.lower_bound(key_of(Side::Base, base));
      if (first != heads.end() && first->first == key_of(Side::Base, base))
        take({base, heads.extract(first).mapped()});
    }
  }

  /// Gives what taking the best of all pairs again and again would, without listing them. From any
  /// model, a chain leads to its best partner, then to that one's best, and so on. Each step is
  /// better than the last, so it ends at two that are each other's best.
  void pair_similar(double least_likeness) {
    std::vector<std::size_t> chain;  // base and head in turn
    while (!free_.base.empty()) {
      if (chain.empty()) chain.push_back(*free_.base.begin());
      const Side side = chain.size() % 2 == 1 ? Side::Base : Side::Head;
      const std::optional<Pair> best = best_for(side, chain.back(), least_likeness);
      if (!best) {
        free_[side].erase(chain.back());
        chain.pop_back();
      } else if (chain.size() > 1 && (*best)[opposite(side)] == chain[chain.size() - 2]) {
        take(*best);
        chain.resize(chain.size() - 2);
      } else {
        chain.push_back((*best)[opposite(side)]);
      }
    }
  }

  std::vector<Pair> pairs;

 private:
  /// The first of those that are equally good.
  std::optional<Pair> best_for(Side side, std::size_t own, double least_likeness) const {
    std::optional<Pair> best;
    std::pair<double, bool> best_strength;
    std::vector<std::optional<double>> by_kind(kind_count_);
    for (const std::size_t other : free_[opposite(side)]) {
      const Pair pair = side == Side::Base ? Pair{own, other} : Pair{other, own};
      const Sketch& base = sketches_.base[pair.base];
      const Sketch& head = sketches_.head[pair.head];
      std::optional<double>& alike = by_kind[kinds_[opposite(side)][other]];
      if (!alike) alike = likeness(base, head);
      const std::pair strength(*alike, base.values == head.values);
      if (strength.first < least_likeness || (best && strength <= best_strength)) continue;
      best = pair;
      best_strength = strength;
    }
    return best;
  }

  void take(Pair pair) {
    pairs.push_back(pair);
    for (const Side side : kSides) free_[side].erase(pair[side]);
  }

  const Sides<std::vector<Sketch>>& sketches_;
  Sides<std::vector<std::size_t>> kinds_;  // one number for all with equal counts
  std::size_t kind_count_ = 0;
  Sides<std::set<std::size_t>> free_;
};

}  // namespace

void Sketch::add(const graph::Model& model) {
  auto& [ops, ports, shapes] = counts;
  for (const graph::Node& node : model.nodes) ++ops[hash_bytes(model.ops[node.op].type)];
  for (const auto* list : {&model.main().inputs, &model.main().outputs}) {
    for (const graph::Port& port : *list) ++ports[hash_bytes(model.values[port.value].name)];
  }
  for (const graph::Tensor& tensor : model.tensors) {
    if (tensor.is_weight) ++shapes[mix(tensor.dims.size(), tensor.elements)];
    values += tensor.fingerprint;
  }
}

std::vector<Sides<std::size_t>> pair_alike(const Sides<std::vector<Sketch>>& sketches,
                                           double least_likeness) {
  // Most models that move keep their graph, and those are found without comparing all with all.
  Pairing pairing(sketches);
  pairing.pair_equal(/*with_equal_values=*/true);
  pairing.pair_equal(/*with_equal_values=*/false);
  pairing.pair_similar(least_likeness);
  return std::move(pairing.pairs);
}

}  // namespace archdiff::compare
