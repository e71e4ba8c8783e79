#pragma once

#include <optional>

#include "report/report.h"

namespace archdiff::report {

/// The worst of the sub-models'. What could not be compared counts as unknown. Nothing if no
/// results were judged.
std::optional<results::Verdict> verdict_of(const Report& report);

}  // namespace archdiff::report
