#include "cli/output.h"

#include <cerrno>
#include <utility>

#include <unistd.h>

#include "publish/gates.h"
#include "report/json.h"
#include "support/error.h"
#include "support/file.h"
#include "support/signals.h"

namespace archdiff::cli {
namespace {

namespace fs = std::filesystem;

bool wants_colour(const Environment& environment) {
  return ::isatty(STDOUT_FILENO) == 1 && variable(environment, "NO_COLOR").empty() &&
         variable(environment, "TERM") != "dumb";
}

std::string rendered(const report::Report& report, Format format, bool colour,
                     const render::Linker& link) {
  switch (format) {
    case Format::Text: return render::terminal_text(report, colour);
    case Format::Markdown:
      return render::architecture_markdown(report, {.link = link}) + "\n" +
             render::performance_markdown(report);
    case Format::Json: return report::to_json(report);
    case Format::Html: return render::html_page(report);
  }
  std::unreachable();
}

void save(const fs::path& file, std::string_view content) {
  // A signal would leave the draft behind. A pipe has no draft, and may block for ever.
  std::error_code ignored;
  std::unique_lock<std::recursive_mutex> postponed;
  if (!fs::is_other(file, ignored)) postponed = postpone_signals();
  write_file(file, content);
}

}  // namespace

void print(std::string_view text) {
  if (!write_all(STDOUT_FILENO, text) && errno != EPIPE) {
    throw Error("standard output", "cannot be written: " + system_message(errno),
                "Check where it leads, or use --output.");
  }
}

void write_report(const report::Report& report, const OutputOptions& options,
                  const Environment& environment, const render::Linker& link) {
  if (options.file.empty() || options.file == "-") {
    print(rendered(report, options.format, wants_colour(environment), link));
  } else {
    save(options.file, rendered(report, options.format, false, link));
  }
}

void write_report_dir(const report::Report& report, const fs::path& folder,
                      const render::Linker& link) {
  make_folder(folder);
  save(folder / "report.json", report::to_json(report));
  save(folder / "report.html", render::html_page(report));
  save(folder / "architecture.md", render::architecture_markdown(report, {.link = link}));
  save(folder / "performance.md", render::performance_markdown(report));
}

ExitStatus exit_status(const report::Report& report) {
  if (publish::side_failed(report, Side::Head)) return ExitStatus::Trouble;
  const bool passed = report.gates_hit.empty() || !report.accepted_by.empty();
  return passed ? ExitStatus::Passed : ExitStatus::GateHit;
}

}  // namespace archdiff::cli
