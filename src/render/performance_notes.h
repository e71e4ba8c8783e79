#pragma once

#include <span>
#include <string>
#include <vector>

#include "render/render.h"
#include "report/phrase.h"
#include "report/report.h"

// The sentences under the table of the performance comparison.
namespace archdiff::render {

/// "+64 KB", "-3".
std::string format_change(metrics::Metric metric, const Sides<std::uint64_t>& amount);

/// Appends the first few of `names` as code, and a count of the rest.
void list_names(Phrase& phrase, std::span<const std::string> names);

/// Appends "`batch=1`, `seq=128`".
void list_dims(Phrase& phrase, const graph::DimValues& dims);

/// Where the changes in `rows` came from, what they cover, and what they assume.
std::vector<Phrase> metric_notes(const Model& model,
                                 std::span<const metrics::MetricChange* const> rows);

/// "model_size_bytes is 51 MB, past its ceiling of 50 MB", for a figure that is.
Phrase ceiling_phrase(const metrics::MetricChange& figure);
/// "has 2 nodes of the denied op `NonZero`".
Phrase ceiling_phrase(const metrics::Breach& breach);

}  // namespace archdiff::render
