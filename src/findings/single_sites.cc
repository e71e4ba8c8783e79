#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "diff/describe.h"
#include "findings/operands.h"
#include "findings/passes.h"
#include "findings/quantization_parameters.h"
#include "findings/retyping.h"
#include "report/wording.h"

namespace archdiff::findings {
namespace {

using diff::Kind;
using graph::kNone;
using report::counted;
using report::details_phrase;
using report::old_to_new;

constexpr std::size_t kDetailsShown = 3;

/// " (`float32` → `float16`)", for the numbers that a Cast's attribute holds.
Phrase cast_types(const Record& record, const Context& context) {
  Sides<graph::DataType> to;
  for (const Side side : kSides) {
    to[side] = static_cast<graph::DataType>(
        context[side].nodes[record.node(side)->id].int_attribute("to", 0));
    if (to[side] == graph::DataType::Undefined) return {};
  }
  if (to.base == to.head) return {};
  return Phrase().words(" (").code(name_of(to.base)).words(" → ").code(name_of(to.head)).words(")");
}

void word_node(Site& site, const Record& record, const Context& context) {
  const Phrase op = Phrase().code(report::op_name(*site.node));
  std::vector<std::string> fields;
  for (const diff::Detail& detail : record->details)
    fields.push_back(report::text_of(detail).field);
  site.briefer = Phrase(op).words(": new ").append(report::listed_names(fields, kDetailsShown));
  site.summary = Phrase(op).words(": ");
  if (fields.size() > kDetailsShown + 1) {
    site.summary.words(counted(fields.size(), "attribute") + " changed, such as ");
    site.summary.append(details_phrase(std::span(record->details).first(1), 1));
  } else {
    site.summary.append(details_phrase(record->details, kDetailsShown + 1));
  }
  if (graph::find_traits({site.node->domain, site.node->op}).has(graph::Trait::Converts))
    site.summary.append(cast_types(record, context));
  add_inner_index(site);
  if (record->head) offer_ending(site, result_phrase(record->head->id, context));
}

void word_function(Site& site, const Record& record) {
  const diff::FunctionRef& function = *record->function;
  const std::string calls = fmt::format(" ({})", counted(function.calls, "call"));
  const diff::Detail* renamed = record.detail(Field::Name);
  site.summary.words("Function ");
  if (renamed != nullptr && record->kind == Kind::FunctionChange) {
    site.summary.code(*renamed->get<std::string>(Side::Base)).words(" renamed to ");
    site.summary.code(*renamed->get<std::string>(Side::Head)).words(calls);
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

/// Leaves the summary empty if the weight is shared on both sides.
void word_sharing(Site& site, const diff::TensorRef& tensor, const diff::Detail& sharing) {
  const auto& [before, after] = tensor.name;
  if (!sharing.only_side()) return;
  const bool now_shared = sharing.only_side() == Side::Head;
  site.summary.words("Weight ").code(now_shared ? before : after);
  if (before == after) {
    site.summary.words(now_shared ? " is now shared, where it was a copy"
                                  : " is now a copy, where it was shared");
  } else {
    site.summary
        .words(now_shared ? " is gone: its readers now share " : " is no longer shared with ")
        .code(now_shared ? after : before);
  }
}

bool is_unread_parameter(const Record& record, const graph::Model& model, Side side) {
  const diff::FunctionRef* ref = record.scope->function;
  if (ref == nullptr || !record->port->is_input) return false;
  const auto function = std::ranges::find(
      model.functions, graph::Op{ref->domain, ref->name, ref->overload}, &graph::Function::id);
  if (function == model.functions.end()) return false;
  const graph::Graph& body = model.graphs[function->body];
  const graph::ValueId value = body.inputs[record->port->position[side]].value;
  return model.uses_of(value).empty() &&
         !std::ranges::contains(body.outputs, value, &graph::Port::value);
}

/// A port of a subgraph or a function, which only `side` has.
void word_inner_port(Site& site, const Record& record, Side side, const Context& context) {
  const graph::Type& type = *record.detail(Field::Type)->get<graph::Type>(side);
  site.summary.words(record->port->is_input ? "input " : "output ").code(record->port->name);
  if (type != graph::Type()) site.summary.words(" ").code(to_string(type));
  site.summary.words(side == Side::Head ? " added" : " removed");
  if (is_unread_parameter(record, context[side], side)) site.summary.words(", which nothing reads");
}

/// The nodes of head that read the tensor of a record, and that the record does not name.
std::vector<graph::NodeId> other_readers(const Record& record, const Context& context) {
  std::vector<graph::NodeId> nodes;
  if (record.detail(Field::SharedWith) != nullptr || !record->head) return nodes;
  for (const std::uint32_t pair : record->tensor->pairs) {
    for (const Sides<graph::NodeId> readers : context.diff.tensors[pair].readers) {
      if (readers.head != kNone && readers.head != record->head->id) nodes.push_back(readers.head);
    }
  }
  return nodes;
}

/// Sorted, and each once.
std::vector<std::string> reading_ops(const Site& site, const Record& record,
                                     const Context& context) {
  if (!site.node) return {};
  std::set<std::string> ops{report::op_name(*site.node)};
  // Whoever quantizes by a scale and whoever undoes it always share it.
  if (!parameter_noun(record, context).empty()) return {*ops.begin()};
  for (const graph::NodeId reader : other_readers(record, context))
    ops.insert(report::op_name(diff::describe_node(context[Side::Head], reader)));
  return {ops.begin(), ops.end()};
}

void word_tensor(Site& site, const Record& record, const Context& context) {
  const diff::TensorRef& tensor = *record->tensor;
  const std::string& name = report::tensor_name(tensor);
  std::string_view noun = parameter_noun(record, context);
  if (noun.empty()) noun = tensor.is_weight ? "Weight " : "Constant ";
  const diff::Detail* sharing = record.detail(Field::SharedWith);
  const diff::Detail* type = record.detail(Field::Type);
  const diff::Detail* value = record.detail(Field::Value);
  if (sharing != nullptr && record->details.size() == 1) {
    word_sharing(site, tensor, *sharing);
    if (!site.summary.empty()) return;
  }
  if (type != nullptr && type->only_side()) {
    const std::string_view verb = type->only_side() == Side::Head ? " added" : " removed";
    site.briefer.words("Unread tensor").words(verb);
    site.summary.words("Unread tensor ").code(name).words(verb);
    site.fuller = {Phrase(site.summary).words(": ").code(tensor.type)};
    return;
  }
  const auto retyping = retyping_of(record);
  Phrase subject = Phrase().words(noun);
  const std::vector<std::string> ops = reading_ops(site, record, context);
  subject.append(ops.empty()
                     ? Phrase().code(name)
                     : Phrase().words("of ").append(report::listed_names(ops, kDetailsShown)));
  const std::optional<graph::Use> use =
      noun == "Constant " && ops.size() < 2 ? operand_of(record, context) : std::nullopt;
  if (use) {
    subject = Phrase().words(use->node == record->head->id ? "" : "Part of ");
    subject.append(operand_phrase(context[Side::Head], *use));
  }
  const Phrase named = Phrase().words(noun).code(name).words(": ");
  if (value != nullptr && sharing == nullptr) {
    site.briefer = Phrase(subject).words(": new value");
    site.summary = subject.words(": ").append(old_to_new(*value));
    if (type != nullptr && !(retyping && retyping->of_dims_only()))
      site.summary.words(", ").append(old_to_new(*type));
    if (const std::string_view rail = rail_words(record, context); !rail.empty()) {
      site.summary.words(rail);
      site.briefer.words(rail);
    }
    if (use) offer_ending(site, result_phrase(use->node, context));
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
  Site other = sites.back();
  other.focus = {};
  other.records.clear();
  for (const graph::NodeId reader : other_readers(record, context)) {
    other.node = diff::describe_node(context[Side::Head], reader);
    other.modules = {other.node->module};
    std::erase(other.modules, "");
    sites.push_back(other);
  }
}

}  // namespace

std::vector<Site> single_sites(const Records& records, const Context& context) {
  std::vector<Site> sites;
  for (const Record& record : records) {
    Site& site = sites.emplace_back(site_of(record, context));
    if (record->tensor) {
      word_tensor(site, record, context);
      add_other_readers(sites, record, context);
    } else if (const diff::Detail* type = record.detail(Field::Type);
               record->port && type != nullptr && type->only_side()) {
      word_inner_port(site, record, *type->only_side(), context);
    } else if (record->function) {
      word_function(site, record);
    } else if (site.node &&
               (record->kind == Kind::ChangedAttrs || record->kind == Kind::ChangedOutputs)) {
      word_node(site, record, context);
    } else {
      site.summary = report::record_phrase(*record.change);
    }
  }
  return sites;
}

}  // namespace archdiff::findings
