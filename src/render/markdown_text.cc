#include "render/markdown_text.h"

#include <algorithm>
#include <cctype>
#include <span>
#include <utility>

#include <fmt/format.h>

#include "render/source_text.h"
#include "support/text.h"

namespace archdiff::render::markdown {
namespace {

constexpr std::size_t kMaxName = 200;
constexpr std::size_t kMaxLine = 2'000;
constexpr std::size_t kMaxLogLine = 300;
constexpr std::size_t kMaxDiffLines = 40;
constexpr std::size_t kMaxLabel = 48;

bool is_alphanumeric(char byte) {
  return std::isalnum(static_cast<unsigned char>(byte)) != 0;
}

std::string bounded(std::string_view text, std::size_t max_bytes) {
  return shorten(printable(text), max_bytes);
}

std::size_t longest_backtick_run(std::string_view text) {
  std::size_t longest = 0;
  std::size_t run = 0;
  for (const char byte : text) {
    run = byte == '`' ? run + 1 : 0;
    longest = std::max(longest, run);
  }
  return longest;
}

void append_code(std::string& out, std::string_view text) {
  if (trim(text).empty()) text = "\"\"";
  const std::string ticks(longest_backtick_run(text) + 1, '`');
  const bool pad = ticks.size() > 1 || (text.starts_with(' ') && text.ends_with(' '));
  // Backticks that touch would be read as one run, and "$`" opens a formula.
  if (out.ends_with('`')) out += ' ';
  out += fmt::format("{0}{1}{2}{1}{0}", ticks, pad ? " " : "", text);
}

/// Forges find mentions, references, links and emoji after parsing, so escapes do not stop them.
bool is_active(std::string_view word) {
  const std::string lower = lower_case(word);
  for (std::size_t i = 0; i + 1 < word.size(); ++i) {
    const bool sigil = std::string_view("!&~%:^").contains(word[i]);
    if (sigil && (is_alphanumeric(word[i + 1]) || word[i + 1] == '"')) return true;
  }
  return word.find_first_of("@#$<`\\") != std::string_view::npos || lower.contains("://") ||
         lower.contains("www.") || lower.contains("gh-");
}

void append_word(std::string& out, std::string_view word) {
  if (is_active(word)) return append_code(out, shorten(word, kMaxName));
  for (std::size_t i = 0; i < word.size(); ++i) {
    const char byte = word[i];
    const bool inside = i > 0 && i + 1 < word.size() && is_alphanumeric(word[i - 1]) &&
                        is_alphanumeric(word[i + 1]);
    // Without its opening bracket no link can form, and "node[3]" stays readable in the source.
    const bool index = byte == '[' && inside && !word.contains("](") && !word.contains("]:");
    const bool special = std::string_view("*_~[>&").contains(byte);
    if (special && (byte != '_' || !inside) && !index) out += '\\';
    if (byte == '(' && out.ends_with(']')) out += '\\';
    out += byte;
  }
}

void append_words(std::string& out, std::string_view words) {
  bool first = true;
  for (const std::string_view word : split(words, ' ')) {
    if (!std::exchange(first, false)) out += ' ';
    append_word(out, word);
  }
}

/// Indented, it belongs to the list item above, and no line can begin with a quick action.
std::string fenced(std::string_view language, const auto& lines) {
  std::string body;
  for (std::string_view line : lines) {
    if (line.ends_with('\r')) line.remove_suffix(1);
    body += fmt::format("  {}\n", bounded(line, kMaxLogLine));
  }
  const std::string fence(std::max<std::size_t>(3, longest_backtick_run(body) + 1), '`');
  return fmt::format("  {0}{1}\n{2}  {0}\n", fence, language, body);
}

/// Mermaid reads "#35;" as a character, and gives meaning to most punctuation even in quotes.
std::string mermaid_label(std::string_view text) {
  std::string label;
  for (const char byte : bounded(text, kMaxLabel)) {
    const bool plain = is_alphanumeric(byte) || static_cast<unsigned char>(byte) >= 0x80 ||
                       std::string_view(" _.,=-").contains(byte);
    // "direction TB" is a statement wherever it stands in a line.
    plain && !label.ends_with("directio") ? label += byte
                                          : label += fmt::format("#{};", static_cast<int>(byte));
  }
  return trim(label).empty() ? "?" : label;
}

void append_side(std::string& out, std::span<const Box> boxes, Side side) {
  const char id = name_of(side).front();
  out += fmt::format("  subgraph {}\n    direction LR\n", side == Side::Base ? "Before" : "After");
  for (std::size_t i = 0; i < boxes.size(); ++i) {
    const Box& box = boxes[i];
    out += fmt::format("    {}{}[\"{}{}\"]{}\n", id, i, mermaid_label(box.label),
                       box.note.empty() ? "" : " · " + mermaid_label(box.note),
                       box.changed ? fmt::format(":::{}", name_of(side)) : "");
    for (const std::uint32_t source : box.reads) {
      if (source < i) out += fmt::format("    {0}{1} --> {0}{2}\n", id, source, i);
    }
  }
  out += "  end\n";
}

}  // namespace

std::string text(const Phrase& phrase) {
  std::string out;
  for (const Phrase::Span& span : phrase.spans) {
    if (out.size() >= kMaxLine) return out + " …";
    span.is_code ? append_code(out, bounded(span.text, kMaxName))
                 : append_words(out, bounded(span.text, kMaxLine));
  }
  return out;
}

std::string cell(const Phrase& phrase) {
  std::string out;
  for (const char byte : text(phrase)) byte == '|' ? out += "\\|" : out += byte;
  return out;
}

std::string text(const Line& line, const Linker& link) {
  std::string out = text(line.text);
  for (const Pointer& pointer : pointers_of(line)) {
    const std::string label = text(Phrase().code(pointer.label()));
    const std::string address = link ? link(*pointer.source) : "";
    out += fmt::format(" · {} {}{}", pointer.words,
                       address.empty() ? label : fmt::format("[{}]({})", label, address),
                       text(pointer.quote()));
  }
  return out;
}

std::string diff_block(std::span<const std::string> lines) {
  return fenced("diff", lines.first(std::min(lines.size(), kMaxDiffLines)));
}

std::string log_block(std::string_view log, std::size_t max_lines) {
  const std::vector<std::string_view> lines = split(trim(log), '\n');
  return fenced("text", std::span(lines).last(std::min(lines.size(), max_lines)));
}

std::string mermaid_block(const Picture& picture) {
  std::string out = "```mermaid\nflowchart TB\n";
  for (const Side side : kSides) append_side(out, picture[side], side);
  return out +
         "  Before ~~~ After\n"
         "  classDef base fill:#ffebe9,stroke:#cf222e,color:#1f2328\n"
         "  classDef head fill:#dafbe1,stroke:#1a7f37,color:#1f2328\n```\n";
}

std::string details(std::string_view summary, std::string_view body) {
  return fmt::format("<details><summary>{}</summary>\n\n{}\n\n</details>\n\n", summary, trim(body));
}

}  // namespace archdiff::render::markdown
