#pragma once

#include <string>
#include <string_view>

#include "report/phrase.h"
#include "results/results.h"

namespace archdiff::render {

/// The verdict, and the evidence for it.
report::Phrase results_phrase(const results::Results& results);

/// What goes before a finding, as in "Changes results: ".
std::string_view effect_words(results::Verdict effect);

}  // namespace archdiff::render
