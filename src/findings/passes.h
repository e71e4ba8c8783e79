#pragma once

#include <vector>

#include "findings/records.h"
#include "findings/site.h"

// Each pass takes the records that it accounts for out of `records`. take_x() is defined in x.cc.
namespace archdiff::findings {

/// A quantization, or its removal, with the nodes and tensors that it brings along.
std::vector<Finding> take_quantization(Records& records, const Context& context);

/// New scales and zero points, except a zero point that went to an end of its range.
std::vector<Finding> take_quantization_parameters(Records& records, const Context& context);

/// Tensors that moved from one floating-point type to another, with their casts and ports.
std::vector<Finding> take_precision(Records& records, const Context& context);

/// The model's inputs and outputs, by family.
std::vector<Finding> take_ports(Records& records, const Context& context);

/// New values of weights.
std::vector<Finding> take_weights(Records& records, const Context& context);

/// The versions of the IR and the opsets.
std::vector<Finding> take_versions(Records& records, const Context& context);

/// Products of one input, such as q, k and v, that became one; or the reverse.
std::vector<Site> take_fused_projections(Records& records, const Context& context);

/// A width or a number of heads, with all the sizes that changed in proportion.
std::vector<Site> take_resizing(Records& records, const Context& context);

/// Nodes that came, went or read something else, a site for each region.
std::vector<Site> take_rewrites(Records& records, Context& context);

/// Everything that is left, record by record; in single_sites.cc.
std::vector<Site> single_sites(const Records& records, const Context& context);

}  // namespace archdiff::findings
