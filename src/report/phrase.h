#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace archdiff::report {

/// A line for people, which keeps our words apart from the model's names so that each format can
/// set the names as code. Neither holds markup: renderers escape both.
struct Phrase {
  struct Span {
    std::string text;
    bool is_code = false;

    auto operator<=>(const Span&) const = default;
  };
  std::vector<Span> spans;

  Phrase& words(std::string_view text) {
    if (text.empty()) return *this;
    if (spans.empty() || spans.back().is_code) spans.emplace_back();
    spans.back().text += text;
    return *this;
  }
  Phrase& code(std::string_view text) {
    spans.push_back({std::string(text), true});
    return *this;
  }
  Phrase& append(const Phrase& other) {
    for (const Span& span : other.spans) span.is_code ? code(span.text) : words(span.text);
    return *this;
  }
  std::string plain() const {
    std::string text;
    for (const Span& span : spans) text += span.text;
    return text;
  }
  bool empty() const { return spans.empty(); }
  auto operator<=>(const Phrase&) const = default;
};

}  // namespace archdiff::report
