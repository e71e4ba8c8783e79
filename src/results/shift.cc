#include "results/shift.h"

#include <algorithm>
#include <ranges>

#include "support/text.h"

namespace archdiff::results {
namespace {

/// A score for each class or token, along the last axis.
bool holds_scores(const std::string& name, const runtime::Array& array) {
  const std::string lower = lower_case(name);
  const bool by_name = lower.contains("logit") || lower.contains("prob") || lower.contains("score");
  return is_floating(array.type) && !array.dims.empty() && array.dims.back() > 1 &&
         (by_name || (array.dims.size() == 2 && !lower.contains("embed") &&
                      !lower.contains("pool") && !lower.contains("hidden")));
}

std::size_t best_in(const runtime::Array& array, std::size_t first, std::size_t count) {
  return std::ranges::max(std::views::iota(first, first + count), {},
                          [&](std::size_t index) { return array.number(index); });
}

}  // namespace

void Winners::add(const std::string& name, const runtime::Result& base,
                  const runtime::Result& head) {
  if (!runtime::is_tensor(base) || !holds_scores(name, base.front())) return;
  const Sides<const runtime::Array*> scores{&base.front(), &head.front()};
  const auto width = static_cast<std::size_t>(scores.base->dims.back());
  const std::size_t count = std::min(scores.base->numbers(), scores.head->numbers());
  for (std::size_t first = 0; first < count; first += width) {
    Sides<std::size_t> best;
    Sides<double> mean{};
    for (const Side side : kSides) {
      best[side] = best_in(*scores[side], first, width) - first;
      ++wins_[best[side]][side];
      for (std::size_t at = first; at < first + width; ++at)
        mean[side] += scores[side]->number(at) / static_cast<double>(width);
    }
    for (std::size_t at = first; at < first + width; ++at)
      contrast_.add(scores.base->number(at) - mean.base, scores.head->number(at) - mean.head);
    ++rows_;
    kept_ += best.base == best.head ? 1 : 0;
  }
}

std::optional<double> Winners::agreement() const {
  return rows_ > 0 ? std::optional(kept_ / rows_) : std::nullopt;
}

std::optional<std::size_t> Winners::only_winner() const {
  // Few rows, or near ties, may all go one way by chance.
  if (rows_ < 24 || contrast_.relative() < 0.2) return std::nullopt;
  for (const auto& [winner, wins] : wins_) {
    if (wins.head >= 0.95 * rows_ && wins.base <= 0.65 * rows_) return winner;
  }
  return std::nullopt;
}

void Shifts::add(const std::string& name, const runtime::Result& base, const runtime::Result& head,
                 const Tolerance& tolerance) {
  if (!have_same_shape(base, head)) return;
  Entry& entry = entries_.try_emplace(name, Shift{name}).first->second;
  const graph::DistanceSum sum = gap_between(base, head, tolerance).distance;
  if (sum.relative() > entry.shift.relative) {
    entry.shift.relative = sum.relative();
    entry.shift.cosine = sum.cosine();
  }
  if (sum.largest() > 0)
    entry.shift.peak = std::max(entry.shift.peak, std::min(sum.max_abs() / sum.largest(), 1e6));
  entry.winners.add(name, base, head);
  entry.shift.top1 = entry.winners.agreement();
}

std::vector<Shift> Shifts::list() const {
  std::vector<Shift> shifts;
  for (const Entry& entry : entries_ | std::views::values) {
    if (entry.shift.relative > 0) shifts.push_back(entry.shift);
  }
  std::ranges::stable_sort(shifts, std::greater(), &Shift::relative);
  return shifts;
}

NodeId lossiest_node(const Pair& pair, const Sides<runtime::Values>& values) {
  const graph::Model& head = pair[Side::Head];
  std::vector<double> errors(head.values.size());
  std::pair<double, NodeId> worst{0, kNone};
  for (const NodeId id : head.main().nodes) {
    double before = 0;
    for (const ValueId input : head.nodes[id].inputs)
      before = std::max(before, input == kNone ? 0 : errors[input]);
    for (const ValueId output : head.nodes[id].outputs) {
      if (output == kNone) continue;
      const auto was = values.base.find(pair.matching.values.head[output]);
      const auto now = values.head.find(output);
      const bool compares =
          was != values.base.end() && now != values.head.end() && runtime::is_tensor(was->second) &&
          have_same_shape(was->second, now->second) && is_floating(now->second.front().type);
      errors[output] =
          compares ? gap_between(was->second, now->second, {.is_score = true}).distance.relative()
                   : before;
      if (errors[output] - before > worst.first) worst = {errors[output] - before, id};
    }
  }
  return worst.second;
}

}  // namespace archdiff::results
