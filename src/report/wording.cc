#include "report/wording.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "graph/op.h"
#include "support/text.h"

namespace archdiff::report {
namespace {

using diff::Change;
using diff::Endpoint;
using diff::Kind;

constexpr std::size_t kAll = 1'000;
constexpr std::size_t kEndpointsShown = 8;
/// Of a longer path, this many steps are kept at each end.
constexpr std::size_t kPathEnds = 4;

std::string scaled(std::uint64_t amount, double step, std::span<const std::string_view> units,
                   int digits) {
  auto value = static_cast<double>(amount);
  std::size_t unit = 0;
  for (; value >= step - 0.5 && unit + 1 < units.size(); ++unit) value /= step;
  const int decimals = digits - (value >= 99.95 ? 3 : value >= 9.995 ? 2 : 1);
  std::string text = fmt::format("{:.{}f}", value, decimals);
  while (text.contains('.') && (text.ends_with('0') || text.ends_with('.'))) text.pop_back();
  return fmt::format("{} {}", text, units[unit]);
}

Phrase node_phrase(const diff::NodeRef& node) {
  return Phrase().words(fmt::format("node[{}] ", node.index)).code(op_name(node));
}

Phrase endpoint_phrase(const Endpoint& endpoint) {
  Phrase phrase;
  switch (endpoint.kind) {
    case Endpoint::Kind::Node:
      return phrase.words(fmt::format("node[{}] ", endpoint.index)).code(endpoint.op);
    case Endpoint::Kind::Constant: return value_phrase(endpoint.name);
    case Endpoint::Kind::Omitted: return phrase.words("nothing");
    default: return phrase.words(name_of(endpoint.kind)).words(" ").code(endpoint.name);
  }
}

Phrase endpoints_phrase(std::string_view verb, const std::vector<Endpoint>& endpoints) {
  if (endpoints.empty()) return {};
  return Phrase().words(verb).append(listed(endpoints, kEndpointsShown, endpoint_phrase));
}

Phrase subject_phrase(const Change& change) {
  Phrase phrase;
  if (change.function) return phrase.words("function ").code(function_name(*change.function));
  if (change.port) {
    return phrase.words(change.port->is_input ? "input " : "output ").code(change.port->name);
  }
  if (change.tensor) {
    const Sides<std::string>& name = change.tensor->name;
    phrase.words(change.tensor->is_weight ? "weight " : "constant ");
    if (name.base != name.head && !name.base.empty() && !name.head.empty()) {
      phrase.code(name.base).words(" → ");
    }
    phrase.code(tensor_name(*change.tensor));
    if (node_of(change) != nullptr) phrase.words(" of ").append(node_phrase(*node_of(change)));
    return phrase;
  }
  if (change.kind == Kind::ReplacedNode && change.base && change.head) {
    return node_phrase(*change.base).words(" → ").code(op_name(*change.head));
  }
  if (node_of(change) != nullptr) return node_phrase(*node_of(change));
  if (change.kind == Kind::OpsetChange) return phrase.words("version");
  return phrase.words(change.subgraph.empty() ? "parameters" : "subgraph");
}

std::string_view verb_of(const Change& change) {
  // A port or an unread tensor that came or went has a type on one side only.
  if ((change.port || change.tensor) && !change.details.empty()) {
    const DetailText first = text_of(change.details.front());
    if (first.field == "type" && !(first.base && first.head))
      return first.head ? " added" : " removed";
  }
  switch (change.kind) {
    case Kind::AddedNode:
    case Kind::AddedSubgraph:
    case Kind::AddedFunction: return " added";
    case Kind::RemovedNode:
    case Kind::RemovedSubgraph:
    case Kind::RemovedFunction: return " removed";
    case Kind::ChangedConnectivity: return " rewired";
    default: return "";
  }
}

/// The details of something that came or went, which have one side only.
Phrase properties_phrase(std::span<const diff::Detail> details) {
  Phrase phrase;
  for (const diff::Detail& detail : details) {
    const auto [field, base, head] = text_of(detail);
    if (field == "type" && head.value_or(base.value_or("")) == to_string(graph::Type())) continue;
    phrase.words(phrase.empty() ? "" : ", ").code(field).words(" ");
    phrase.append(value_phrase(head.value_or(base.value_or(""))));
  }
  return phrase;
}

Phrase path_step(const Change& owner, const Change& inner, bool with_indices) {
  Phrase step;
  if (owner.function) {
    step.words("function ").code(function_name(*owner.function));
    step.words(fmt::format(" ({}) › ", counted(owner.function->calls, "call")));
  } else if (const diff::NodeRef* node = node_of(owner); node && !inner.subgraph.empty()) {
    with_indices ? step.append(node_phrase(*node)) : step.code(op_name(*node));
    step.words(" › ");
  }
  const std::string& graph = inner.subgraph;
  if (graph.empty()) return step;
  const bool standard = graph == "then_branch" || graph == "else_branch" || graph == "body";
  return (standard ? step.words(graph) : step.code(graph)).words(" › ");
}

bool visit_records(std::span<const Change> changes, std::vector<const Change*>& ancestors,
                   const std::function<bool(Ancestors, const Change&)>& visit) {
  for (const Change& change : changes) {
    if (speaks_for_itself(change) && !visit(ancestors, change)) return false;
    ancestors.push_back(&change);
    if (!visit_records(change.changes, ancestors, visit)) return false;
    ancestors.pop_back();
  }
  return true;
}

}  // namespace

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", with_commas(count), noun, count == 1 ? "" : "s");
}

