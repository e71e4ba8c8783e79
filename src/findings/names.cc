#include "findings/names.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <optional>
#include <span>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "support/text.h"

// Names that differ in one part only are merged, first where that part differs by a number, then
// where it is another word. Each merge is exact, so a pattern never claims a name that is not
// there.
namespace archdiff::findings {
namespace {

constexpr std::string_view kDigits = "0123456789";
constexpr std::size_t kMaxParts = 24;
constexpr std::size_t kMaxRuns = 8;
constexpr std::size_t kMaxWords = 4;
constexpr std::size_t kPatternsShown = 3;

struct Pattern {
  std::vector<std::string> parts;
  std::size_t names = 1;
};

struct Numbered {
  std::string_view before;
  std::uint64_t number = 0;
  std::string_view after;
};

/// Splits at the last number. One with leading zeros would not read back the same.
std::optional<Numbered> numbered(std::string_view part) {
  const std::size_t last = part.find_last_of(kDigits);
  if (last == std::string_view::npos) return std::nullopt;
  const std::size_t first = part.find_last_not_of(kDigits, last) + 1;
  if (last - first > 8 || (part[first] == '0' && last > first)) return std::nullopt;
  Numbered result{.before = part.substr(0, first), .after = part.substr(last + 1)};
  std::from_chars(&part[first], &part[last] + 1, result.number);
  return result;
}

std::string merged_part(std::span<Pattern* const> group, std::size_t at, bool by_number) {
  if (!by_number) {
    std::vector<std::string_view> words;
    for (const Pattern* pattern : group) words.emplace_back(pattern->parts[at]);
    return fmt::format("{{{}}}", fmt::join(words, ","));
  }
  std::vector<std::uint64_t> numbers;
  for (const Pattern* pattern : group) numbers.push_back(numbered(pattern->parts[at])->number);
  const Numbered first = *numbered(group.front()->parts[at]);
  return fmt::format("{}{}{}", first.before, fold_numbers(std::move(numbers)), first.after);
}

/// What patterns must share to be merged at part `at`; nothing if this one cannot be.
std::optional<std::string> merge_key(const Pattern& pattern, std::size_t at, bool by_number) {
  const std::span parts(pattern.parts);
  if (at >= parts.size() || parts[at].contains('{')) return std::nullopt;
  std::string hole = "*";
  if (by_number) {
    const auto part = numbered(parts[at]);
    if (!part) return std::nullopt;
    hole = fmt::format("{}*{}", part->before, part->after);
  } else if (parts.size() == 1) {
    return std::nullopt;
  }
  return fmt::format("{}\n{}\n{}", fmt::join(parts.first(at), "."), hole,
                     fmt::join(parts.subspan(at + 1), "."));
}

void merge_at(std::vector<Pattern>& patterns, std::size_t at, bool by_number) {
  std::map<std::string, std::vector<Pattern*>> groups;
  for (Pattern& pattern : patterns) {
    if (auto key = merge_key(pattern, at, by_number)) groups[std::move(*key)].push_back(&pattern);
  }
  for (const auto& [key, group] : groups) {
    if (group.size() == 1 || (!by_number && group.size() > kMaxWords)) continue;
    group.front()->parts[at] = merged_part(group, at, by_number);
    for (Pattern* other : std::span(group).subspan(1)) {
      group.front()->names += other->names;
      other->names = 0;
    }
  }
  std::erase_if(patterns, [](const Pattern& pattern) { return pattern.names == 0; });
}

template <typename T>
void sort_unique(std::vector<T>& values) {
  std::ranges::sort(values);
  values.erase(std::ranges::unique(values).begin(), values.end());
}

}  // namespace

std::vector<std::string> patterns_of(std::vector<std::string> names) {
  sort_unique(names);
  if (names.size() < 2) return names;
  std::vector<Pattern> patterns;
  std::size_t most_parts = 0;
  for (const std::string& name : names) {
    const std::vector<std::string_view> parts = split(name, '.');
    patterns.push_back({.parts = {parts.begin(), parts.end()}});
    most_parts = std::max(most_parts, std::min(parts.size(), kMaxParts));
  }
  for (const bool by_number : {true, false}) {
    for (std::size_t at = most_parts; at-- > 0;) merge_at(patterns, at, by_number);
  }
  std::ranges::stable_sort(patterns, std::greater(), &Pattern::names);
  names.clear();
  for (const Pattern& pattern : patterns)
    names.push_back(fmt::to_string(fmt::join(pattern.parts, ".")));
  return names;
}

std::string fold_names(std::vector<std::string> names) {
  std::vector<std::string> patterns = patterns_of(std::move(names));
  if (patterns.size() > kPatternsShown) {
    patterns.resize(kPatternsShown);
    patterns.emplace_back("…");
  }
  return fmt::to_string(fmt::join(patterns, ", "));
}

std::string fold_numbers(std::vector<std::uint64_t> numbers) {
  sort_unique(numbers);
  if (numbers.size() == 1) return std::to_string(numbers.front());
  std::vector<std::string> runs;
  for (std::size_t first = 0; first < numbers.size();) {
    if (runs.size() == kMaxRuns) return fmt::format("{{{},…}}", fmt::join(runs, ","));
    std::size_t last = first;
    while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1) ++last;
    runs.push_back(first == last ? std::to_string(numbers[first])
                                 : fmt::format("{}-{}", numbers[first], numbers[last]));
    first = last + 1;
  }
  return fmt::format("{{{}}}", fmt::join(runs, ","));
}

std::string mask_numbers(std::string_view name) {
  std::string masked;
  bool in_number = false;
  for (const char byte : name) {
    const bool digit = byte >= '0' && byte <= '9';
    if (!digit || !in_number) masked += digit ? '*' : byte;
    in_number = digit;
  }
  return masked;
}

std::vector<std::size_t> layer_ends(std::string_view module) {
  std::vector<std::size_t> ends;
  for (std::size_t start = 0, parts = 0; start < module.size() && parts < kMaxParts; ++parts) {
    const std::size_t end = std::min(module.find('.', start), module.size());
    const std::string_view part = module.substr(start, end - start);
    // Keras and Flax say "block_3" where PyTorch says "block.3".
    const std::string_view number = part.substr(part.rfind('_') + 1);
    const bool is_inner_name = number.size() < part.size() && end == module.size() && !ends.empty();
    if (!number.empty() && number.find_first_not_of(kDigits) == std::string_view::npos &&
        !is_inner_name) {
      ends.push_back(end);
    }
    start = end + 1;
  }
  return ends;
}

std::string_view layer_of(std::string_view module) {
  if (module.find_first_of(kDigits) == std::string_view::npos) return {};
  const std::vector<std::size_t> ends = layer_ends(module);
  return module.substr(0, ends.empty() ? 0 : ends.front());
}

std::string_view common_module(std::string_view first, std::string_view second) {
  const auto shared =
      static_cast<std::size_t>(std::ranges::mismatch(first, second).in1 - first.begin());
  const auto ends_part = [&](std::string_view name) {
    return shared == name.size() || name[shared] == '.';
  };
  if (ends_part(first) && ends_part(second)) return first.substr(0, shared);
  const std::size_t dot = first.substr(0, shared).rfind('.');
  return first.substr(0, dot == std::string_view::npos ? 0 : dot);
}

}  // namespace archdiff::findings
