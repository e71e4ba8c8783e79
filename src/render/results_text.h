#pragma once

#include "report/phrase.h"
#include "results/results.h"

namespace archdiff::render {

/// What a verdict rests on, to follow a colon: "`logits` moves by 17%; values differ, first at …".
/// Empty where nothing had to be run.
report::Phrase evidence_phrase(const results::Results& results);

}  // namespace archdiff::render
