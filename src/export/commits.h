#pragma once

#include <string>
#include <vector>

#include "forge/ci_context.h"
#include "support/sides.h"
#include "workspace/repository.h"

namespace archdiff::exports {

struct Commits {
  Sides<std::string> sha;
  bool head_is_working_tree = false;
  bool head_is_the_events = false;
  std::vector<std::string> warnings;
};

/// `refs` are --base and --head. Where one is empty the event decides, and failing that the default
/// branch and the working tree. Fetches what is missing, and throws Error if that is not enough.
Commits choose_commits(const workspace::Repository& repository, const Sides<std::string>& refs,
                       const forge::EventCommits& event);

}  // namespace archdiff::exports
