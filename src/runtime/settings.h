#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <map>
#include <string>

#include "support/environment.h"

namespace archdiff::runtime {

/// Where models are run. No configuration has a say in this.
struct Host {
  /// A program that calls serve_requests() when its argument is kWorkerFlag.
  std::filesystem::path program;
  Environment environment;
  std::filesystem::path library;  // empty: the ONNX Runtime that we come with
  std::string refusal;            // why nothing may run, if so
};

inline constexpr const char* kWorkerFlag = "--serve-as-worker";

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
