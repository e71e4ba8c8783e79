#include "findings/weights.h"

#include <algorithm>
#include <unordered_set>

#include <fmt/format.h>

#include "findings/passes.h"
#include "findings/patterns.h"
#include "graph/tensor_data.h"
#include "report/wording.h"

namespace archdiff::findings {
namespace {

using report::with_commas;

constexpr std::size_t kMoversNamed = 3;
constexpr std::uint64_t kLongestVector = 1U << 16U;
constexpr std::string_view kUnseeded =
    ". If nobody retrained the model, its export may be unseeded: set a random seed";

diff::Movement movement_of(const Record& record) {
  return record->tensor->movement.value_or(diff::Movement{});
}

/// A weight that broke stands out more than any that moved.
double distance_of(const Record& record) {
  const diff::Movement movement = movement_of(record);
  return movement.non_finite > 0 ? 3 : movement.relative > 0 ? movement.relative : 0;
}

/// A name such as "onnx::Conv_194" says nothing, so its module stands beside it.
Phrase weight_phrase(const Record& record) {
  const std::string& name = report::tensor_name(*record->tensor);
  Phrase phrase = Phrase().code(name);
  const diff::NodeRef* reader = report::node_of(*record.change);
  if (reader != nullptr && !reader->module.empty() && !name.contains('.')) {
    phrase.words(" in ").code(reader->module);
  }
  return phrase;
}

Phrase movers_phrase(Records weights) {
  std::ranges::stable_sort(weights, std::greater(), distance_of);
  weights.resize(std::min(weights.size(), kMoversNamed));
  std::vector<Phrase> items;
  for (const Record& weight : weights) {
    const diff::Movement movement = movement_of(weight);
    items.push_back(weight_phrase(weight).words(
        movement.non_finite > 0 ? " (NaN or infinity)"
                                : fmt::format(" ({:.3g}%)", 100 * movement.relative)));
  }
  return report::listed(items, kMoversNamed);
}

struct Unmoved {
  std::vector<std::string> names;
  bool all_initial = true;
};

/// The weights of new nodes had no values to keep, and do not count.
Unmoved unmoved_weights(const Records& moved, const Context& context) {
  const graph::Model& head = context[Side::Head];
  const auto is_new = [&](const graph::Use& use) {
    return context.matching.nodes.head[use.node] == graph::kNone;
  };
  std::unordered_set<std::string_view> names;
  for (const Record& weight : moved) names.insert(weight->tensor->name.head);
  Unmoved unmoved;
  for (graph::ValueId id = 0; id < head.values.size(); ++id) {
    const graph::Value& value = head.values[id];
    if (value.tensor == graph::kNone) continue;
    const graph::Tensor& tensor = head.tensors[value.tensor];
    if (!tensor.is_weight || names.contains(value.name)) continue;
    if (!head.uses_of(id).empty() && std::ranges::all_of(head.uses_of(id), is_new)) continue;
    unmoved.names.push_back(value.name);
    unmoved.all_initial = unmoved.all_initial && has_initial_values(tensor);
  }
  return unmoved;
}

Finding one_weight(const Record& weight, const Context& context) {
  Finding finding{.summary =
                      Phrase(weight.scope->path).words("Weight ").append(weight_phrase(weight))};
  const diff::Movement movement = movement_of(weight);
  finding.summary.words(": ").append(weight->tensor->movement ? report::movement_phrase(movement)
                                                              : Phrase().words("new values"));
  const auto weights =
      std::ranges::count_if(context[Side::Head].tensors, &graph::Tensor::is_weight);
  if (weights == 1 && movement.differing == movement.elements) finding.summary.words(kUnseeded);
  return finding;
}

Finding many_weights(const Records& weights, const Context& context) {
  Unmoved unmoved = unmoved_weights(weights, context);
  const std::size_t others = unmoved.names.size();
  Finding finding{.count = static_cast<std::uint32_t>(weights.size())};
  Phrase& summary = finding.summary;
  summary.words(others == 0 ? "All " : with_commas(weights.size()) + " of ");
  summary.words(with_commas(weights.size() + others) + " weights have new values");
  if (others > 0 && unmoved.all_initial) {
    summary.words(" (the rest are all zeros or all ones)");
  } else if (others > 0 && weights.size() > kMoversNamed) {
    const bool few_unmoved = others < weights.size();
    std::vector<std::string> names =
        few_unmoved ? std::move(unmoved.names) : std::vector<std::string>();
    for (const Record& weight : few_unmoved ? Records() : weights)
      names.push_back(weight->tensor->name.head);
    if (const auto patterns = patterns_of(std::move(names)); patterns.size() <= kMoversNamed) {
      summary.words(few_unmoved ? ", but not " : ": ")
          .append(report::listed_names(patterns, kMoversNamed));
    }
  }
  summary.words(weights.size() > kMoversNamed ? ". Moved most: " : ": ")
      .append(movers_phrase(weights));
  if (unmoved.all_initial) summary.words(kUnseeded);
  return finding;
}

}  // namespace

bool has_initial_values(const graph::Tensor& tensor) {
  if (std::ranges::count_if(tensor.dims, [](std::int64_t size) { return size > 1; }) > 1)
    return false;
  const auto values = graph::read_numbers(tensor, kLongestVector);
  const auto all = [&](double wanted) {
    return std::ranges::all_of(*values, [&](double value) { return value == wanted; });
  };
  return values && (all(0) || all(1));
}

std::vector<Finding> take_retraining(Records& records, const Context& context) {
  const Records weights = take(records, [](const Record& record) {
    return record->kind == diff::Kind::WeightsChange && record->tensor;
  });
  if (weights.empty()) return {};
  Finding finding =
      weights.size() == 1 ? one_weight(weights.front(), context) : many_weights(weights, context);
  finding.severity = worst_of(weights);
  finding.picture = picture_of(focus_on(std::ranges::max(weights, {}, distance_of)), context);
  return {std::move(finding)};
}

}  // namespace archdiff::findings
