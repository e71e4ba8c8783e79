#pragma once

#include <filesystem>

#include "results/results.h"
#include "trials/inputs.h"

namespace archdiff::judge {

/// Writes a trial's inputs under `root` / `folder`, and its models unless they are the user's own
/// files. Nothing if numpy has no type for an input. Throws Error.
std::optional<results::WitnessFiles> write_witness(const diff::Pair& pair,
                                                   const trials::Inputs& inputs,
                                                   const trials::Trial& trial,
                                                   const std::filesystem::path& root,
                                                   const std::filesystem::path& folder);

}  // namespace archdiff::judge
