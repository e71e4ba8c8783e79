#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace archdiff::infer {

/// Sizes for symbolic dimensions, by name. A dimension without a name goes by its input and axis,
/// as in "image[0]".
using DimValues = std::map<std::string, std::int64_t, std::less<>>;

}  // namespace archdiff::infer
