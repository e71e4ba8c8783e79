#pragma once

#include "findings/records.h"

namespace archdiff::findings {

/// Groups structural records as the edits that made them. These are the regions of touching
/// records, except that a module which came or went leaves a region that lies elsewhere, and that
/// regions join which one line made, or one module's new class.
std::vector<Records> edits_of(const Records& records, Context& context);

/// The class of the module that a node lies in, without its package. May be empty.
std::string_view class_of(const graph::Model& model, graph::NodeId node);

}  // namespace archdiff::findings
