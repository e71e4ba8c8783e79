#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "runtime/array.h"

namespace archdiff::runtime {

/// Reads NumPy's .npy format, or else a TensorProto. Throws Error.
Array read_tensor_file(const std::filesystem::path& path);

/// As numpy.savez_compressed writes it. Nothing if NumPy lacks the type of an array, or no file in
/// an archive can have its name.
std::optional<std::string> npz_of(const std::map<std::string, const Array*>& arrays);

}  // namespace archdiff::runtime