std::string format_metric(metrics::Metric metric, std::uint64_t amount) {
  constexpr std::array<std::string_view, 7> kBytes{"B", "KB", "MB", "GB", "TB", "PB", "EB"};
  constexpr std::array<std::string_view, 7> kCounts{"", "K", "M", "G", "T", "P", "E"};
  if (name_of(metric).ends_with("_bytes")) return scaled(amount, 1024, kBytes, 3);
  if (metric == metrics::Metric::NumNodes || amount < 10'000) return std::to_string(amount);
  return scaled(amount, 1000, kCounts, 4);
}

std::string format_small(double number, int digits) {
  std::string text = fmt::format("{:.{}g}", number, digits);
  for (const std::string_view exponent : {"e-0", "e+0"}) {
    if (const std::size_t at = text.find(exponent); at != std::string::npos) text.erase(at + 2, 1);
  }
  return text;
}

std::string format_share(double share) {
  return (share < 0.1 ? format_small(100 * share) : fmt::format("{:.0f}", 100 * share)) + '%';
}

Phrase value_phrase(std::string_view value) {
  const bool is_number = !value.empty() && value.size() < 24 &&
                         value.find_first_not_of("0123456789.e+-") == std::string_view::npos;
  return is_number ? Phrase().words(value) : Phrase().code(value);
}

Phrase listed(std::span<const Phrase> items, std::size_t most) {
  // "and 1 more" would be no shorter than the item itself.
  const std::size_t shown = items.size() <= most + 1 ? items.size() : most;
  Phrase phrase;
  for (std::size_t i = 0; i < shown; ++i) {
    phrase.words(i == 0 ? "" : i + 1 == items.size() ? " and " : ", ").append(items[i]);
  }
  if (shown < items.size()) phrase.words(" and " + with_commas(items.size() - shown) + " more");
  return phrase;
}

Phrase listed_names(std::span<const std::string> names, std::size_t most) {
  return listed(names, most, [](const std::string& name) { return Phrase().code(name); });
}

std::string op_name(const diff::NodeRef& node) {
  return to_string(graph::Op{node.domain, node.op, node.overload});
}

std::string function_name(const diff::FunctionRef& function) {
  return to_string(graph::Op{function.domain, function.name, function.overload});
}

const diff::NodeRef* node_of(const Change& change) {
  return change.head ? &*change.head : change.base ? &*change.base : nullptr;
}

const std::string& tensor_name(const diff::TensorRef& tensor) {
  return tensor.name.head.empty() ? tensor.name.base : tensor.name.head;
}

Phrase old_to_new(const diff::Detail& detail) {
  const auto [field, base, head] = text_of(detail);
  return value_phrase(base.value_or("none"))
      .words(" → ")
      .append(value_phrase(head.value_or("none")));
}

Phrase details_phrase(std::span<const diff::Detail> details, std::size_t most) {
  Phrase phrase;
  for (const diff::Detail& detail : details.first(std::min(details.size(), most))) {
    const auto [field, base, head] = text_of(detail);
    phrase.words(phrase.empty() ? "" : ", ").code(field);
    if (base && head) {
      phrase.words(" ").append(value_phrase(*base)).words(" → ").append(value_phrase(*head));
    } else if (head) {
      phrase.words(" set to ").append(value_phrase(*head));
    } else if (base) {
      phrase.words(" dropped (was ").append(value_phrase(*base)).words(")");
    }
  }
  if (details.size() > most) phrase.words(fmt::format(" and {} more", details.size() - most));
  return phrase;
}

Phrase movement_phrase(const diff::Movement& movement) {
  Phrase phrase;
  phrase.words(fmt::format("{} of {} changed", with_commas(movement.differing),
                           counted(movement.elements, "value")));
  if (movement.max_abs > 0) phrase.words(fmt::format(", by at most {:.3g}", movement.max_abs));
  if (movement.rounded) phrase.words(", which is rounding");
  if (movement.non_finite > 0) {
    phrase.words(fmt::format(", {} to or from NaN or infinity", with_commas(movement.non_finite)));
  }
  return phrase;
}

Phrase path_phrase(Ancestors ancestors, const Change& change, bool with_indices) {
  Phrase path;
  const std::size_t depth = ancestors.size();
  for (std::size_t i = 0; i < depth; ++i) {
    if (i == kPathEnds && depth > (2 * kPathEnds) + 1) {
      path.words(fmt::format("… {} more levels … › ", depth - (2 * kPathEnds)));
      i = depth - kPathEnds;
    }
    path.append(path_step(*ancestors[i], i + 1 < depth ? *ancestors[i + 1] : change, with_indices));
  }
  return path;
}

Phrase record_phrase(const Change& change) {
  const std::string_view verb = verb_of(change);
  Phrase phrase = subject_phrase(change).words(verb);
  std::string_view separator = ": ";
  const auto add = [&](const Phrase& part) {
    if (!part.empty()) phrase.words(std::exchange(separator, "; ")).append(part);
  };
  const bool came_or_went = !verb.empty() && change.kind != Kind::ChangedConnectivity;
  add(came_or_went ? properties_phrase(change.details) : details_phrase(change.details, kAll));
  if (change.tensor && change.tensor->movement) add(movement_phrase(*change.tensor->movement));
  add(endpoints_phrase("reads ", change.reads));
  add(endpoints_phrase("read by ", change.read_by));
  if (!change.moved_ops.empty()) {
    add(Phrase().words("redefines ").append(listed_names(change.moved_ops, kAll)));
  }
  if (change.function) add(Phrase().words(counted(change.function->calls, "call")));
  if (const diff::NodeRef* node = node_of(change); node && !change.tensor && !node->name.empty()) {
    phrase.words(" (").code(node->name).words(")");
  }
  return phrase;
}

bool speaks_for_itself(const Change& change) {
  return change.changes.empty() || !change.details.empty();
}

void for_each_record(std::span<const Change> changes,
                     const std::function<bool(Ancestors, const Change&)>& visit) {
  std::vector<const Change*> ancestors;
  visit_records(changes, ancestors, visit);
}

std::size_t count_records(std::span<const Change> changes) {
  std::size_t count = 0;
  for (const Change& change : changes) {
    count += (speaks_for_itself(change) ? 1 : 0) + count_records(change.changes);
  }
  return count;
}

}  // namespace archdiff::report
