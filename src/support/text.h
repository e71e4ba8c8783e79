#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/format.h>

namespace archdiff {

/// `text` with each byte that is not UTF-8 spelled as `\xNN`.
std::string valid_utf8(std::string_view text);

/// Untrusted text as one harmless line for a terminal or a CI log: valid UTF-8, with control and
/// text-direction characters spelled out, and nothing that a runner would take for a command.
std::string printable(std::string_view text);

/// At most `max_bytes` of `text`, cut between characters and marked with "…" if it was longer.
std::string shorten(std::string_view text, std::size_t max_bytes);

std::string_view trim(std::string_view text);

std::vector<std::string_view> split(std::string_view text, char separator);

/// Of ASCII letters only, as hosts, extensions and units are compared.
std::string lower_case(std::string_view text);

/// "1,234,567".
std::string with_commas(std::integral auto number) {
  return fmt::format("{}", fmt::group_digits(number));
}

/// Nothing unless all of `text` is one.
std::optional<std::int64_t> parse_integer(std::string_view text);

}  // namespace archdiff
