#include <algorithm>
#include <functional>
#include <map>

#include "findings/passes.h"
#include "findings/ports.h"
#include "findings/retyping.h"
#include "precision/converted_distance.h"
#include "report/patterns.h"
#include "report/wording.h"
#include "support/text.h"

namespace archdiff::findings {
namespace {

using diff::Kind;
using graph::DataType;
using report::counted;
using Types = Sides<DataType>;

/// The element type that a Cast or a ConstantOfShape makes. Undefined for any other node.
DataType type_made_by(const Record& record, Side side, const Context& context) {
  const diff::NodeRef* ref = record.node(side);
  if (!ref) return {};
  const graph::OpTraits& op = context[side].traits_of(ref->id);
  const graph::Node& node = context[side].nodes[ref->id];
  if (op.has(graph::Trait::Converts)) return static_cast<DataType>(node.int_attribute("to", 0));
  const graph::Attribute* value = node.attribute("value");
  if (!op.has(graph::Trait::Fills) || value == nullptr || value->tensors().empty()) return {};
  return context[side].tensors[value->tensors().front()].type;
}

/// A constant whose value moved by more than rounding has changed in more than precision. The new
/// values of a weight have a record of their own.
bool is_only_retyped(const Record& record, const Context& context) {
  const auto is_about_type = [](const diff::Detail& detail) {
    return detail.field == Field::Type || detail.field == Field::Value;
  };
  return std::ranges::all_of(record->details, is_about_type) &&
         (!record->tensor || record->tensor->is_weight || pair_of(record, context).same_values);
}

bool fills_alike(const Record& record, const Context& context) {
  const auto value = [&](Side side) -> auto& {
    return context[side]
        .tensors[context[side].nodes[record.node(side)->id].attribute("value")->tensors().front()];
  };
  return precision::converted_distance(value(Side::Base), value(Side::Head))
      .value_or(graph::Distance())
      .rounded;
}

std::optional<Types> conversion_of(const Record& record, const Context& context) {
  const auto retyping = retyping_of(record);
  if (!retyping || !retyping->of_element_only() || !is_only_retyped(record, context))
    return std::nullopt;
  if (!is_floating(retyping->element.base) || !is_floating(retyping->element.head))
    return std::nullopt;
  return retyping->element;
}

bool comes_with(const Record& record, const Types& types, const Context& context) {
  if (conversion_of(record, context) == types) return true;
  const Types made{type_made_by(record, Side::Base, context),
                   type_made_by(record, Side::Head, context)};
  const Side side = record->head ? Side::Head : Side::Base;
  const auto converts = [&] {
    return context[side].traits_of(record.node(side)->id).has(graph::Trait::Converts);
  };
  if (record->kind == Kind::ChangedAttrs) {
    return made == types && record->details.size() == 1 &&
           (converts() || fills_alike(record, context));
  }
  if (record->kind != Kind::AddedNode && record->kind != Kind::RemovedNode) return false;
  return converts() && (made[side] == types.base || made[side] == types.head);
}

/// The weights of head that still have the old type.
std::vector<std::string> weights_left(const graph::Model& head, const Types& types) {
  std::vector<std::string> names;
  for (const graph::Value& value : head.values) {
    if (value.tensor == graph::kNone || !head.tensors[value.tensor].is_weight) continue;
    if (head.tensors[value.tensor].type == types.base) names.emplace_back(value.name);
  }
  return names;
}

Finding precision_finding(Records records, const Types& types, const Context& context) {
  Finding finding = finding_for(records, context);
  const Records ports = take(records, std::mem_fn(&Record::is_model_port));
  const Records tensors =
      take(records, [](const Record& record) { return record->tensor.has_value(); });
  const auto weights = static_cast<std::size_t>(std::ranges::count_if(
      tensors, [](const Record& record) { return record->tensor->is_weight; }));
  std::vector<Phrase> parts;
  if (weights > 0) parts.push_back(Phrase().words(counted(weights, "weight")));
  if (weights < tensors.size())
    parts.push_back(Phrase().words(counted(tensors.size() - weights, "constant")));
  if (!ports.empty()) parts.push_back(ports_phrase(ports));

  Phrase& summary = finding.summary;
  summary.words("Precision ")
      .code(name_of(types.base))
      .words(" → ")
      .code(name_of(types.head))
      .words(" for ");
  summary.append(report::listed(parts, parts.size()));
  if (auto left = weights_left(context[Side::Head], types);
      !left.empty() && left.size() < weights) {
    summary.words(", but not for ").code(report::fold_names(std::move(left)));
  }
  for (const auto& [kind, verb] :
       {std::pair(Kind::AddedNode, " added"), {Kind::RemovedNode, " removed"}}) {
    const auto casts =
        std::ranges::count(records, kind, [](const Record& record) { return record->kind; });
    if (casts > 0) summary.words("; " + with_commas(casts) + " ").code("Cast").words(verb);
  }
  if (!ports.empty()) summary.words("; callers must use the new type");
  finding.count = static_cast<std::uint32_t>(tensors.size());
  finding.picture = picture_of(focus_on(tensors.front()), context);
  return finding;
}

}  // namespace

std::vector<Finding> take_precision(Records& records, const Context& context) {
  std::map<std::pair<DataType, DataType>, std::size_t> tensors;
  for (const Record& record : records) {
    if (!record->tensor) continue;
    if (const auto types = conversion_of(record, context)) ++tensors[{types->base, types->head}];
  }
  std::vector<Finding> findings;
  for (const auto& [pair, count] : tensors) {
    const Types types{pair.first, pair.second};
    // One tensor is better named than counted.
    const bool has_more = std::ranges::any_of(records, [&](const Record& record) {
      return !record->tensor && comes_with(record, types, context);
    });
    if (count == 1 && !has_more) continue;
    findings.push_back(precision_finding(
        take(records, [&](const Record& record) { return comes_with(record, types, context); }),
        types, context));
  }
  return findings;
}

}  // namespace archdiff::findings
