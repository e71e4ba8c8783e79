#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "forge/forge.h"

namespace archdiff::forge {

std::unique_ptr<Forge> connect_to_github(const Access& access, std::int64_t pull_request);

/// The open pull requests whose head is still the commit, branch and repository that `run` was
/// for. There are several only where one branch is proposed to several others.
std::vector<std::int64_t> pull_requests_of(const TriggeringRun& run, const Access& access);

}  // namespace archdiff::forge
