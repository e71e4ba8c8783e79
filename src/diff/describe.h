#pragma once

#include <string>
#include <vector>

#include "diff/change.h"
#include "diff/matched_models.h"

// The model's parts as records name them.
namespace archdiff::diff {

NodeRef describe_node(const graph::Model& model, graph::NodeId node);

/// A record about a pair of nodes.
Change node_record(const MatchedModels& models, Kind kind, Severity severity, Ids nodes);

Endpoint node_endpoint(const graph::Model& model, graph::NodeId node, std::uint32_t slot);

/// Where a value comes from. `value` may be kNone.
Endpoint source_of(const graph::Model& model, graph::ValueId value);

/// The sources of two values, as a detail of `field`.
Detail source_detail(const MatchedModels& models, Field field, Ids values, std::size_t slot = 0);

/// Adds a detail if two sets of fields from a newer ONNX differ.
void compare_unknown_fields(std::string_view base, std::string_view head,
                            std::vector<Detail>& details);

}  // namespace archdiff::diff
