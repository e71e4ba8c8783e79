#include "sources/python_file.h"

#include <algorithm>
#include <cctype>
#include <ranges>

#include "support/text.h"

namespace archdiff::sources {
namespace {

constexpr std::uint32_t kLongestStatement = 40;

bool is_name_part(char byte) {
  return std::isalnum(static_cast<unsigned char>(byte)) != 0 || byte == '_' ||
         static_cast<unsigned char>(byte) >= 0x80;
}

std::string_view leading_name(std::string_view text) {
  return {text.begin(), std::ranges::find_if_not(text, is_name_part)};
}

std::string_view without_comment(std::string_view code) {
  return code.substr(0, code.find('#'));
}

}  // namespace

PythonFile::PythonFile(std::string_view text) {
  if (constexpr std::string_view mark = "\xEF\xBB\xBF"; text.starts_with(mark))
    text.remove_prefix(mark.size());
  std::vector<std::pair<std::size_t, std::size_t>> open;  // the indentation of each definition
  for (const std::string_view whole : split(text, '\n')) {
    const std::string_view code = lines_.emplace_back(trim(whole));
    // The bracket that ends a long signature stands as far left as its "def".
    if (code.empty() || std::string_view("#)]").contains(code.front())) continue;
    const auto number = static_cast<std::uint32_t>(lines_.size());
    const std::size_t indentation = whole.find_first_not_of(" \t");
    while (!open.empty() && open.back().first >= indentation) open.pop_back();

    for (const std::string_view keyword : {"class ", "def "}) {
      if (!code.starts_with(keyword)) continue;
      open.emplace_back(indentation, definitions_.size());
      definitions_.push_back(
          {std::string(leading_name(code.substr(keyword.size()))), keyword == "class ", {number}});
    }
    for (const auto& [depth, index] : open)
      definitions_[index].lines.count = number - definitions_[index].lines.first + 1;
  }
}

std::string_view PythonFile::line(std::uint32_t number) const {
  return number >= 1 && number <= lines_.size() ? lines_[number - 1] : std::string_view();
}

std::uint32_t PythonFile::only_line(std::string_view text) const {
  if (std::ranges::count(lines_, text) != 1) return 0;
  return static_cast<std::uint32_t>(std::ranges::find(lines_, text) - lines_.begin()) + 1;
}

Range PythonFile::statement(std::uint32_t first) const {
  int depth = 0;
  for (std::uint32_t count = 1; count <= kLongestStatement; ++count) {
    for (const char byte : without_comment(line(first + count - 1)))
      depth += std::string_view("([{").contains(byte)   ? 1
               : std::string_view(")]}").contains(byte) ? -1
                                                        : 0;
    if (depth <= 0) return {first, count};
  }
  return {first, 1};
}

const Definition* PythonFile::around(std::uint32_t number, bool is_class) const {
  for (const Definition& definition : definitions_ | std::views::reverse) {
    if (definition.is_class == is_class && definition.lines.contains(number)) return &definition;
  }
  return nullptr;
}

std::vector<Name> names_in(std::string_view code) {
  code = without_comment(code);
  std::vector<Name> names;
  for (std::size_t at = 0; at < code.size();) {
    const std::string_view text = leading_name(code.substr(at));
    const std::string_view before = code.substr(0, at);
    at += std::max<std::size_t>(text.size(), 1);
    if (text.empty() || before.ends_with("def ")) continue;
    const bool is_owned = before.ends_with('.') || before.ends_with('"') || before.ends_with('\'');
    names.push_back({text, before.ends_with("self.") ? Name::Owner::Self
                           : is_owned                ? Name::Owner::Other
                                                     : Name::Owner::None});
  }
  return names;
}

}  // namespace archdiff::sources
