#include "support/text.h"

#include <charconv>

#include <fmt/format.h>
#include <utf8.h>

namespace archdiff {
namespace {

bool is_continuation(char byte) {
  return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80;
}

bool steers_display(char32_t code) {
  return code < 0x20 || (code >= 0x7F && code <= 0x9F) || code == 0x200E || code == 0x200F ||
         (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
}

std::string spell(char32_t code) {
  if (code == '\n') return "\\n";
  if (code == '\r') return "\\r";
  if (code == '\t') return "\\t";
  const auto number = static_cast<unsigned>(code);
  return code < 0x80 ? fmt::format("\\x{:02x}", number) : fmt::format("\\u{:04x}", number);
}

std::string spell_controls(std::string_view valid) {
  std::string result;
  result.reserve(valid.size());
  for (const auto* at = valid.begin(); at != valid.end();) {
    const auto* const start = at;
    const char32_t code = utf8::unchecked::next(at);
    steers_display(code) ? result.append(spell(code)) : result.append(start, at);
  }
  return result;
}

}  // namespace

std::string valid_utf8(std::string_view text) {
  std::string result;
  while (true) {
    const auto* const invalid = utf8::find_invalid(text.begin(), text.end());
    result.append(text.begin(), invalid);
    if (invalid == text.end()) return result;
    result += fmt::format("\\x{:02x}", static_cast<unsigned char>(*invalid));
    text = {invalid + 1, text.end()};
  }
}

std::string printable(std::string_view text) {
  std::string line = spell_controls(valid_utf8(text));
  // Runners obey "##[" and "##vso[" anywhere in a line, and "::" at its start.
  for (const std::string_view command : {"##[", "##vso["}) {
    for (auto at = line.find(command); at != std::string::npos; at = line.find(command, at)) {
      line.insert(at + command.size() - 1, "\\");
    }
  }
  if (trim(line).starts_with("::")) line.insert(line.find("::"), "\\");
  return line;
}

std::string shorten(std::string_view text, std::size_t max_bytes) {
  constexpr std::string_view mark = "…";
  if (text.size() <= max_bytes) return std::string(text);
  if (max_bytes < mark.size()) return {};
  std::size_t end = max_bytes - mark.size();
  while (end > 0 && is_continuation(text[end])) --end;
  return std::string(text.substr(0, end)).append(mark);
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view space = " \t\r\n";
  const std::size_t start = text.find_first_not_of(space);
  if (start == std::string_view::npos) return {};
  return text.substr(start, text.find_last_not_of(space) + 1 - start);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (auto at = text.find(separator); at != std::string_view::npos; at = text.find(separator)) {
    parts.push_back(text.substr(0, at));
    text.remove_prefix(at + 1);
  }
  parts.push_back(text);
  return parts;
}

std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return result;
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return value;
}

}  // namespace archdiff
