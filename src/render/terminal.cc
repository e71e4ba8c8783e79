#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>

#include "render/outline.h"
#include "render/performance.h"
#include "render/render.h"
#include "report/wording.h"
#include "support/text.h"

namespace archdiff::render {
namespace {

constexpr std::size_t kNamesShown = 20;
constexpr std::size_t kMaxLine = 2'000;

// SGR parameters.
constexpr std::string_view kBold = "1";
constexpr std::string_view kDim = "2";
constexpr std::array kMarkColours{"2", "2", "32", "34", "33", "35", "33", "1;31", "1;31", "1;31"};
constexpr std::array kVerdictColours{"2", "32", "33", "1;31"};

std::string line_of(const Phrase& phrase) {
  return shorten(printable(phrase.plain()), kMaxLine);
}

class Terminal {
 public:
  explicit Terminal(bool colour) : colour_(colour) {}

  void architecture(const Report& report) {
    const Outline outline = outline_of(report);
    out_ += line_of(comparing_phrase(report)) + "\n";
    if (!outline.notices.empty()) out_ += '\n';
    lines(outline.notices);
    section(outline.common);
    for (const Section& changed : outline.changed) section(changed);
    for (const Section& unchanged : outline.unchanged) section(unchanged);

    std::vector<Phrase> unchanged;
    unchanged.reserve(outline.unchanged.size());
    for (const Section& quiet : outline.unchanged) unchanged.push_back(quiet.title);
    if (!outline.changed.empty()) names("Unchanged: ", unchanged);
    names("Skipped: ", outline.skipped);
    paragraph(Phrase().words(outline.verdict));
    paragraph(gates_phrase(report, false));
  }

  void performance(const Report& report) {
    const PerformanceView view = performance_view(report);
    table(view.shown);
    std::string notes;
    for (const ModelPerformance& model : view.shown) {
      for (const Phrase& note : model.notes) notes += line_of(note) + "\n";
    }
    if (!notes.empty()) out_ += "\n" + notes;
    if (!view.folded.empty()) {
      paragraph(Phrase().words("No figure moved in " + counted(view.folded.size(), "model") + "."));
    }
    paragraph(gates_phrase(report, true));
    paragraph(view.closing);
  }

  std::string finish() && { return std::move(out_); }

 private:
  std::string paint(std::string_view style, std::string_view text) const {
    return colour_ ? fmt::format("\x1b[{}m{}\x1b[0m", style, text) : std::string(text);
  }

  void paragraph(const Phrase& phrase) {
    if (!phrase.empty()) out_ += "\n" + line_of(phrase) + "\n";
  }

  void names(std::string_view heading, const std::vector<Phrase>& items) {
    if (!items.empty()) paragraph(Phrase().words(heading).append(listed(items, kNamesShown)));
  }

  void lines(const std::vector<Line>& all) {
    for (const Line& line : all) {
      const std::string word = fmt::format("{:<8}", word_for(line.mark));
      out_ += fmt::format("  {}  {}\n", paint(kMarkColours.at(std::to_underlying(line.mark)), word),
                          line_of(line.text));
      if (line.log.empty()) continue;
      for (const std::string_view log_line : split(trim(line.log), '\n')) {
        out_ += fmt::format("{:12}{} {}\n", "", paint(kDim, "│"), printable(log_line));
      }
    }
  }

  void section(const Section& part) {
    if (part.lines.empty()) return;
    out_ += "\n" + paint(kBold, line_of(part.title));
    if (!part.size.empty()) out_ += "  " + paint(kDim, part.size);
    out_ += '\n';
    lines(part.lines);
  }

  void table(const std::vector<ModelPerformance>& models) {
    if (models.empty()) return;
    using Row = std::array<std::string, 5>;
    std::vector<std::pair<Row, metrics::Verdict>> rows{
        {{"Model", "Metric", "Baseline", "Current", "Delta"}, metrics::Verdict::Ok}};
    for (const ModelPerformance& model : models) {
      for (const MetricRow& row : model.rows) {
        rows.emplace_back(Row{model.name, row.metric, row.base, row.head, row.delta}, row.verdict);
      }
    }
    std::array<std::size_t, 5> widths{};
    for (auto& [row, verdict] : rows) {
      for (std::size_t i = 0; i < row.size(); ++i) {
        row[i] = shorten(printable(row[i]), 60);
        widths[i] = std::max(widths[i], display_width(row[i]));
      }
    }
    out_ += '\n';
    for (const auto& [row, verdict] : rows) {
      const std::string text =
          fmt::format("{:<{}}  {:<{}}  {:>{}}  {:>{}}  {:>{}}", row[0], widths[0], row[1],
                      widths[1], row[2], widths[2], row[3], widths[3], row[4], widths[4]);
      out_ += &row == &rows.front().first ? paint(kBold, text) : text;
      if (verdict != metrics::Verdict::Ok) {
        out_ += "  " + paint(kVerdictColours.at(std::to_underlying(verdict)), name_of(verdict));
      }
      out_ += '\n';
    }
  }

  /// fmt knows how wide characters are, and tells it through the padding that it adds.
  static std::size_t display_width(std::string_view text) {
    const std::size_t room = 2 * text.size();
    return room - (fmt::formatted_size("{:<{}}", text, room) - text.size());
  }

  bool colour_;
  std::string out_;
};

}  // namespace

std::string terminal_text(const Report& report, bool colour) {
  Terminal terminal(colour);
  terminal.architecture(report);
  terminal.performance(report);
  return std::move(terminal).finish();
}

}  // namespace archdiff::render
