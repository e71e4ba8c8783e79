#include "findings/findings.h"

#include <algorithm>
#include <iterator>
#include <ranges>
#include <set>

#include "findings/passes.h"
#include "findings/repeats.h"

namespace archdiff::findings {
namespace {

std::vector<Site> take_edits(Records& records, Context& context) {
  std::vector<Site> sites = take_fused_projections(records, context);
  std::ranges::move(take_resizing(records, context), std::back_inserter(sites));
  std::ranges::move(take_rewrites(records, context), std::back_inserter(sites));
  return sites;
}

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
  add(fold_repeats(take_edits(records, context), context));
  add(take_versions(records, context));
  // New weights are listed last, but must be taken before the rest is.
  std::vector<Finding> weights = take_weights(records, context);
  add(fold_repeats(single_sites(records, context), context));
  add(std::move(weights));

  std::ranges::stable_sort(findings, std::greater(), &Finding::severity);
  return findings;
}

void raise_to_worst(const Records& records, results::Effects& effects,
                    results::Verdict worst = results::Verdict::Same) {
  for (const Record& record : records) worst = std::max(worst, effects.at(record.change));
  for (const Record& record : records) effects.at(record.change) = worst;
}

/// Records are folded effect by effect, which would tear one edit apart: a new module may have both
/// harmless and harmful nodes. So all records of such an edit get its worst effect. The same goes
/// for a quantization, except that a part of it that does harm stands alone.
void level_effects(Records records, Context& context, results::Effects& effects) {
  Records quantized = records;
  take_quantization(records, context);
  std::unordered_set<const diff::Change*> others;
  for (const Record& record : records) others.insert(record.change);
  std::erase_if(quantized, [&](const Record& record) {
    return others.contains(record.change) || effects.at(record.change) > results::Verdict::Unknown;
  });
  raise_to_worst(quantized, effects);

  const bool differs =
      std::ranges::contains(effects | std::views::values, results::Verdict::Different);
  for (const Site& site : take_edits(records, context)) {
    // A new expert does nothing as long as base's router is used, which does not clear it.
    if (site.is_layer && differs) raise_to_worst(site.records, effects, results::Verdict::Unknown);
    if (site.is_one_edit) raise_to_worst(site.records, effects);
  }
}

}  // namespace

std::vector<Finding> fold(const diff::Pair& pair, results::Effects effects) {
  Context context{
      pair, {Modules(pair[Side::Base]), Modules(pair[Side::Head])}, {pair.models, pair.matching}};
  std::deque<Scope> scopes;
  Records records = flatten(pair.diff.changes, scopes);
  for (const Record& record : records) {
    if (is_rewire(record) && record->base) context.rewired.insert(record->base->id);
  }

  if (effects.empty()) return fold_records(std::move(records), context);
  const auto distinct_effects = [&] {
    const auto all = effects | std::views::values;
    return std::set<results::Verdict, std::greater<>>(all.begin(), all.end());
  };
  if (distinct_effects().size() > 1) level_effects(records, context, effects);

  std::vector<Finding> findings;
  for (const results::Verdict effect : distinct_effects()) {
    const auto has_it = [&](const Record& record) { return effects.at(record.change) == effect; };
    for (Finding& finding : fold_records(take(records, has_it), context)) {
      finding.effect = effect;
      findings.push_back(std::move(finding));
    }
  }
  return findings;
}

}  // namespace archdiff::findings
