#include "findings/records.h"

#include <map>
#include <ranges>
#include <set>
#include <utility>

#include "findings/clues.h"
#include "report/wording.h"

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
  if (ancestors.back()->function) scope.function = &*ancestors.back()->function;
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
    const diff::Change* top = ancestors.empty() ? &change : ancestors.front();
    records.push_back({&change, scope, static_cast<std::uint32_t>(top - changes.data())});
    return true;
  });
  return records;
}

diff::Severity worst_of(const Records& records) {
  diff::Severity worst = diff::Severity::None;
  for (const Record& record : records) worst = std::max(worst, record->severity);
  return worst;
}

Finding finding_for(const Records& records, const Context& context) {
  std::set<std::uint32_t> positions;
  for (const Record& record : records) positions.insert(record.position);
  return {.severity = worst_of(records),
          .records = {positions.begin(), positions.end()},
          .clues = clues_of(records, context)};
}

const diff::TensorPair& pair_of(const Record& record, const Context& context) {
  return context.tensors[record->tensor->pairs.front()];
}

Phrase Retyping::dims_phrase() const {
  std::vector<Phrase> items;
  items.reserve(dims.size());
  for (const auto& [base, head] : dims) {
    items.push_back(report::value_phrase(to_string(base))
                        .words(" → ")
                        .append(report::value_phrase(to_string(head))));
  }
  return report::listed(items, 3);
}

std::optional<Retyping> retyping_of(const Record& record) {
  const diff::Detail* type = record.detail(Field::Type);
  if (type == nullptr || type->only_side()) return std::nullopt;
  const graph::Type& base = *type->get<graph::Type>(Side::Base);
  const graph::Type& head = *type->get<graph::Type>(Side::Head);
  if (!base.containers.empty() || !head.containers.empty()) return std::nullopt;

  Retyping result{.element = {base.element, head.element}, .same_shape = base.shape == head.shape};
  if (!base.shape || !head.shape || base.shape->size() != head.shape->size()) return result;
  for (const auto& [before, after] : std::views::zip(*base.shape, *head.shape)) {
    const Sides<graph::Dim> pair{before, after};
    if (before != after && !std::ranges::contains(result.dims, pair)) result.dims.push_back(pair);
  }
  return result;
}

}  // namespace archdiff::findings
