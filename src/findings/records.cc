#include "findings/records.h"

#include <map>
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

bool is_rewire(const Record& record) {
  return record->kind == diff::Kind::ChangedConnectivity;
}

bool is_structural(const Record& record) {
  return record->kind == diff::Kind::AddedNode || record->kind == diff::Kind::RemovedNode ||
         record->kind == diff::Kind::ReplacedNode || is_rewire(record);
}

NodeRefs nodes_of(const Records& records, Side side) {
  NodeRefs nodes;
  for (const Record& record : records) {
    if (record.node(side) != nullptr) nodes.push_back(record.node(side));
  }
  return nodes;
}

NodeRefs edited_nodes(const Records& structural, Side side) {
  NodeRefs nodes;
  for (const Record& record : structural) {
    if (!is_rewire(record) && record.node(side) != nullptr) nodes.push_back(record.node(side));
  }
  return nodes;
}

Hash signature_of(const Record& structural) {
  Hash signature = 0;
  for (const Side side : kSides) {
    if (const diff::NodeRef* node = structural.node(side); node && !is_rewire(structural))
      signature += mix(hash_bytes(node->op), side == Side::Head ? 1 : 0);
  }
  return signature;
}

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
  return finding_for(records, clues_of(records, context));
}

Finding finding_for(const Records& records, std::vector<report::Clue> clues) {
  std::set<std::uint32_t> positions;
  for (const Record& record : records) positions.insert(record.position);
  return {.severity = worst_of(records),
          .records = {positions.begin(), positions.end()},
          .clues = std::move(clues)};
}

const diff::TensorPair& pair_of(const Record& record, const Context& context) {
  return context.diff.tensors[record->tensor->pairs.front()];
}

}  // namespace archdiff::findings
