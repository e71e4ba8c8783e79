#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace archdiff::trials {

/// What the models were run with. With several of these, the last.
enum class WeightsUsed : std::uint8_t { None, Own, Base, Seeded };

constexpr auto enum_names(WeightsUsed /*unused*/) {
  return std::to_array<std::string_view>({"none", "own", "base", "seeded"});
}

}  // namespace archdiff::trials
