#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "render/outline.h"

namespace archdiff::render {

inline constexpr std::string_view kBaseFailed = "base failed";

/// The parts that something is true of, in the table's order.
using Parts = std::vector<const Part*>;

/// Of every model that was not skipped, worst first.
std::vector<Part> parts_of(const Report& report);

/// Null where the results were not judged.
const results::Results* results_of(const Part& part);

/// Base does not run, and head does.
bool runs_now(const Part& part);

bool is_unchanged(const Part& part);

/// On both sides.
bool lacks_weights(const Part& part);

/// "`a`, `b` / `decoder` and 12 more".
Phrase titles_of(const Parts& parts);

/// The titles, and then the verb that agrees with them.
Phrase subject_of(const Parts& parts, std::string_view singular, std::string_view plural);

/// Sub-models of one model count once.
std::size_t count_models(const Parts& parts);

}  // namespace archdiff::render
