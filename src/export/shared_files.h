#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "export/export.h"

namespace archdiff::exports {

/// A model, or its data, that both sides reach through `link`. It is equal to itself whatever the
/// pull request did.
struct SharedFile {
  std::string name;
  bool was_written = false;  // by this run
};

std::vector<SharedFile> shared_files(const Sides<const Export*>& exports,
                                     std::chrono::system_clock::time_point start_of_run);

}  // namespace archdiff::exports
