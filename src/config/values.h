#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "config/config.h"
#include "support/enum_names.h"
#include "support/error.h"

// The values that flags and the configuration share. Each function throws Error for a bad one.
namespace archdiff::config {

/// A value as the user wrote it.
struct Text {
  std::string value;
  std::string origin;  // the flag, or the file and line

  /// Throws: this is not `what`, as in "a number".
  [[noreturn]] void refuse(std::string_view what, std::string_view remedy) const;
};

/// The position of `text` among `choices`. A refusal gives the nearest spelling.
std::size_t choose(const Text& text, std::string_view what,
                   std::span<const std::string_view> choices);

/// The spelling among `choices` that `word` is probably a slip for. Empty if there is none.
std::string_view nearest(std::string_view word, std::span<const std::string_view> choices);

template <NamedEnum Enum>
Enum to_enum(const Text& text, std::string_view what) {
  return static_cast<Enum>(choose(text, what, enum_names(Enum{})));
}

bool to_bool(const Text& text);
std::int64_t to_integer(const Text& text, std::int64_t least, std::int64_t most);
/// A size for the symbol `name`, or an expression of other symbols.
graph::DimSettings to_dimension(const std::string& name, const Text& text);

/// The parts of a range, as far as the user wrote them.
struct RangeText {
  std::optional<Text> min;
  std::optional<Text> max;
  std::optional<Text> step;
};
graph::SizeRange to_range(const RangeText& text);
/// Refuses a size that lies outside the range of its symbol. `origin` is where the two met.
void check_sizes(const graph::DimSettings& dims, std::string_view origin);

unsigned to_parallelism(const Text& text);
/// From 0 to 1, or from 0% to 100%.
double to_share(const Text& text);
double to_tolerance(const Text& text);
std::uint64_t to_bytes(const Text& text);
std::chrono::seconds to_duration(const Text& text);
metrics::Limit to_limit(const Text& text, metrics::Metric metric);

/// Each text may hold several words, between commas.
std::vector<report::Gate> to_gates(std::span<const Text> texts);
std::vector<std::string> to_targets(std::span<const Text> texts);
Ignored to_ignored(std::span<const Text> texts);

}  // namespace archdiff::config
