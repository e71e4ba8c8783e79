#include "findings/weights.h"

#include <algorithm>
#include <unordered_set>

#include <fmt/format.h>

#include "findings/passes.h"
#include "graph/tensor_data.h"
#include "metrics/sizes.h"
#include "report/patterns.h"
#include "report/wording.h"
#include "support/text.h"

namespace archdiff::findings {
namespace {

constexpr std::size_t kMoversNamed = 3;
constexpr std::uint64_t kLongestVector = 1U << 16U;

diff::Movement movement_of(const Record& record) {
  return record->tensor->movement.value_or(diff::Movement{});
}

/// A relative distance is at most 2, so a weight that became NaN or infinite ranks above all.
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
  return report::listed(weights, kMoversNamed, [](const Record& weight) {
    const diff::Movement movement = movement_of(weight);
    return weight_phrase(weight).words(movement.non_finite > 0
                                           ? " (NaN or infinity)"
                                           : fmt::format(" ({:.3g}%)", 100 * movement.relative));
  });
}

/// The weights that both sides have, other than `moved`.
struct Unmoved {
  std::vector<std::string> names;
  bool all_equal = true;  // none was left uncompared, or moved a little
  bool all_initial = true;
};

Unmoved unmoved_weights(const Records& moved, const Context& context) {
  const graph::Model& head = context[Side::Head];
  std::unordered_set<graph::ValueId> seen;
  for (const Record& weight : moved) seen.insert(pair_of(weight, context).values.head);
  Unmoved unmoved;
  for (const diff::TensorPair& pair : context.diff.tensors) {
    const graph::Value& value = head.values[pair.values.head];
    const graph::Tensor& tensor = head.tensors[value.tensor];
    if (pair.basis > diff::TensorPair::Basis::Quantized || !tensor.is_weight ||
        !seen.insert(pair.values.head).second)
      continue;
    unmoved.names.emplace_back(value.name);
    unmoved.all_equal = unmoved.all_equal && pair.compared && pair.same_values;
    unmoved.all_initial = unmoved.all_initial && has_initial_values(tensor);
  }
  return unmoved;
}

/// Training, rounding and quantizing leave a weight like what it was. If most are unrelated to
/// their old values, they were drawn anew, and this suggests why.
std::string_view seed_hint(const Records& weights, const Context& context) {
  const auto is_unrelated = [](const Record& weight) { return movement_of(weight).unrelated; };
  if (2 * std::ranges::count_if(weights, is_unrelated) <= std::ssize(weights)) return {};
  Sides<std::uint64_t> elements;
  for (const Side side : kSides)
    elements[side] = metrics::ModelSizes(context[side])[metrics::Size::Parameters];
  return elements.base == elements.head
             ? ". If nobody retrained the model, its export may be unseeded: set a random seed"
             : ". Random weights are drawn anew, even with a seed, once their number changes";
}

Phrase one_weight(const Record& weight, const Context& context) {
  Phrase summary =
      Phrase(weight.scope->path).words("Weight ").append(weight_phrase(weight)).words(": ");
  const diff::Movement movement = movement_of(weight);
  if (pair_of(weight, context).is_converted && !movement.rounded)
    summary.words("new values, beyond what its conversion explains: ");
  summary.append(weight->tensor->movement ? report::movement_phrase(movement)
                                          : Phrase().words("new values"));
  const auto weights =
      std::ranges::count_if(context[Side::Head].tensors, &graph::Tensor::is_weight);
  return summary.words(weights == 1 ? seed_hint({weight}, context) : "");
}

Phrase rounded_weights(const Records& weights) {
  const double most = movement_of(std::ranges::max(weights, {}, distance_of)).relative;
  return Phrase().words(fmt::format("{} weights differ only by rounding, by at most {:.2g}%",
                                    with_commas(weights.size()), 100 * most));
}

Phrase many_weights(const Records& weights, const Context& context) {
  Unmoved unmoved = unmoved_weights(weights, context);
  const std::size_t others = unmoved.names.size();
  Phrase summary;
  summary.words(others == 0 ? "All " : with_commas(weights.size()) + " of ");
  summary.words(with_commas(weights.size() + others) + " weights have new values");
  if (others > 0 && unmoved.all_initial) {
    summary.words(" (the rest are all zeros or all ones)");
  } else if (others > 0 && weights.size() > kMoversNamed) {
    const bool few_unmoved = unmoved.all_equal && others < weights.size();
    std::vector<std::string> names =
        few_unmoved ? std::move(unmoved.names) : std::vector<std::string>();
    for (const Record& weight : few_unmoved ? Records() : weights)
      names.push_back(weight->tensor->name.head);
    if (const auto patterns = report::patterns_of(std::move(names));
        patterns.size() <= kMoversNamed) {
      summary.words(few_unmoved ? ", but not " : ": ")
          .append(report::listed_names(patterns, kMoversNamed));
    }
  }
  summary.words(weights.size() > kMoversNamed ? ". Moved most: " : ": ")
      .append(movers_phrase(weights));
  return summary.words(unmoved.all_initial ? seed_hint(weights, context) : "");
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

std::vector<Finding> take_weights(Records& records, const Context& context) {
  std::vector<Finding> findings;
  for (const bool rounded : {false, true}) {
    const Records weights = take(records, [&](const Record& record) {
      return record->kind == diff::Kind::WeightsChange && movement_of(record).rounded == rounded;
    });
    if (weights.empty()) continue;
    Finding& finding = findings.emplace_back(finding_for(weights, context));
    finding.summary = weights.size() == 1 ? one_weight(weights.front(), context)
                      : rounded           ? rounded_weights(weights)
                                          : many_weights(weights, context);
    finding.count = static_cast<std::uint32_t>(weights.size());
    finding.picture = picture_of(focus_on(std::ranges::max(weights, {}, distance_of)), context);
  }
  return findings;
}

}  // namespace archdiff::findings
