#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "support/sides.h"

namespace archdiff::notes {

/// Of a longer text, stable_text() changes nothing.
inline constexpr std::size_t kMaxTextBytes = std::size_t{64} << 10U;

/// `text` without what differs between two exports of the same code: times, folders and UUIDs. Each
/// becomes "…".
std::string stable_text(std::string_view text);

/// Each text, cut to about `max_bytes` around the first place where the two differ.
Sides<std::string> around_difference(Sides<std::string_view> texts, std::size_t max_bytes);

}  // namespace archdiff::notes
