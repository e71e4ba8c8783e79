#include "notes/stable_text.h"

#include <algorithm>
#include <array>
#include <regex>

#include "support/text.h"

namespace archdiff::notes {
namespace {

// The first group of each is kept. Every repetition is bounded, since std::regex recurses on it.
constexpr auto kPatterns = std::to_array<const char*>({
    // 2026-01-02T03:04:05.678+01:00, 20260102_030405
    R"(()20\d\d[-/]?[01]\d[-/]?[0-3]\d[T_ -][0-2]\d[-:]?[0-5]\d([-:]?[0-6]\d([.,]\d{1,9})?)?(Z| ?[+-]\d\d:?\d\d)?)",
    // Fri Jan  2 03:04:05 2026; Fri, 02 Jan 2026 03:04:05
    R"(()((Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]{0,6},? )?(\d\d? )?(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6} {1,2}\d{1,4},?( \d{4})?,? \d\d?:\d\d(:\d\d)?( [AP]M)?)",
    // A date or a time that is no part of a name.
    R"((^|[^\w:/-])(20\d\d[-/]\d\d[-/]\d\d|\d\d?[./]\d\d?[./]20\d\d(,? \d\d?:\d\d(:\d\d)?)?|\d\d:\d\d:\d\d(\.\d{1,9})?))",
    // Seconds since 1970 look like any count, so they need a name that says what they are.
    R"((([Tt]ime|TIME|[Dd]ate|DATE|[Cc]reat|[Bb]uil[dt]|_at)\w{0,16}"? ?[:=] ?"?)\d{10,19}(\.\d{1,9})?)",
    R"(()[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})",
    // An absolute path, but for a last part that looks like the name of a file or a node.
    R"((^|["'\s=(\[,])(/[\w.@+~-]{1,255}(?=/)){1,32}(/[a-z0-9_][\w@+~-]{0,255}(?![\w.@+~-]))?)",
});

}  // namespace

std::string stable_text(std::string_view text) {
  std::string stable(text);
  if (text.size() > kMaxTextBytes) return stable;
  static const auto patterns = [] {
    std::array<std::regex, kPatterns.size()> compiled;
    std::ranges::copy(kPatterns, compiled.begin());
    return compiled;
  }();
  for (const std::regex& pattern : patterns) stable = std::regex_replace(stable, pattern, "$1…");
  return stable;
}

Sides<std::string> around_difference(Sides<std::string_view> texts, std::size_t max_bytes) {
  const auto same = static_cast<std::size_t>(std::ranges::mismatch(texts.base, texts.head).in1 -
                                             texts.base.begin());
  std::size_t start = 0;
  if (std::max(texts.base.size(), texts.head.size()) > max_bytes && same > max_bytes / 2) {
    start = same - (max_bytes / 4);
    while (start > 0 && (static_cast<unsigned char>(texts.base[start]) & 0xC0U) == 0x80) --start;
  }
  const auto cut = [&](std::string_view text) {
    return (start > 0 ? "…" : "") + shorten(text.substr(start), max_bytes);
  };
  return {cut(texts.base), cut(texts.head)};
}

}  // namespace archdiff::notes
