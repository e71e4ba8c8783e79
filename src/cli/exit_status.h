#pragma once

#include <cstdint>

namespace archdiff::cli {

/// Workflows depend on these numbers. A higher one outranks a lower.
enum class ExitStatus : std::uint8_t {
  Passed = 0,   // the comparison was made and no gate was hit
  GateHit = 1,  // a --fail-on gate was hit
  Trouble = 2,  // the job could not be done, or not all of it
};

}  // namespace archdiff::cli
