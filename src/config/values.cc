#include "config/values.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <limits>
#include <numeric>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "support/text.h"
#include "targets/table.h"

namespace archdiff::config {
namespace {

constexpr std::size_t kMaxQuotedBytes = 80;

struct Unit {
  std::string_view name;  // in lower case
  double factor;
};

// A KB is what it is in the reports.
constexpr auto kByteUnits = std::to_array<Unit>({{"", 1},
                                                 {"b", 1},
                                                 {"kb", 0x1p10},
                                                 {"mb", 0x1p20},
                                                 {"gb", 0x1p30},
                                                 {"tb", 0x1p40},
                                                 {"kib", 0x1p10},
                                                 {"mib", 0x1p20},
                                                 {"gib", 0x1p30},
                                                 {"tib", 0x1p40}});
constexpr auto kCountUnits =
    std::to_array<Unit>({{"", 1}, {"k", 1e3}, {"m", 1e6}, {"g", 1e9}, {"t", 1e12}});
constexpr auto kLatencyUnits = std::to_array<Unit>({{"us", 1e-3}, {"ms", 1}, {"s", 1e3}});
constexpr auto kTimeUnits =
    std::to_array<Unit>({{"", 1}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}});
constexpr auto kPercent = std::to_array<Unit>({{"%", 1}});
constexpr auto kNoUnit = std::to_array<Unit>({{"", 1}});

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::ranges::iota(row, 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = row[i];
      row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

/// A number that is not negative, followed by one of `units`.
std::optional<double> quantity(std::string_view text, std::span<const Unit> units) {
  text = trim(text);
  if (text.starts_with('+')) text.remove_prefix(1);
  double number = 0;
  const auto [rest, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || std::isnan(number) || number < 0 || number > 1e18)
    return std::nullopt;

  std::string_view suffix = trim({rest, text.end()});
  for (const std::string_view no_break_space : {"\u00a0", "\u202f"}) {
    if (suffix.starts_with(no_break_space)) suffix.remove_prefix(no_break_space.size());
  }
  const auto unit = std::ranges::find(units, lower_case(suffix), &Unit::name);
  return unit == units.end() ? std::nullopt : std::optional(number * unit->factor);
}

std::vector<Text> words_of(std::span<const Text> texts) {
  std::vector<Text> words;
  for (const Text& text : texts) {
    for (const std::string_view word : split(text.value, ',')) {
      if (!trim(word).empty()) words.push_back({std::string(trim(word)), text.origin});
    }
  }
  return words;
}

}  // namespace

void Text::refuse(std::string_view what, std::string_view remedy) const {
  throw Error(origin, fmt::format("'{}' is not {}", shorten(value, kMaxQuotedBytes), what), remedy);
}

std::string_view nearest(std::string_view word, std::span<const std::string_view> choices) {
  const std::string slip = lower_case(word.substr(0, kMaxQuotedBytes));
  std::string_view best;
  std::size_t least = std::numeric_limits<std::size_t>::max();
  for (const std::string_view choice : choices) {
    const std::size_t distance = edit_distance(slip, choice);
    const bool overlaps = slip.size() > 2 && (choice.contains(slip) || slip.contains(choice));
    if (distance < least && (overlaps || 2 * distance <= choice.size())) {
      best = choice;
      least = distance;
    }
  }
  return best;
}

std::size_t choose(const Text& text, std::string_view what,
                   std::span<const std::string_view> choices) {
  const auto found = std::ranges::find(choices, trim(text.value));
  if (found != choices.end()) return found - choices.begin();
  const std::string_view guess = nearest(text.value, choices);
  text.refuse(what, guess.empty() ? fmt::format("Use one of: {}.", fmt::join(choices, ", "))
                                  : fmt::format("Did you mean '{}'?", guess));
}

bool to_bool(const Text& text) {
  constexpr auto words =
      std::to_array<std::string_view>({"false", "true", "no", "yes", "off", "on"});
  return choose({lower_case(text.value), text.origin}, "true or false", words) % 2 == 1;
}

std::int64_t to_integer(const Text& text, std::int64_t least, std::int64_t most) {
  const std::optional<std::int64_t> number = parse_integer(trim(text.value));
  if (!number || *number < least || *number > most) {
    text.refuse("a whole number in range", fmt::format("Give one from {} to {}.", least, most));
  }
  return *number;
}

graph::DimSettings to_dimension(const std::string& name, const Text& text) {
  // A lone word is more likely a slip than a symbol, so it takes an operator: "seq + 0".
  const graph::SizeExpression expression(text.value);
  if (expression.is_symbol() || expression.symbols().empty() || quantity(text.value, kNoUnit))
    return {.sizes = {{name, to_integer(text, 0, std::numeric_limits<std::int32_t>::max())}}};
  if (expression.symbols().contains(name))
    text.refuse("a size", "An expression cannot hold the symbol that it defines.");
  return {.formulas = {{name, text.value}}};
}

graph::SizeRange to_range(const RangeText& text) {
  constexpr std::int64_t most = std::numeric_limits<std::int32_t>::max();
  graph::SizeRange range;
  if (text.step) range.step = to_integer(*text.step, 1, most);
  if (range.step > 1) range.min = range.step;
  if (text.min) range.min = to_integer(*text.min, 0, most);
  if (text.max) range.max = to_integer(*text.max, 0, most);
  if (range.max < range.min) {
    text.max->refuse("a possible 'max'",
                     fmt::format("The sizes start at {}: give at least that.", range.min));
  }
  return range;
}

void check_sizes(const graph::DimSettings& dims, std::string_view origin) {
  for (const auto& [name, size] : dims.sizes) {
    const auto range = dims.ranges.find(name);
    if (range == dims.ranges.end() || range->second.contains(size)) continue;
    throw Error(origin,
                fmt::format("the size {} of '{}' is not among its 'sizes'", size,
                            shorten(name, kMaxQuotedBytes)),
                fmt::format("Give one that is, such as {}, or widen the range.",
                            range->second.at_least(size)));
  }
}

unsigned to_parallelism(const Text& text) {
  return static_cast<unsigned>(to_integer(text, 1, 1024));
}

double to_share(const Text& text) {
  const auto percent = quantity(text.value, kPercent);
  const auto share = percent ? std::optional(*percent / 100) : quantity(text.value, kNoUnit);
  if (!share || *share > 1) text.refuse("a share", "Write it as in 5%, and at most 100%.");
  return *share;
}

double to_tolerance(const Text& text) {
  const auto number = quantity(text.value, kNoUnit);
  if (!number) text.refuse("a tolerance", "Give a number that is not negative, such as 1e-5.");
  return *number;
}

std::uint64_t to_bytes(const Text& text) {
  const auto bytes = quantity(text.value, kByteUnits);
  if (!bytes || *bytes < 1 || *bytes > 1e18) text.refuse("a size", "Write it as in '4 GiB'.");
  return static_cast<std::uint64_t>(*bytes);
}

std::chrono::seconds to_duration(const Text& text) {
  constexpr double week = 7 * 24 * 3600;
  const auto seconds = quantity(text.value, kTimeUnits);
  if (!seconds || *seconds == 0 || *seconds > week) {
    text.refuse("a time between a second and a week", "Write it as in '90s', '20m' or '2h'.");
  }
  return std::chrono::seconds(static_cast<std::int64_t>(std::ceil(*seconds)));
}

metrics::Limit to_limit(const Text& text, metrics::Metric metric) {
  if (const auto percent = quantity(text.value, kPercent)) return {.amount = *percent / 100};

  std::span<const Unit> units = kCountUnits;
  std::string_view example = "20 or 1.5M";
  if (metric == metrics::Metric::Latency) {
    units = kLatencyUnits;
    example = "2 ms";
  } else if (name_of(metric).ends_with("_bytes")) {
    units = kByteUnits;
    example = "10 MB";
  }
  const auto amount = quantity(text.value, units);
  // Whoever writes 0.05 means a share, not a twentieth of a byte.
  const auto bare = quantity(text.value, kNoUnit);
  if (!amount || (bare && *bare != std::floor(*bare))) {
    text.refuse(fmt::format("a threshold for {}", name_of(metric)),
                fmt::format("Give a share such as 5%, an amount such as {}, or off.", example));
  }
  return {.amount = *amount, .relative = false};
}

std::vector<report::Gate> to_gates(std::span<const Text> texts) {
  constexpr auto names = enum_names(report::Gate{});
  std::vector<std::string_view> choices(names.begin(), names.end());
  choices.emplace_back("never");

  const std::vector<Text> words = words_of(texts);
  std::vector<report::Gate> gates;
  for (const Text& word : words) {
    const std::size_t choice = choose(word, "a gate", choices);
    if (choice < names.size()) {
      gates.push_back(static_cast<report::Gate>(choice));
    } else if (words.size() > 1) {
      word.refuse("valid beside other gates", "Remove it, or the others.");
    }
  }
  return gates;
}

std::vector<std::string> to_targets(std::span<const Text> texts) {
  const std::vector<std::string_view> known = targets::target_names();
  std::vector<std::string> names;
  for (const Text& word : words_of(texts)) {
    // The nearest spelling would be another release.
    if (!std::ranges::contains(known, word.value))
      word.refuse("a known target", fmt::format("Use one of: {}.", fmt::join(known, ", ")));
    if (!std::ranges::contains(names, word.value)) names.push_back(word.value);
  }
  return names;
}

Ignored to_ignored(std::span<const Text> texts) {
  constexpr auto choices =
      std::to_array<std::string_view>({"weights", "port-names", "results", "metadata", "files"});
  Ignored ignored;
  for (const Text& word : words_of(texts)) {
    const std::array flags{&ignored.weights, &ignored.port_names, &ignored.results,
                           &ignored.metadata, &ignored.files};
    *flags.at(choose(word, "something to ignore", choices)) = true;
  }
  return ignored;
}

}  // namespace archdiff::config
