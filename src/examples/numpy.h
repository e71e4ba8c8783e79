#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "runtime/array.h"

// NumPy's files. The readers throw Error, whose subject is `origin`.
namespace archdiff::examples {

using runtime::Array;

/// Of one example, unpacked.
inline constexpr std::uint64_t kMaxBytes = std::uint64_t{1} << 30U;

/// Throws if `bytes` are past that.
void check_size(std::uint64_t bytes, std::string_view origin);

bool is_npy(std::string_view content);

Array parse_npy(std::string_view content, std::string_view origin);

std::map<std::string, Array> parse_npz(std::string_view content, std::string_view origin);

/// As numpy.savez_compressed writes it. Nothing if NumPy lacks the type of an array, or no file in
/// an archive can have its name.
std::optional<std::string> npz_of(const std::map<std::string, const Array*>& arrays);

}  // namespace archdiff::examples
