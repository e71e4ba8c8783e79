#pragma once

#include "graph/model.h"

namespace archdiff::load {

/// Links calls to their functions and sorts the functions, callees first. Refuses a cycle of calls
/// or of graph attributes, at any depth of a body or of a default.
void link_functions(graph::Model& model);

}  // namespace archdiff::load
