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

void Shifts::add(const std::string& name, const runtime::Result& base, const runtime::Result& head,
                 const Tolerance& tolerance) {
  if (!have_same_shape(base, head)) return;
  Entry& entry = entries_.try_emplace(name, Shift{name}).first->second;
  if (const graph::DistanceSum sum = gap_between(base, head, tolerance).distance;
      sum.relative() > entry.shift.relative) {
    entry.shift.relative = sum.relative();
    entry.shift.cosine = sum.cosine();
  }
  if (!runtime::is_tensor(base) || !holds_scores(name, base.front())) return;
  const auto width = static_cast<std::size_t>(base.front().dims.back());
  for (std::size_t first = 0; first < std::min(base.front().numbers(), head.front().numbers());
       first += width) {
    ++entry.rows;
    entry.kept +=
        best_in(base.front(), first, width) == best_in(head.front(), first, width) ? 1 : 0;
    entry.shift.top1 = entry.kept / entry.rows;
  }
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

bool saturates(const Pair& pair, const trials::Edits& edits, const Sides<runtime::Values>& values) {
  return std::ranges::any_of(kSides, [&](Side side) {
    return std::ranges::any_of(pair[side].main().nodes, [&](NodeId node) {
      const auto found = values[side].find(pair[side].nodes[node].output(0));
      if (edits.nodes[side][node] == Edit::None ||
          pair[side].traits_of(node).result.scale == graph::kNoSlot ||
          found == values[side].end() || !runtime::is_tensor(found->second))
        return false;
      const runtime::Array& array = found->second.front();
      // The lowest number may stand for the 0 of a Relu.
      const char top = array.type == graph::DataType::Int8 ? '\x7f' : '\xff';
      return bit_width(array.type) == 8 &&
             std::ranges::count(array.bytes, top) * 100 > std::ssize(array.bytes);
    });
  });
}

}  // namespace archdiff::results
