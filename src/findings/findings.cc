#include "findings/findings.h"

#include <algorithm>
#include <iterator>
#include <ranges>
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
  add(take_quantization_parameters(records, context));
  add(take_ports(records, context));
  add(fold_repeats(take_rewrites(records, context), context));
  add(take_versions(records));
  std::vector<Finding> retraining = take_retraining(records, context);
  add(fold_repeats(single_sites(records, context), context));
  add(std::move(retraining));

  std::ranges::stable_sort(findings, std::greater(), &Finding::severity);
  return findings;
}

/// A module that came or went is one change, even if some of its nodes do no harm.
void level_modules(Records records, Context& context, results::Effects& effects) {
  for (const Site& site : take_rewrites(records, context)) {
    if (!site.is_whole_module) continue;
    results::Verdict worst = results::Verdict::Same;
    for (const Record& record : site.records) worst = std::max(worst, effects.at(record.change));
    for (const Record& record : site.records) effects.at(record.change) = worst;
  }
}

}  // namespace

std::vector<Finding> fold(const graph::Model& base, const graph::Model& head,
                          const match::Matching& matching, const diff::Diff& diff,
                          results::Effects effects) {
  Context context{{&base, &head}, matching, diff.tensors, {Modules(base), Modules(head)}};
  std::deque<Scope> scopes;
  Records records = flatten(diff.changes, scopes);
  for (const Record& record : records) {
    if (record->kind == diff::Kind::ChangedConnectivity && record->base)
      context.rewired.insert(record->base->id);
  }

  if (effects.empty()) return fold_records(std::move(records), context);
  const auto kinds = [&] {
    const auto all = effects | std::views::values;
    return std::set<results::Verdict, std::greater<>>(all.begin(), all.end());
  };
  if (kinds().size() > 1) level_modules(records, context, effects);

  std::vector<Finding> findings;
  for (const results::Verdict effect : kinds()) {
    for (Finding& finding : fold_records(
             take(records,
                  [&](const Record& record) { return effects.at(record.change) == effect; }),
             context)) {
      finding.effect = effect;
      findings.push_back(std::move(finding));
    }
  }
  return findings;
}

}  // namespace archdiff::findings
