#include "render/markdown_budget.h"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "support/text.h"

namespace archdiff::render::markdown {

std::string fit(const std::function<std::string()>& write, std::span<const Cut> cuts,
                std::size_t max_bytes, std::string_view heading) {
  std::string best = write();
  if (best.size() <= max_bytes) return best;
  for (const auto [allowance, floor] : cuts) {
    if (*allowance <= floor) continue;
    std::size_t too_many = std::min(*allowance, floor + max_bytes);
    std::size_t enough = *allowance = floor;
    best = write();
    if (best.size() > max_bytes) continue;
    while (enough + 1 < too_many) {
      *allowance = enough + ((too_many - enough) / 2);
      std::string attempt = write();
      (attempt.size() <= max_bytes ? enough : too_many) = *allowance;
      if (attempt.size() <= max_bytes) best = std::move(attempt);
    }
    return best;
  }
  return shorten(heading, max_bytes);
}

std::string left_out_note(std::span<const std::string> parts, const MarkdownOptions& options) {
  if (parts.empty()) return {};
  constexpr std::string_view kUsual =
      "The full report is in `report.html`, which `--report-dir` writes, or in `--format html`.";
  return fmt::format("✂️ Left out to fit the size limit: {}. {}\n\n", fmt::join(parts, ", "),
                     options.full_report.empty() ? kUsual : options.full_report);
}

}  // namespace archdiff::render::markdown
