#pragma once

#include <optional>
#include <vector>

#include "render/outline.h"

// What --measure found, in words.
namespace archdiff::render {

/// For the performance comparison.
std::vector<Phrase> measurement_notes(const Model& model, const SubModel& sub_model);

/// For the architecture diff: that head fails, or whether the outputs are equal.
std::optional<Line> measurement_remark(const SubModel& sub_model);

}  // namespace archdiff::render
