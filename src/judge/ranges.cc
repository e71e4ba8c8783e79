// An image may pass (x / 255 - 0.45) / 0.22 on its way to a range of -2 to 2.5. Inputs of all 0 and
// of all 1 show that line, and so that 0 to 255 fills the range. Where the way is no line, the
// inputs are only scaled until they fit.

#include "judge/ranges.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

namespace archdiff::judge {
namespace {

using precision::Limit;
using precision::Range;
using trials::Span;
using Spans = std::map<std::size_t, Span>;

/// What came to one range.
struct Reading {
  double low = HUGE_VAL;
  double high = -HUGE_VAL;
  double clipped = 0;

  Reading() = default;
  Reading(const runtime::Result& result, const Range& range) {
    graph::DistanceSum sum;
    for (const runtime::Array& array : result) {
      for (std::size_t at = 0; at < array.numbers(); ++at) {
        const double number = array.number(at);
        if (!sum.add(number, std::clamp(number, range.low, range.high))) continue;
        low = std::min(low, number);
        high = std::max(high, number);
      }
    }
    clipped = sum.relative();
  }
};

/// An input was scaled by `room`.
struct Step {
  Span from;
  double room = 1;
};

class Filler {
 public:
  Filler(Bench& bench, Trial anchor, Side side, std::span<const Limit> limits, double little)
      : bench_(bench), trial_(std::move(anchor)), side_(side), little_(little) {
    const graph::Model& model = bench.pair[side];
    const auto piece = std::make_shared<trials::Piece>(*trial_.piece);
    for (const Limit& limit : limits) {
      if (model.values[limit.value].graph != graph::kMainGraph) continue;
      limits_.push_back(limit);
      piece->sides[side].outputs.push_back(limit.value);
    }
    trial_.piece = piece;
    trial_.modes = {};
    find_firsts();
  }

  Filling fill() {
    Spans spans = along_lines();
    for (int round = 0; round < 4 && rescale(spans); ++round) {
    }
    // Noise may stir later layers more than real data does.
    Filling best = judged(spans);
    for (const double share : {0.7, 0.5, 0.35, 0.25}) {
      for (const bool keeps_middle : {true, false}) {
        if (best.fits(little_) || spans.empty()) return best;
        Spans less = spans;
        for (Span& span : less | std::views::values) {
          const double pivot = keeps_middle ? std::midpoint(span.low, span.high)
                                            : std::clamp(0.0, span.low, span.high);
          span = {std::lerp(pivot, span.low, share), std::lerp(pivot, span.high, share)};
        }
        best = std::min(best, judged(less), [](const Filling& one, const Filling& other) {
          return one.first_clipped + one.later_clipped < other.first_clipped + other.later_clipped;
        });
      }
    }
    return best;
  }

 private:
  /// For each real input, the first range that it comes to.
  void find_firsts() {
    const graph::Model& model = bench_.pair[side_];
    for (std::size_t root = 0; root < trial_.piece->roots.size(); ++root) {
      const graph::ValueId input = trial_.piece->roots[root][side_];
      if (input == kNone || !bench_.subject.layouts[side_].is_data[input]) continue;
      std::unordered_set<graph::ValueId> reached{input};
      for (const NodeId node : model.main().nodes) {
        const auto is_reached = [&](graph::ValueId value) { return reached.contains(value); };
        if (!model.traits_of(node).has(graph::Trait::ReadsShape) &&
            std::ranges::any_of(model.nodes[node].inputs, is_reached))
          std::ranges::copy(model.nodes[node].outputs, std::inserter(reached, reached.end()));
      }
      const auto first = std::ranges::find_if(
          limits_, [&](const Limit& limit) { return reached.contains(limit.value); });
      if (first != limits_.end()) firsts_[root] = first - limits_.begin();
    }
  }

  std::vector<Reading> read(const Spans& spans) {
    trial_.scenario.spans = spans;
    Seen seen = bench_.observe(trial_);
    std::vector<Reading> readings;
    readings.reserve(limits_.size());
    for (const Limit& limit : limits_)
      readings.emplace_back(seen.values[side_][limit.value], limit.range);
    return readings;
  }

  Spans all(Span span) const {
    Spans spans;
    for (const std::size_t root : firsts_ | std::views::keys) spans[root] = span;
    return spans;
  }

  Spans along_lines() {
    Spans spans = all(trial_.scenario.is_positive ? Span{0, 2} : Span{-2, 2});
    const std::vector<Reading> at_0 = read(all({0, 0}));
    const std::vector<Reading> at_1 = read(all({1, 1}));
    Spans lines = spans;
    for (const auto [root, first] : firsts_) {
      const Range& range = limits_[first].range;
      const Sides<double> slopes{at_1[first].low - at_0[first].low,
                                 at_1[first].high - at_0[first].high};
      const double one = (range.low - at_0[first].low) / slopes.base;
      const double other = (range.high - at_0[first].high) / slopes.head;
      if (slopes.base * slopes.head > 0 && std::isfinite(one - other))
        lines[root] = {std::min(one, other), std::max(one, other)};
    }
    const std::vector<Reading> readings = read(lines);
    for (const auto [root, first] : firsts_) {
      const Range& range = limits_[first].range;
      if (readings[first].clipped <= little_ &&
          readings[first].high - readings[first].low > (range.high - range.low) / 2)
        spans[root] = lines[root];
    }
    return spans;
  }

  /// False if all first ranges are filled.
  bool rescale(Spans& spans) {
    const std::vector<Reading> readings = read(spans);
    bool has_changed = false;
    for (const auto [root, first] : firsts_) {
      const Range& range = limits_[first].range;
      const Reading& seen = readings[first];
      const double room =
          std::min(seen.high > 0 && range.high > 0 ? range.high / seen.high : HUGE_VAL,
                   seen.low < 0 && range.low < 0 ? range.low / seen.low : HUGE_VAL);
      if (!std::isfinite(room) || (room < 2 && seen.clipped <= little_)) continue;
      const auto [last, is_new] = steps_.try_emplace(root);
      // A Tanh or a normalization gives no more for larger inputs, so they are left as they were.
      if (!is_new && std::abs(std::log(room)) > 0.9 * std::abs(std::log(last->second.room))) {
        spans[root] = last->second.from;
        continue;
      }
      last->second = {spans[root], room};
      spans[root] = {spans[root].low * room, spans[root].high * room};
      has_changed = true;
    }
    return has_changed;
  }

  Filling judged(const Spans& spans) {
    Filling filling{spans};
    for (std::size_t number = 0; const Reading& reading : read(spans)) {
      double& most = std::ranges::contains(firsts_ | std::views::values, number++)
                         ? filling.first_clipped
                         : filling.later_clipped;
      most = std::max(most, reading.clipped);
    }
    return filling;
  }

  Bench& bench_;
  Trial trial_;
  Side side_;
  double little_;
  std::vector<Limit> limits_;
  std::map<std::size_t, std::size_t> firsts_;  // by root, in limits_
  std::map<std::size_t, Step> steps_;          // by root: the last
};

}  // namespace

Filling fill_ranges(Bench& bench, const Trial& anchor, Side side, std::span<const Limit> limits,
                    double little) {
  return Filler(bench, anchor, side, limits, little).fill();
}

}  // namespace archdiff::judge
