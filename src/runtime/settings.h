#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <map>
#include <string>

namespace archdiff::runtime {

/// How both models are run: the keys under `measure:`.
struct Settings {
  /// Input name to a file with the user's own tensor (.npy, or a TensorProto in .pb).
  std::map<std::string, std::filesystem::path> inputs;
  unsigned samples = 3;
  std::uint64_t seed = 0;
  /// An element has drifted when |head - base| > atol + rtol * |base|.
  double atol = 1e-5;
  double rtol = 1e-4;
  bool latency = true;
  std::chrono::seconds timeout{300};
  std::uint64_t memory_bytes = std::uint64_t{8} << 30U;
};

}  // namespace archdiff::runtime
