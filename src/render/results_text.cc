#include "render/results_text.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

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

void add_trials(Phrase& phrase, const Results& results) {
  if (results.runtime_version.empty()) return;
  if (results.sizes.size() > 1) phrase.words(fmt::format(" at {} sizes", results.sizes.size()));
  if (results.weights == WeightsUsed::Base) phrase.words(", with base's weights on both sides");
  if (results.weights == WeightsUsed::Seeded) phrase.words(", with seeded weights");
}

void add_shift(Phrase& phrase, const Results& results) {
  if (results.outputs.empty()) return;
  const results::Shift& most = results.outputs.front();
  const double percent = 100 * most.relative;
  phrase.words(". ").code(most.name).words(fmt::format(
      " moves by {}%", percent < 10 ? format_small(percent) : fmt::format("{:.0f}", percent)));
  if (results.verdict != Verdict::Close) return;
  phrase.words(fmt::format(", cosine similarity {:.5f}", std::floor(most.cosine * 1e5) / 1e5));
  if (most.top1)
    phrase.words(fmt::format(", top-1 agreement {:.0f}%", std::floor(100 * *most.top1)));
}

}  // namespace

Phrase results_phrase(const Results& results) {
  Phrase phrase;
  switch (results.verdict) {
    case Verdict::Same: add_trials(phrase.words("Same results"), results); break;
    case Verdict::Close:
      add_trials(phrase.words("Close results"), results);
      add_shift(phrase, results);
      if (!results.node.empty()) phrase.words(". Most is lost at ").code(results.node);
      break;
    case Verdict::Unknown:
      phrase.words("Results unknown: ").words(without_stop(results.reason));
      if (!results.node.empty()) phrase.words(", at ").code(results.node);
      return phrase.words(". ").words(results.remedy);
    case Verdict::Different:
      phrase.words("Different results: ").words(results.reason);
      if (!results.node.empty()) phrase.words(", first at ").code(results.node);
      if (results.weights == WeightsUsed::Seeded) phrase.words(", with seeded weights");
      if (results.weights != WeightsUsed::Base) add_shift(phrase, results);
      break;
    case Verdict::Broken:
      phrase.words("Head is broken");
      if (!results.sizes.empty() && !results.sizes.front().empty())
        list_dims(phrase.words(" with "), results.sizes.front());
      if (!results.node.empty()) phrase.words(", at ").code(results.node);
      return phrase.words(": ").code(results.reason);
  }
  return phrase.words(".");
}

std::string_view effect_words(Verdict effect) {
  constexpr auto kWords = std::to_array<std::string_view>(
      {"Keeps results: ", "Close: ", "Unchecked: ", "Changes results: ", "Breaks it: "});
  return kWords.at(std::to_underlying(effect));
}

}  // namespace archdiff::render
