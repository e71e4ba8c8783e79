#include "findings/findings.h"

#include <algorithm>
#include <iterator>
#include <set>

#include "findings/passes.h"

namespace archdiff::findings {
namespace {

std::vector<Finding> fold_records(Records records, Context& context) {
  std::vector<Finding> findings;
  const auto add = [&](std::vector<Finding> more) {
    std::ranges::move(more, std::back_inserter(findings));
  };

  // Changes to the whole model go first, since they explain records of many kinds.
  add(take_quantization(records, context));
  add(take_precision(records, context));
  add(take_ports(records, context));
  add(fold_repeats(take_rewrites(records, context), context));
  add(take_versions(records));
  std::vector<Finding> retraining = take_retraining(records, context);
  add(fold_repeats(single_sites(records, context), context));
  add(std::move(retraining));

  std::ranges::stable_sort(findings, std::greater(), &Finding::severity);
  return findings;
}

}  // namespace

std::vector<Finding> fold(const graph::Model& base, const graph::Model& head,
                          const match::Matching& matching, const diff::Diff& diff,
                          std::span<const results::Verdict> effects) {
  Context context{{&base, &head}, matching, diff.tensors, {Modules(base), Modules(head)}};
  std::deque<Scope> scopes;
  Records records = flatten(diff.changes, scopes);
  for (const Record& record : records) {
    if (record->kind == diff::Kind::ChangedConnectivity && record->base)
      context.rewired.insert(record->base->id);
  }

  if (effects.empty()) return fold_records(std::move(records), context);

  std::vector<Finding> findings;
  for (const results::Verdict effect :
       std::set<results::Verdict, std::greater<>>(effects.begin(), effects.end())) {
    for (Finding& finding : fold_records(
             take(records,
                  [&](const Record& record) { return effects[record.position] == effect; }),
             context)) {
      finding.effect = effect;
      findings.push_back(std::move(finding));
    }
  }
  return findings;
}

}  // namespace archdiff::findings
