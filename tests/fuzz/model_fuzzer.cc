// Loads one or two models from the input, and holds the differ to its promises on them.

#include "diff/pair.h"
#include "findings/findings.h"
#include "infer/shapes.h"
#include "match/match.h"
#include "metrics/figures.h"
#include "metrics/profile.h"
#include "models.h"
#include "notes/notes.h"

namespace archdiff {
namespace {

std::size_t count_records(const graph::Model& base, const graph::Model& head) {
  const match::Matching matching = match::match_models(base, head, {.budget = 20'000});
  const diff::Diff diff = diff::diff_models(base, head, matching);
  const diff::Pair pair{{{&base, &head}, matching}, diff};
  require(diff.changes.empty() || !findings::fold(pair).empty());
  const Sides shapes{infer::infer_shapes(base, {}), infer::infer_shapes(head, {})};
  notes::notes_on(pair, shapes);
  const metrics::Profile base_profile = metrics::profile(base, shapes.base);
  const metrics::Profile head_profile = metrics::profile(head, shapes.head);
  metrics::figures_of("model", {&base_profile, &head_profile}, &matching, diff.tensors);
  return diff.changes.size();
}

}  // namespace

void fuzz(std::string_view input) {
  const auto [first, second] = split_at(input, kSeparator);
  const auto base = load_or_refuse(first);
  if (!base) return;
  if (second.empty()) {
    require(count_records(*base, *base) == 0);
  } else if (const auto head = load_or_refuse(second)) {
    count_records(*base, *head);
  }
}

}  // namespace archdiff
