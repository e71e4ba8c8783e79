#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace archdiff {

enum class Side : std::uint8_t { Base, Head };

inline constexpr std::array kSides{Side::Base, Side::Head};

constexpr Side opposite(Side side) {
  return side == Side::Base ? Side::Head : Side::Base;
}

constexpr std::string_view name_of(Side side) {
  return side == Side::Base ? "base" : "head";
}

/// One T for each side of a comparison.
template <typename T>
struct Sides {
  T base{};
  T head{};

  T& operator[](Side side) { return side == Side::Base ? base : head; }
  const T& operator[](Side side) const { return side == Side::Base ? base : head; }
  bool operator==(const Sides&) const = default;
};

}  // namespace archdiff
