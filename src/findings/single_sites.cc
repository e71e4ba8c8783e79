#include <algorithm>
#include <cstdlib>

#include <fmt/format.h>

#include "findings/passes.h"
#include "report/wording.h"

namespace archdiff::findings {
namespace {

using diff::Kind;
using graph::kNone;
using report::counted;
using report::details_phrase;

constexpr std::size_t kDetailsShown = 3;

Phrase old_to_new(const diff::Detail& detail) {
  return report::value_phrase(detail.base.value_or("none"))
      .words(" → ")
      .append(report::value_phrase(detail.head.value_or("none")));
}

/// " (`float32` → `float16`)", for the numbers that a Cast's attribute holds.
Phrase cast_types(const diff::Detail& to) {
  const auto type = [](const std::optional<std::string>& number) {
    return static_cast<graph::DataType>(std::strtol(number.value_or("").c_str(), nullptr, 10));
  };
  if (type(to.base) == graph::DataType::Undefined || type(to.head) == graph::DataType::Undefined)
    return {};
  return Phrase()
      .words(" (")
      .code(name_of(type(to.base)))
      .words(" → ")
      .code(name_of(type(to.head)))
      .words(")");
}

void word_node(Site& site, const Record& record) {
  const Phrase op = Phrase().code(report::op_name(*site.node));
  std::vector<std::string> fields;
  for (const diff::Detail& detail : record->details) fields.push_back(detail.field);
  site.briefer = Phrase(op).words(": new ").append(report::listed_names(fields, kDetailsShown));
  site.summary = Phrase(op).words(": ");
  if (fields.size() > kDetailsShown + 1) {
    site.summary.words(counted(fields.size(), "attribute") + " changed, such as ");
    site.summary.append(details_phrase(std::span(record->details).first(1), 1));
  } else {
    site.summary.append(details_phrase(record->details, kDetailsShown + 1));
  }
  if (const diff::Detail* to = record.detail("to"); to && site.node->op == "Cast") {
    site.summary.append(cast_types(*to));
  }
  add_inner_index(site);
}

void word_function(Site& site, const Record& record) {
  const diff::FunctionRef& function = *record->function;
  const std::string calls = fmt::format(" ({})", counted(function.calls, "call"));
  const diff::Detail* renamed = record.detail("name");
  site.summary.words("Function ");
  if (renamed != nullptr && record->kind == Kind::FunctionChange) {
    site.summary.code(renamed->base.value_or("")).words(" renamed to ");
    site.summary.code(renamed->head.value_or("")).words(calls);
    return;
  }
  site.summary.code(report::function_name(function)).words(calls);
  if (record->kind == Kind::AddedFunction || record->kind == Kind::RemovedFunction) {
    const std::string_view verb = record->kind == Kind::AddedFunction ? " added" : " removed";
    site.summary.words(verb);
    site.briefer.words("Function").words(verb);
  } else {
    site.summary.words(": ").append(details_phrase(record->details, kDetailsShown));
  }
}

void word_sharing(Site& site, const diff::TensorRef& tensor, const diff::Detail& sharing) {
  if (sharing.head && !sharing.base) {
    site.summary.words("Weight ").code(tensor.name.base).words(" is gone: its readers now share ");
    site.summary.code(tensor.name.head);
  } else if (sharing.base && !sharing.head) {
    site.summary.words("Weight ").code(tensor.name.head).words(" is no longer shared with ");
    site.summary.code(tensor.name.base);
  }
}

void word_tensor(Site& site, const Record& record) {
  const diff::TensorRef& tensor = *record->tensor;
  const std::string& name = report::tensor_name(tensor);
  const std::string_view noun = tensor.is_weight ? "Weight " : "Constant ";
  const diff::Detail* sharing = record.detail("shared with");
  const diff::Detail* type = record.detail("type");
  const diff::Detail* value = record.detail("value");
  if (sharing != nullptr && record->details.size() == 1 && tensor.name.base != tensor.name.head) {
    word_sharing(site, tensor, *sharing);
    if (!site.summary.empty()) return;
  }
  if (type != nullptr && (!type->base || !type->head)) {
    const std::string_view verb = type->head ? " added" : " removed";
    site.briefer.words("Unread tensor").words(verb);
    site.summary.words("Unread tensor ").code(name).words(verb);
    site.fuller = {
        Phrase(site.summary).words(": ").code(type->head.value_or(type->base.value_or("")))};
    return;
  }
  const auto retyping = retyping_of(record);
  Phrase subject = Phrase().words(noun);
  site.node != nullptr ? subject.words("of ").code(report::op_name(*site.node))
                       : subject.code(name);
  const Phrase named = Phrase().words(noun).code(name).words(": ");
  if (value != nullptr && sharing == nullptr) {
    site.briefer = Phrase(subject).words(": new value");
    site.summary = subject.words(": ").append(old_to_new(*value));
    if (type != nullptr && !(retyping && retyping->of_dims_only()))
      site.summary.words(", ").append(old_to_new(*type));
  } else if (type != nullptr && sharing == nullptr) {
    const bool resized = retyping && retyping->of_dims_only();
    site.briefer.words(noun).words("has a new type or shape");
    site.summary.words(noun).words(resized ? "resized, " : "changed, ");
    site.summary.append(resized ? retyping->dims_phrase() : old_to_new(*type));
    site.fuller = {Phrase(named).append(old_to_new(*type)),
                   subject.words(": ").append(old_to_new(*type))};
  } else {
    site.summary = Phrase(named).append(details_phrase(record->details, kDetailsShown));
  }
}

/// Exporters share equal constants, so one record may stand for a change in every layer.
void add_other_readers(std::vector<Site>& sites, const Record& record, const Context& context) {
  if (record->tensor->is_weight || record->tensor->readers < 2 || !record->head) return;
  const graph::Model& base = context[Side::Base];
  const graph::Model& head = context[Side::Head];
  const auto is_named = [&](Side side, graph::ValueId value) {
    return value != kNone && context[side].values[value].name == record->tensor->name[side];
  };
  const auto& inputs = head.nodes[record->head->id].inputs;
  const auto constant =
      std::ranges::find_if(inputs, [&](auto id) { return is_named(Side::Head, id); });
  // Walking far more readers than the record covers, for each of many records, would be quadratic.
  if (constant == inputs.end() || head.uses_of(*constant).size() > 64UL * record->tensor->readers)
    return;
  Site other = sites.back();
  other.focus = {};
  for (const auto [reader, slot] : head.uses_of(*constant)) {
    const graph::NodeId partner = context.matching.nodes.head[reader];
    if (reader == record->head->id || partner == kNone) continue;
    const auto& before = base.nodes[partner].inputs;
    if (slot >= before.size() || !is_named(Side::Base, before[slot])) continue;
    other.modules = {graph::module_path(head, reader)};
    if (other.modules.front().empty()) other.modules.clear();
    sites.push_back(other);
  }
}

}  // namespace

std::vector<Site> single_sites(const Records& records, const Context& context) {
  std::vector<Site> sites;
  for (const Record& record : records) {
    Site& site = sites.emplace_back(site_of(record, context));
    if (record->tensor) {
      word_tensor(site, record);
      add_other_readers(sites, record, context);
    } else if (record->function) {
      word_function(site, record);
    } else if (site.node != nullptr &&
               (record->kind == Kind::ChangedAttrs || record->kind == Kind::ChangedOutputs)) {
      word_node(site, record);
    } else {
      site.summary = report::record_phrase(*record.change);
    }
  }
  return sites;
}

std::vector<Finding> take_versions(Records& records) {
  const Records taken = take(records, [](const Record& record) {
    return record->kind == Kind::OpsetChange && record.scope->path.empty();
  });
  if (taken.empty()) return {};
  std::vector<Phrase> versions;
  std::vector<std::string> moved_ops;
  for (const Record& record : taken) {
    for (const diff::Detail& detail : record->details) {
      Phrase version = Phrase().words(detail.field == "ir_version" ? "IR version " : "Opset ");
      if (detail.field != "ir_version" && detail.field != "ai.onnx")
        version.code(detail.field).words(" ");
      versions.insert(detail.field == "ai.onnx" ? versions.begin() : versions.end(),
                      version.append(old_to_new(detail)));
    }
    moved_ops.insert(moved_ops.end(), record->moved_ops.begin(), record->moved_ops.end());
  }
  Phrase summary = report::listed(versions, kDetailsShown);
  if (!moved_ops.empty())
    summary.words("; the new opset redefines ").append(report::listed_names(moved_ops, 6));
  return {{.summary = std::move(summary), .severity = worst_of(taken)}};
}

}  // namespace archdiff::findings
