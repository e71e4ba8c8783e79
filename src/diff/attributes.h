#pragma once

#include <vector>

#include "diff/comparison.h"

// Graphs in attributes are compared as subgraphs, not here.
namespace archdiff::diff {

/// The attributes whose meaning differs between two nodes of the same op.
std::vector<Detail> compare_attributes(const Comparison& models, Ids nodes);

std::vector<Detail> compare_parameters(const Comparison& models, Ids functions);

/// The attributes that a node spells out, each on its own side. Either node may be kNone.
std::vector<Detail> list_attributes(const Comparison& models, Ids nodes);

}  // namespace archdiff::diff
