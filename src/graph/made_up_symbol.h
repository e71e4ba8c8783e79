#pragma once

#include <string>

namespace archdiff::graph {

/// What exporters call a size that nobody named: "s77", "u0", "unk__12", "_d18", "Addout_dim_0".
bool is_made_up(const std::string& symbol);

}  // namespace archdiff::graph
