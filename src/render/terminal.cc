#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>

#include "render/outline.h"
#include "render/performance.h"
#include "render/render.h"
#include "render/source_text.h"
#include "report/wording.h"
#include "support/text.h"

namespace archdiff::render {
namespace {

constexpr std::size_t kNamesShown = 20;
constexpr std::size_t kMaxTerminalLine = 2'000;
constexpr std::size_t kWordWidth = 10;

// SGR parameters.
constexpr std::string_view kBold = "1";
constexpr std::string_view kDim = "2";

constexpr std::array kVerdictColours{"2", "32", "33", "1;31"};

std::string line_of(const Phrase& phrase) {
  return shorten(printable(phrase.plain()), kMaxTerminalLine);
}

class Terminal {
 public:
  explicit Terminal(bool colour) : colour_(colour) {}

  void architecture(const Report& report) {
    const Outline outline = outline_of(report);
    out_ += line_of(comparing_phrase(report)) + "\n\n";
    out_ += paint(kBold, line_of(outline.headline.text)) + "\n";
    bool was_tall = true;
    for (const Entry& concern : outline.entries) {
      const bool is_tall = !concern.causes.empty() || !concern.evidence.empty();
      if (std::exchange(was_tall, is_tall) || is_tall) out_ += '\n';
      entry(concern);
    }
    if (!outline.harmless.causes.empty()) {
      out_ += '\n';
      entry(outline.harmless);
    }

    std::vector<Phrase> unchanged;
    unchanged.reserve(outline.unchanged.size());
    for (const Part& quiet : outline.unchanged) unchanged.push_back(quiet.title);
    if (!outline.changed.empty()) names("Unchanged: ", unchanged);
    names("Skipped: ", outline.skipped);
    paragraph(outline.weightless);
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
    paragraph(view.quiet);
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

  void line(const Line& said, std::size_t indent) {
    const MarkStyle& style = style_of(said.mark);
    const std::string_view word = said.mark == Mark::Plain ? "-" : style.word;
    out_ += fmt::format("{:{}}{}  {}", "", indent,
                        paint(style.colour, fmt::format("{:<{}}", word, kWordWidth - indent)),
                        line_of(said.text));
    for (const Pointer& pointer : pointers_of(said))
      out_ += paint(kDim, fmt::format(" · {} ", pointer.words)) +
              line_of(Phrase().code(pointer.label()).append(pointer.quote()));
    out_ += '\n';
    const auto quote = [&](std::string_view text) {
      out_ += fmt::format("{:{}}  {} {}\n", "", kWordWidth, paint(kDim, "│"), printable(text));
    };
    std::ranges::for_each(said.diff, quote);
    if (!said.log.empty()) std::ranges::for_each(split(trim(said.log), '\n'), quote);
  }

  void entry(const Entry& said) {
    line(said.lead, 0);
    for (const Line& cause : said.causes) line(cause, 2);
    for (const Line& evidence : said.evidence) line(evidence, 2);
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
