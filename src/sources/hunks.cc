#include "sources/hunks.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <ranges>

#include "sources/paths.h"
#include "support/text.h"

namespace archdiff::sources {
namespace {

/// With more, two values may meet by chance.
constexpr std::size_t kMostHunks = 200;

/// Names and numbers, in lower case.
std::vector<std::string> values_in(std::string_view text) {
  std::string spaced = lower_case(text);
  std::ranges::replace_if(
      spaced,
      [](unsigned char c) {
        return std::isalnum(c) == 0 && !std::string_view("-._").contains(static_cast<char>(c));
      },
      ' ');
  std::vector<std::string> values;
  for (const std::string_view word : split(spaced, ' ')) {
    if (!word.empty()) values.emplace_back(word);
  }
  return values;
}

std::optional<double> number_in(std::string word) {
  std::erase(word, '_');
  double number = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
  return error == std::errc() && end == word.data() + word.size() ? std::optional(number)
                                                                  : std::nullopt;
}

/// A number as near as a float32 is, or a name in any case: `Gelu` is in `F.gelu`.
bool has_value(std::string_view line, const std::string& value) {
  const std::optional<double> number = number_in(value);
  return std::ranges::any_of(values_in(line), [&](const std::string& word) {
    const std::optional<double> other = number_in(word);
    if (!number) return value.size() > 2 && word.contains(value);
    return other && std::abs(*other - *number) <= 1e-6 * std::abs(*number);
  });
}

}  // namespace

Hunks::Hunks(const Tree& tree, Sides<Code*> code) : code_(code) {
  for (const Hunk& hunk : tree.hunks) {
    Sides<Lines> lines;
    for (const Side side : kSides) {
      if (hunk.lines[side].count > 0 && !belongs_to_tests(hunk.path[side]))
        lines[side] = code[side]->changes_in(hunk.path[side], hunk.lines[side]);
    }
    if (!lines.base.empty() || !lines.head.empty()) hunks_.push_back(std::move(lines));
    if (hunks_.size() > kMostHunks) return;
  }
}

std::optional<SourceLine> Hunks::line_with_values(std::string_view summary) const {
  const std::size_t arrow = summary.find("→");
  if (arrow == std::string_view::npos || hunks_.size() > kMostHunks) return std::nullopt;
  const Sides words{values_in(summary.substr(0, arrow)), values_in(summary.substr(arrow))};
  if (words.base.empty() || words.head.empty()) return std::nullopt;
  const Sides values{words.base.back(), words.head.front()};

  Lines found;
  for (const Sides<Lines>& hunk : hunks_) {
    const auto find = [&](Side side, const std::string& value) {
      const auto line = std::ranges::find_if(hunk[side], [&](const SourceLine& each) {
        return has_value(code_[side]->text_of(each), value);
      });
      return line == hunk[side].end() ? nullptr : &*line;
    };
    const SourceLine* line = find(Side::Head, values.head);
    if (line != nullptr && find(Side::Base, values.base) != nullptr &&
        (find(Side::Base, values.head) == nullptr || find(Side::Head, values.base) == nullptr))
      found.push_back(*line);
  }
  return found.size() == 1 ? std::optional(found.front()) : std::nullopt;
}

std::optional<SourceLine> Hunks::only_line() const {
  if (hunks_.size() != 1) return std::nullopt;
  return (hunks_.front().head.empty() ? hunks_.front().base : hunks_.front().head).front();
}

}  // namespace archdiff::sources
