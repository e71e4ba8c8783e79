#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "diff/tensor_pair.h"
#include "graph/model.h"
#include "match/matching.h"
#include "metrics/metric.h"
#include "support/sides.h"

// Why a figure moved. Whatever has an equal partner on the other side cancels out, under any name.
// The rest is grouped in several ways, and the grouping that explains it in the fewest words wins.
namespace archdiff::metrics {

using Models = Sides<const graph::Model*>;
using TensorMeasure = std::uint64_t (*)(const graph::Tensor&);

std::vector<Cause> tensor_causes(Models models, std::span<const diff::TensorPair> pairs,
                                 TensorMeasure measure);

/// `shares` are by node.
std::vector<Cause> node_causes(Models models, const match::Matching& matching,
                               Sides<std::span<const std::uint64_t>> shares);

/// Keeps the few causes that account for most of the change, the largest first.
void keep_largest(std::vector<Cause>& causes);

}  // namespace archdiff::metrics
