#pragma once

#include <string>

#include "graph/model.h"

namespace archdiff::cli {

/// Every node of the model, a line each. Inner names and the order in the file leave no trace, and
/// an edit changes only the lines beside it.
std::string list_nodes(const graph::Model& model, bool with_weights);

}  // namespace archdiff::cli
