#pragma once

#include <string>

#include "runtime/run_error.h"

namespace archdiff::runtime {

/// Reads a message of the runtime: whose fault it is, at which node, and the words that a person
/// needs.
RunError refusal(std::string message);

}  // namespace archdiff::runtime
