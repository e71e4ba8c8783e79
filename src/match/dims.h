#pragma once

#include "graph/model.h"
#include "match/matching.h"

namespace archdiff::match {

/// `dims`, and for each symbol that it lacks, the size that the other side has in the same place.
/// Then a dimension that was renamed, or became dynamic, has one size on both sides.
graph::DimValues align_dims(Sides<const graph::Model*> models, const Matching& matching,
                            graph::DimValues dims);

/// Likewise: a range holds for a renamed dimension under both of its names.
graph::SizeRanges align_ranges(Sides<const graph::Model*> models, const Matching& matching,
                               graph::SizeRanges ranges);

}  // namespace archdiff::match
