#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "support/enum_names.h"

namespace archdiff::config {

enum class CommentMode : std::uint8_t { Always, OnChange, OnConcern, Never };

constexpr auto enum_names(CommentMode /*unused*/) {
  return std::to_array<std::string_view>({"always", "on-change", "on-concern", "never"});
}

}  // namespace archdiff::config
