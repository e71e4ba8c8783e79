#include "report/patterns.h"

#include <algorithm>
#include <map>
#include <optional>
#include <span>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "graph/dotted_name.h"

// Names that differ in one part only are merged, first where that part differs by a number, then
// where it is another word. Each merge is exact, so a pattern never claims a name that is not
// there.
namespace archdiff::report {
namespace {

constexpr std::size_t kMaxParts = 24;
constexpr std::size_t kMaxRuns = 8;
constexpr std::size_t kMaxWords = 4;
constexpr std::size_t kPatternsShown = 3;

struct Pattern {
  std::vector<std::string> parts;
  std::size_t names = 1;
};

std::string merged_part(std::span<Pattern* const> group, std::size_t at, bool by_number) {
  if (!by_number) {
    std::vector<std::string_view> words;
    for (const Pattern* pattern : group) words.emplace_back(pattern->parts[at]);
    return fmt::format("{{{}}}", fmt::join(words, ","));
  }
  std::vector<std::uint64_t> numbers;
  for (const Pattern* pattern : group)
    numbers.push_back(graph::split_at_number(pattern->parts[at])->number);
  const graph::NumberedPart first = *graph::split_at_number(group.front()->parts[at]);
  return fmt::format("{}{}{}", first.before, fold_numbers(std::move(numbers)), first.after);
}

/// What patterns must share to be merged at part `at`; nothing if this one cannot be.
std::optional<std::string> merge_key(const Pattern& pattern, std::size_t at, bool by_number) {
  const std::span parts(pattern.parts);
  if (at >= parts.size() || parts[at].contains('{')) return std::nullopt;
  std::string hole = "*";
  if (by_number) {
    const auto part = graph::split_at_number(parts[at]);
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
    const std::vector<std::string_view> parts = graph::DottedName(name).parts();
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

Phrase place_phrase(const graph::Model& model, const std::vector<graph::NodeId>& nodes) {
  std::vector<std::string> modules;
  for (const graph::NodeId node : nodes) {
    if (std::string module = module_path(model, node);
        !module.empty() && module != "model")  // the outermost says nothing
      modules.push_back(std::move(module));
  }
  if (modules.empty()) return {};
  return Phrase().words(" in ").code(fold_names(std::move(modules)));
}

}  // namespace archdiff::report
