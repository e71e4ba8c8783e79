#pragma once

#include <span>
#include <vector>

#include "match/pairing.h"

namespace archdiff::match {

/// Pairs the graphs that two lists of attributes hold: by attribute name, and within a list by
/// content, in order. Returns pairs of Body vertices.
std::vector<Pair> align_bodies(Pairing& pairing, std::span<const graph::Attribute> base,
                               std::span<const graph::Attribute> head);

/// From 0 to 1: the share of their nodes that two graphs have in common, by op and by label.
double resemblance(Pairing& pairing, Pair bodies);

}  // namespace archdiff::match
