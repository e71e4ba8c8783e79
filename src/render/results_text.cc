#include "render/results_text.h"

#include <cmath>

#include <fmt/format.h>

#include "render/performance_notes.h"
#include "report/wording.h"

namespace archdiff::render {
namespace {

using results::Results;
using results::Verdict;
using results::WeightsUsed;

/// The runtime's messages may end in one.
std::string_view without_stop(std::string_view text) {
  return text.substr(0, text.find_last_not_of('.') + 1);
}

/// Begins the next clause.
Phrase& then(Phrase& phrase) {
  return phrase.words(phrase.empty() ? "" : "; ");
}

void add_trials(Phrase& phrase, const Results& results) {
  if (results.runtime_version.empty()) return;
  then(phrase).words("tested");
  if (results.sizes.size() > 1) phrase.words(fmt::format(" at {} sizes", results.sizes.size()));
  phrase.words(results.weights == WeightsUsed::Base     ? " with base's weights on both sides"
               : results.weights == WeightsUsed::Seeded ? " with seeded weights"
                                                        : " on generated inputs");
}

void add_shift(Phrase& phrase, const Results& results) {
  if (results.outputs.empty()) return;
  const results::Shift& most = results.outputs.front();
  const double percent = 100 * most.relative;
  then(phrase).code(most.name).words(fmt::format(
      " moves by {}%", percent < 10 ? format_small(percent) : fmt::format("{:.0f}", percent)));
  if (results.verdict != Verdict::Close) return;
  phrase.words(fmt::format(", cosine similarity {:.5f}", std::floor(most.cosine * 1e5) / 1e5));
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
      if (!results.node.empty()) then(phrase).words("most is lost at ").code(results.node);
      add_trials(phrase, results);
      break;
    case Verdict::Unknown:
      phrase.words(without_stop(results.reason));
      if (!results.node.empty()) phrase.words(", at ").code(results.node);
      if (!results.remedy.empty()) phrase.words(". ").words(results.remedy);
      break;
    case Verdict::Different:
      if (results.weights != WeightsUsed::Base) add_shift(phrase, results);
      then(phrase).words(results.reason);
      if (!results.node.empty()) phrase.words(", first at ").code(results.node);
      if (results.weights == WeightsUsed::Seeded) phrase.words("; tested with seeded weights");
      if (results.weights == WeightsUsed::Base && !results.node.empty())
        phrase.words(", even with base's weights on both sides");
      break;
    case Verdict::Broken:
      const bool has_sizes = !results.sizes.empty() && !results.sizes.front().empty();
      if (has_sizes || !results.node.empty()) phrase.words("it fails");
      if (!results.node.empty()) phrase.words(" at ").code(results.node);
      if (has_sizes) list_dims(phrase.words(" with "), results.sizes.front());
      phrase.words(phrase.empty() ? "" : ". ").words(results.reason);
  }
  return phrase;
}

}  // namespace archdiff::render
