#include "render/results_text.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

#include <fmt/format.h>

#include "graph/dotted_name.h"
#include "render/performance_notes.h"
#include "report/wording.h"

namespace archdiff::render {
namespace {

using results::Cause;
using results::Results;
using results::Verdict;
using results::WeightsUsed;

// Shares by which an output moves.
constexpr double kPlainToSee = 0.05;
constexpr double kLikeNoise = 0.001;

/// The runtime's messages may end in one.
std::string_view without_stop(std::string_view text) {
  return text.substr(0, text.find_last_not_of('.') + 1);
}

/// Begins the next clause.
Phrase& then(Phrase& phrase) {
  return phrase.words(phrase.empty() ? "" : "; ");
}

/// Of each symbol, where that is past what ordinary trials have.
graph::DimValues large_sizes(const Results& results) {
  constexpr std::int64_t kOrdinary = 128;
  graph::DimValues most;
  for (const graph::DimValues& sizes : results.sizes) {
    const auto largest = std::ranges::max_element(sizes, {}, &graph::DimValues::value_type::second);
    if (largest != sizes.end() && largest->second > kOrdinary &&
        (most.empty() || largest->second > most.begin()->second) &&
        !std::ranges::contains(results.sizes.front(), *largest))
      most = {*largest};
  }
  return most;
}

void add_trials(Phrase& phrase, const Results& results) {
  if (results.runtime_version.empty()) return;
  then(phrase).words("tested");
  if (results.sizes.size() > 1) phrase.words(fmt::format(" at {} sizes", results.sizes.size()));
  if (const graph::DimValues most = large_sizes(results); !most.empty())
    list_dims(phrase.words(" up to "), most);
  phrase.words(results.weights == WeightsUsed::Base     ? " with base's weights on both sides"
               : results.weights == WeightsUsed::Seeded ? " with seeded weights"
                                                        : " on generated inputs");
  constexpr auto kCovered = std::to_array<std::string_view>({"padding", "zeros", "large values"});
  std::vector<Phrase> covered;
  covered.reserve(results.covered.size() + 1);
  for (const results::Covered kind : results.covered)
    covered.push_back(Phrase().words(kCovered.at(std::to_underlying(kind))));
  if (results.decisions > 0)
    covered.push_back(
        Phrase().words("both outcomes of " + counted(results.decisions, "changed condition")));
  if (!covered.empty())
    phrase.words(", including ").append(report::listed(covered, covered.size()));
}

void add_unread(Phrase& phrase, const Results& results) {
  constexpr std::size_t kMost = 2;  // more is a whole module, and has its finding
  std::map<std::string, std::string> kinds;
  for (const std::string& name : results.unread)
    kinds.try_emplace(graph::DottedName(name).without_numbers(), name);
  if (kinds.empty() || kinds.size() > kMost) return;
  phrase.words("head no longer reads ")
      .append(
          report::listed_names(kinds | std::views::values | std::ranges::to<std::vector>(), kMost));
  if (results.unread.size() > kinds.size())
    phrase.words(fmt::format(" and {} more like it", results.unread.size() - kinds.size()));
}

bool is_of_rounding(const Results& results) {
  return results.cause >= Cause::TooMuchLost && results.cause <= Cause::RoundsToNan;
}

void add_shift(Phrase& phrase, const Results& results) {
  if (results.outputs.empty()) return;
  const results::Shift& most = results.outputs.front();
  // A fault at a few positions of thousands is lost in the average.
  const results::Shift& sharpest =
      *std::ranges::max_element(results.outputs, {}, &results::Shift::peak);
  const bool is_local = results.verdict != Verdict::Close && most.relative < kPlainToSee &&
                        sharpest.peak > 2 * most.relative;
  const double share = is_local ? sharpest.peak : most.relative;
  then(phrase).code((is_local ? sharpest : most).name);
  phrase.words(is_local ? fmt::format(" moves by up to {} in places", report::format_share(share))
                        : " moves by " + report::format_share(share));
  if (results.cause == Cause::ValuesDiffer && share < kLikeNoise)
    phrase.words(", which is more than rounding");
  if (results.verdict != Verdict::Close) return;
  phrase.words(fmt::format(" from rounding alone, cosine similarity {:.5f}",
                           std::floor(most.cosine * 1e5) / 1e5));
  if (most.top1)
    phrase.words(fmt::format(", top-1 agreement {:.0f}%", std::floor(100 * *most.top1)));
}

}  // namespace

Phrase evidence_phrase(const Results& results) {
  Phrase phrase;
  switch (results.verdict) {
    case Verdict::Same: add_trials(phrase, results); break;
    case Verdict::Close:
      add_shift(phrase, results);
      if (!results.reason.empty()) then(phrase).words(results.reason);
      if (!results.node.empty()) then(phrase).words("most of that arises at ").code(results.node);
      add_trials(phrase, results);
      break;
    case Verdict::Unknown:
      phrase.words(without_stop(results.reason));
      if (!results.node.empty()) phrase.words(", at ").code(results.node);
      if (!results.remedy.empty()) phrase.words(". ").words(results.remedy);
      break;
    case Verdict::Different:
      add_unread(phrase, results);
      if (results.weights != WeightsUsed::Base && results.cause != Cause::NewNan)
        add_shift(phrase, results);
      then(phrase).words(results.reason);
      if (!results.when.empty()) phrase.words(" ").words(results.when);
      if (results.when.empty() && results.cause == Cause::ValuesDiffer)
        phrase.words(" on ordinary inputs");
      if (!results.node.empty())
        phrase.words(is_of_rounding(results) ? "; most is lost at " : ", first at ")
            .code(results.node);
      if (results.weights == WeightsUsed::Seeded) phrase.words("; tested with seeded weights");
      if (results.weights == WeightsUsed::Base && !results.node.empty())
        phrase.words(", even with base's weights on both sides");
      break;
    case Verdict::Broken:
      const bool has_sizes = !results.sizes.empty() && !results.sizes.front().empty();
      if (has_sizes || !results.node.empty() || !results.when.empty()) phrase.words("it fails");
      if (!results.node.empty()) phrase.words(" at ").code(results.node);
      if (!results.when.empty()) phrase.words(" ").words(results.when);
      if (has_sizes)
        list_dims(phrase.words(results.when.empty() ? " with " : ", as with "),
                  results.sizes.front());
      phrase.words(phrase.empty() ? "" : ". ").words(results.reason);
  }
  return phrase;
}

}  // namespace archdiff::render
