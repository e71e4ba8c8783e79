#pragma once

#include <cstdint>
#include <memory>

#include "forge/forge.h"

namespace archdiff::forge {

std::unique_ptr<Forge> connect_to_gitlab(const Access& access, std::int64_t merge_request);

}  // namespace archdiff::forge
