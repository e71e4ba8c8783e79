#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "diff/tensor_pair.h"
#include "graph/model.h"
#include "match/matching.h"
#include "metrics/metric.h"
#include "metrics/sizes.h"
#include "support/sides.h"

// Why a figure moved. Whatever has an equal partner on the other side cancels out, under any name.
// The rest is grouped in several ways, and the grouping that explains it in the fewest words wins.
namespace archdiff::metrics {

using Models = Sides<const graph::Model*>;

// `grew` tells which way the figure moved as a whole.

std::vector<Contribution> size_causes(Models models, const match::Matching& matching,
                                      std::span<const diff::TensorPair> pairs, Size size,
                                      bool grew);

/// `shares` are by node.
std::vector<Contribution> node_causes(Models models, const match::Matching& matching,
                                      Sides<std::span<const std::uint64_t>> shares, bool grew);

/// Keeps the few causes that account for most of the movement that way, the largest first, and then
/// the largest that went against it.
void keep_largest(std::vector<Contribution>& causes, bool grew);

}  // namespace archdiff::metrics
