#pragma once

#include <string>

#include "runtime/run_error.h"

namespace archdiff::runtime {

/// Reads a message of the runtime: whose fault it is, at which node, and the words that a person
/// needs. `names_library`: the user chose this runtime.
RunError refusal(std::string message, bool names_library);

}  // namespace archdiff::runtime
