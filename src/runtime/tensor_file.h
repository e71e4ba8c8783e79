#pragma once

#include <filesystem>

#include "runtime/array.h"

namespace archdiff::runtime {

/// Reads NumPy's .npy format, or else a TensorProto. Throws Error.
Array read_tensor_file(const std::filesystem::path& path);

}  // namespace archdiff::runtime
