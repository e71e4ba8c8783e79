#pragma once

#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "metrics/comparison.h"
#include "runtime/measurement.h"

// A model's "metrics" and a sub-model's "measurement" in report.json. The readers throw
// nlohmann::json::exception or std::invalid_argument for a value of the wrong type or range.
namespace archdiff::report {

nlohmann::ordered_json metrics_to_json(const std::vector<metrics::Comparison>& comparisons);
std::vector<metrics::Comparison> metrics_from_json(const nlohmann::ordered_json& json);

nlohmann::ordered_json measurement_to_json(const runtime::Measurement& measurement);
runtime::Measurement measurement_from_json(const nlohmann::ordered_json& json);

}  // namespace archdiff::report
