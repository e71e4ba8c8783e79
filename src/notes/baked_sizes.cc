// `len(x)` or `int(x.shape[0])` makes an exporter write the example's size as a constant, while the
// ports go on calling it `batch`. Head's shapes then agree with base's at that size alone. So where
// they disagree at ours, each number that the change brought is tried as the size of each symbol.
#include <algorithm>
#include <ranges>
#include <set>

#include <fmt/format.h>

#include "graph/tensor_data.h"
#include "infer/sizes.h"
#include "notes/checks.h"
#include "report/wording.h"

namespace archdiff::notes {
namespace {

using graph::DimValues;

constexpr std::size_t kMostCandidates = 12;
constexpr std::size_t kMostSymbols = 8;
constexpr std::int64_t kLargestSize = 1 << 20;
/// Inferred in all trials together.
constexpr std::size_t kMaxNodes = 2'000'000;

/// The numbers in the constants that changed nodes read, and the lengths of those that are tables.
std::set<std::int64_t> new_numbers(const Pair& pair) {
  const Model& head = pair[Side::Head];
  std::set<std::int64_t> numbers;
  const auto add_numbers = [&](report::Ancestors /*path*/, const diff::Change& record) {
    if (!record.head || record.kind == diff::Kind::WeightsChange) return true;
    for (const ValueId input : head.nodes[record.head->id].inputs) {
      const graph::Tensor* tensor = head.constant(input);
      if (tensor == nullptr) continue;
      numbers.insert(tensor->dims.begin(), tensor->dims.end());
      if (const auto values = read_integers(*tensor, infer::kMaxRank))
        numbers.insert(values->begin(), values->end());
    }
    return true;
  };
  report::for_each_record(pair.diff.changes, add_numbers);
  std::erase_if(numbers, [](std::int64_t number) { return number < 1 || number > kLargestSize; });
  return numbers;
}

class Search {
 public:
  explicit Search(const Pair& pair)
      : pair_(pair),
        trials_left_(kMaxNodes /
                     (2 * (pair[Side::Base].nodes.size() + pair[Side::Head].nodes.size()) + 1)) {}

  /// One symbol or two. Empty if nothing is baked in, or we cannot tell.
  DimValues find(const std::set<std::int64_t>& numbers) {
    if (fits({}) != false) return {};
    std::vector<DimValues> singles;
    for (const std::string& symbol : symbols_ | std::views::take(kMostSymbols)) {
      for (const std::int64_t number : numbers | std::views::take(kMostCandidates))
        singles.push_back({{symbol, number}});
    }
    for (const DimValues& single : singles) {
      if (fits_alone(single)) return single;
    }
    for (const auto& [one, other] : std::views::cartesian_product(singles, singles)) {
      if (one.begin()->first >= other.begin()->first) continue;
      DimValues both{*one.begin(), *other.begin()};
      if (fits_alone(both)) return both;
    }
    return {};
  }

 private:
  /// Whether these sizes fit and nearby ones do not. A limit on a length, or a need for a multiple,
  /// is no baked size.
  bool fits_alone(const DimValues& sizes) {
    if (fits(sizes) != true) return false;
    for (const auto& [symbol, size] : sizes) {
      for (const std::int64_t near : {size - 1, size + 1, 2 * size}) {
        DimValues other = sizes;
        other[symbol] = near;
        if (near > 1 && fits(other) == true) return false;
      }
    }
    return true;
  }

  /// Whether head's outputs have base's shapes. Nothing if base does not take these sizes either.
  std::optional<bool> fits(const DimValues& sizes) {
    if (trials_left_ == 0) return std::nullopt;
    --trials_left_;
    for (const infer::SizePlan& plan : infer::kUnlikePlans) {
      const Sides<infer::Shapes> shapes =
          infer::choose_sizes(pair_.models, &pair_.matching, {.sizes = sizes}, plan).shapes;
      if (sizes.empty())
        symbols_ = shapes.head.assumed | std::views::keys | std::ranges::to<std::vector>();
      if (!shapes.base.faults.empty()) return std::nullopt;
      if (!shapes.head.faults.empty() || !have_same_outputs(shapes)) return false;
    }
    return true;
  }

  bool have_same_outputs(const Sides<infer::Shapes>& shapes) const {
    return std::ranges::all_of(pair_.matching.model_ports().outputs, [&](match::PortPair port) {
      if (!match::on_both_sides(port)) return true;
      const auto& base = shapes.base.runs.back().outputs[port.base]->dims;
      const auto& head = shapes.head.runs.back().outputs[port.head]->dims;
      return !base || !head || base == head;
    });
  }

  const Pair& pair_;
  std::size_t trials_left_;
  std::vector<std::string> symbols_;
};

}  // namespace

void note_baked_sizes(Notes& notes, const Pair& pair, const Evidence& evidence) {
  if (evidence.verdict && evidence.verdict <= results::Verdict::Close) return;
  const std::set<std::int64_t> numbers = new_numbers(pair);
  const DimValues baked = numbers.empty() ? DimValues() : Search(pair).find(numbers);
  if (baked.empty()) return;

  std::vector<std::string> sizes;
  for (const auto& [symbol, size] : baked) sizes.push_back(fmt::format("{}={}", symbol, size));
  Phrase note = Phrase().words("The graph has ").append(report::listed_names(sizes, kNamesShown));
  note.words(
      " baked in, though its ports still say dynamic: no other size works as before. Take sizes "
      "from ");
  note.code("x.shape").words(", without ").code("len()").words(" or ").code("int()");
  notes.push_back({Gate::BakedSize, note});
}

}  // namespace archdiff::notes
