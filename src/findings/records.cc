#include "findings/records.h"

#include <cstdlib>
#include <map>
#include <utility>

#include "report/wording.h"
#include "support/text.h"

namespace archdiff::findings {
namespace {

Scope scope_of(report::Ancestors ancestors, const diff::Change& change) {
  Scope scope{.path = report::path_phrase(ancestors, change, /*with_indices=*/false)};
  for (const diff::Change* ancestor : ancestors) {
    const diff::NodeRef* node = report::node_of(*ancestor);
    if (node == nullptr) continue;
    if (scope.owner == nullptr) scope.owner = node;
    if (!node->module.empty()) scope.module = node->module;
  }
  return scope;
}

}  // namespace

Records flatten(const std::vector<diff::Change>& changes, std::deque<Scope>& scopes) {
  const Scope* main = &scopes.emplace_back();
  std::map<std::pair<const diff::Change*, std::string_view>, const Scope*> known;
  Records records;
  report::for_each_record(changes, [&](report::Ancestors ancestors, const diff::Change& change) {
    const Scope* scope = main;
    if (!ancestors.empty()) {
      const Scope*& nested = known[{ancestors.back(), change.subgraph}];
      if (nested == nullptr) nested = &scopes.emplace_back(scope_of(ancestors, change));
      scope = nested;
    }
    records.push_back({&change, scope});
    return true;
  });
  return records;
}

diff::Severity worst_of(const Records& records) {
  diff::Severity worst = diff::Severity::None;
  for (const Record& record : records) worst = std::max(worst, record->severity);
  return worst;
}

std::optional<std::size_t> slot_of(const diff::Detail& detail) {
  constexpr std::string_view kPrefix = "input ";
  if (!detail.field.starts_with(kPrefix)) return std::nullopt;
  return std::strtoul(detail.field.c_str() + kPrefix.size(), nullptr, 10);
}

Phrase Retyping::dims_phrase() const {
  std::vector<Phrase> items;
  items.reserve(dims.size());
  for (const auto& [base, head] : dims) {
    items.push_back(report::value_phrase(base).words(" → ").append(report::value_phrase(head)));
  }
  return report::listed(items, 3);
}

std::optional<Retyping> retyping_of(const Record& record) {
  const diff::Detail* type = record.detail("type");
  if (type == nullptr || !type->base || !type->head) return std::nullopt;
  Retyping result;
  Sides<std::string_view> shape;
  for (const Side side : kSides) {
    const std::string_view text = side == Side::Base ? *type->base : *type->head;
    const std::size_t open = std::min(text.find('['), text.size());
    result.element[side] = text.substr(0, open);
    shape[side] = text.substr(open);
    if (result.element[side].contains('<')) return std::nullopt;
  }
  result.same_shape = shape.base == shape.head;
  if (result.same_shape || shape.base.size() <= 2 || shape.head.size() <= 2) return result;
  const auto dims_of = [](std::string_view text) {
    return split(text.substr(1, text.size() - 2), ',');
  };
  const Sides<std::vector<std::string_view>> dims{dims_of(shape.base), dims_of(shape.head)};
  if (dims.base.size() != dims.head.size()) return result;
  for (std::size_t i = 0; i < dims.base.size(); ++i) {
    Sides<std::string> pair{std::string(trim(dims.base[i])), std::string(trim(dims.head[i]))};
    if (pair.base != pair.head && !std::ranges::contains(result.dims, pair)) {
      result.dims.push_back(std::move(pair));
    }
  }
  return result;
}

}  // namespace archdiff::findings
