#include "findings/quantization_parameters.h"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "findings/passes.h"
#include "graph/tensor_data.h"
#include "precision/scheme.h"
#include "report/wording.h"

namespace archdiff::findings {
namespace {

/// Fewer records than this are better shown with their values.
constexpr std::size_t kFewest = 3;
/// A zero point this far into its range, or further, was not near the end.
constexpr double kWellInside = 0.1;

bool is_parameter(const Record& record, const Context& context) {
  if (!record->tensor || record->tensor->pairs.empty()) return false;
  return std::ranges::all_of(kSides, [&](Side side) {
    const graph::ValueId value = pair_of(record, context).values[side];
    return context[side].constant(value) != nullptr &&
           precision::is_quantization_parameter(context[side], value);
  });
}

Sides<std::optional<precision::ZeroPoint>> zero_points_of(const Record& record,
                                                          const Context& context) {
  const auto [base, head] = pair_of(record, context).values;
  return {precision::zero_point_of(context[Side::Base], base),
          precision::zero_point_of(context[Side::Head], head)};
}

/// As in "per tensor → per channel".
std::set<std::string> scheme_changes(const Records& parameters, const Context& context) {
  std::set<std::string> changes;
  const auto add = [&](std::string_view before, std::string_view after) {
    if (before != after) changes.insert(fmt::format("{} → {}", before, after));
  };
  // One zero point may lie in the middle by chance, so symmetry is said only of all of a type.
  std::map<graph::DataType, Sides<std::size_t>> asymmetric;
  std::map<graph::DataType, std::size_t> all;
  for (const Record& record : parameters) {
    const auto [base, head] = pair_of(record, context).values;
    const Sides type{context[Side::Base].constant(base)->type,
                     context[Side::Head].constant(head)->type};
    add(precision::granularity_of(context[Side::Base], base),
        precision::granularity_of(context[Side::Head], head));
    add(name_of(type.base), name_of(type.head));
    if (const auto zero = zero_points_of(record, context); zero.base && zero.head) {
      all[type.head] += std::max(context[Side::Base].constant(base)->elements,
                                 context[Side::Head].constant(head)->elements);
      for (const Side side : kSides)
        asymmetric[type.head][side] += zero[side]->is_symmetric ? 0 : 1;
    }
  }
  for (const auto& [type, count] : asymmetric) {
    const auto word = [](auto number) { return number == 0 ? "symmetric" : "asymmetric"; };
    if (all[type] > 1) add(word(count.base), word(count.head));
  }
  return changes;
}

/// How far a scale moved, as a share of the larger side. 0 if its shape changed.
double scale_movement(const Record& record, const Context& context) {
  if (record->tensor->movement) return record->tensor->movement->relative;
  const auto [base, head] = pair_of(record, context).values;
  const graph::Tensor& before = *context[Side::Base].constant(base);
  const graph::Tensor& after = *context[Side::Head].constant(head);
  const bool compares = !before.is_weight && before.has_data() && after.has_data() &&
                        shape_key(before) == shape_key(after);
  return compares ? distance(before, after).relative : 0;
}

Phrase parameters_summary(const Records& parameters, const Context& context) {
  std::set<graph::ValueId> scales;
  std::set<graph::ValueId> zero_points;
  double most = 0;
  for (const Record& record : parameters) {
    const graph::ValueId value = pair_of(record, context).values.head;
    const bool is_scale = !precision::is_zero_point(context[Side::Head], value);
    (is_scale ? scales : zero_points).insert(value);
    if (is_scale) most = std::max(most, scale_movement(record, context));
  }
  std::vector<std::string> parts;
  if (!scales.empty())
    parts.push_back(report::counted(scales.size(), "scale") +
                    (most > 0 ? fmt::format(" (by up to {:.3g}%)", 100 * most) : ""));
  if (!zero_points.empty()) parts.push_back(report::counted(zero_points.size(), "zero point"));

  Phrase summary = Phrase().words("Quantization");
  for (const std::string& change : scheme_changes(parameters, context))
    summary.words(" " + change + ",");
  if (std::string& text = summary.spans.back().text; text.ends_with(',')) text.pop_back();
  return summary.words(fmt::format(": {} changed", fmt::join(parts, " and ")));
}

}  // namespace

std::string_view parameter_noun(const Record& record, const Context& context) {
  if (!is_parameter(record, context)) return {};
  return precision::is_zero_point(context[Side::Head], pair_of(record, context).values.head)
             ? "Zero point "
             : "Scale ";
}

std::string_view rail_words(const Record& record, const Context& context) {
  if (!is_parameter(record, context)) return {};
  const auto [before, after] = zero_points_of(record, context);
  if (!before || !after || after->lowest != after->highest) return {};
  if (after->highest == 1 && before->highest <= 1 - kWellInside)
    return ", the top of its range: no positive value can be held";
  // After a Relu, that is where asymmetric quantization rightly puts it.
  if (after->lowest == 0 && before->lowest >= kWellInside && !before->is_symmetric)
    return ", the bottom of its range: no negative value can be held";
  return {};
}

std::vector<Finding> take_quantization_parameters(Records& records, const Context& context) {
  const auto is_usual = [&](const Record& record) {
    return is_parameter(record, context) && rail_words(record, context).empty();
  };
  Records parameters;
  std::ranges::copy_if(records, std::back_inserter(parameters), is_usual);
  if (parameters.size() < kFewest && scheme_changes(parameters, context).empty()) return {};

  // Several scales come with the axis that they lie along.
  const auto is_axis = [&](const Record& record) {
    const auto has_one_scale = [&](Side side) {
      const graph::Tensor* scale =
          context[side].constant(context[side].nodes[record.node(side)->id].input(1));
      return scale != nullptr && scale->elements <= 1;
    };
    const auto has = [&](graph::Trait trait) {
      return context[Side::Head].traits_of(record->head->id).has(trait);
    };
    return record->kind == diff::Kind::ChangedAttrs && record->head &&
           record->details.size() == 1 && record->details.front().name == "axis" &&
           (has(graph::Trait::Quantizes) || has(graph::Trait::Dequantizes)) &&
           has_one_scale(Side::Base) != has_one_scale(Side::Head);
  };
  Finding finding = finding_for(
      take(records, [&](const Record& record) { return is_usual(record) || is_axis(record); }),
      context);
  finding.summary = parameters_summary(parameters, context);
  finding.count = static_cast<std::uint32_t>(parameters.size());
  finding.picture = picture_of(focus_on(parameters.front()), context);
  return {std::move(finding)};
}

}  // namespace archdiff::findings
