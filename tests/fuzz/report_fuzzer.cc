// A saved report is untrusted: whatever parses must render in every format, within its bounds.

#include <cstddef>
#include <string>
#include <string_view>

#include "fuzzer.h"
#include "render/render.h"
#include "report/json.h"
#include "support/error.h"
#include "support/text.h"

namespace archdiff {
namespace {

using namespace render;

void require_harmless(const std::string& text) {
  require(valid_utf8(text) == text && !text.contains('\x1b') && !text.contains("##["));
}

void render_everything(const Report& report) {
  for (const std::size_t max_bytes : {65'536, 700}) {
    for (const auto write : {architecture_markdown, performance_markdown}) {
      const std::string comment = write(report, {.max_bytes = max_bytes});
      require(comment.size() <= max_bytes && !comment.contains("\n/"));
      require_harmless(comment);
    }
  }
  require_harmless(terminal_text(report, /*colour=*/false));
  require_harmless(html_page(report));

  const std::string json = to_json(report);
  require_harmless(json);
  require(to_json(parse_report(json, "saved again")) == json);
}

}  // namespace

void fuzz(std::string_view input) {
  Report report;
  try {
    report = parse_report(input, "report.json");
  } catch (const Error&) {
    return;
  }
  render_everything(report);
}

}  // namespace archdiff
