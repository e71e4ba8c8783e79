#include <algorithm>
#include <array>
#include <limits>
#include <tuple>
#include <unordered_map>
#include <utility>

#include <fmt/format.h>

#include "render/markdown_budget.h"
#include "render/markdown_text.h"
#include "render/outline.h"
#include "render/render.h"
#include "report/wording.h"

namespace archdiff::render {
namespace {

using markdown::cell;
using markdown::details;
using markdown::text;

constexpr std::string_view kHeading = "## 🏗️ Architecture Diff\n\n";
constexpr std::string_view kTableHead =
    "| Model | Sub-model | Changes | Results | Status |\n|---|---|--:|---|:-:|\n";
constexpr std::size_t kUnlimited = std::numeric_limits<std::size_t>::max();

// What is in sight without a click.
constexpr std::size_t kOpenRows = 15;
constexpr std::size_t kOpenFindings = 8;
constexpr std::size_t kOpenSections = 10;

constexpr std::size_t kPicturesPerSection = 3;
constexpr std::size_t kMaxBoxes = 24;
constexpr std::size_t kMaxEdges = 100;

struct Allowance {
  std::size_t pictures = 12;
  std::size_t records = kUnlimited;  // of each sub-model
  std::size_t names = kUnlimited;    // of unchanged models, and of skipped ones
  std::size_t log_lines = 40;        // of each log
  std::size_t lines = kUnlimited;
  std::size_t rows = kUnlimited;
};

bool has_small_picture(const Line& line) {
  if (line.finding == nullptr || !line.finding->is_rewrite) return false;
  return std::ranges::all_of(kSides, [&](Side side) {
    const std::vector<Box>& boxes = line.finding->picture[side];
    std::size_t edges = 0;
    for (const Box& box : boxes) edges += box.reads.size();
    return !boxes.empty() && boxes.size() <= kMaxBoxes && edges <= kMaxEdges;
  });
}

std::string bullet(Mark mark, const Phrase& phrase) {
  return fmt::format("- {} {}\n", icon_of(mark), text(phrase));
}

std::string results_cell(const Section& section) {
  if (section.sub_model == nullptr || !section.sub_model->results) return "–";
  const results::Verdict verdict = section.sub_model->results->verdict;
  return fmt::format("{} {}", icon_of(mark_for(verdict)), name_of(verdict));
}

std::string table_row(const Section& section) {
  const bool counts = section.changes > 0 || section.status.empty();
  return fmt::format("| {} | {} | {} | {} | {}{}{} |\n", cell(Phrase().code(section.model)),
                     section.sub_model ? cell(Phrase().code(section.sub_model->name)) : "–",
                     counts ? with_commas(section.changes) : "–", results_cell(section),
                     icon_of(section.mark), section.status.empty() ? "" : " ", section.status);
}

class Comment {
 public:
  Comment(const Report& report, const MarkdownOptions& options)
      : report_(report), options_(options), outline_(outline_of(report)) {
    sections_.push_back(&outline_.common);
    for (const Section& section : outline_.changed) sections_.push_back(&section);
    for (const Section& section : outline_.unchanged) sections_.push_back(&section);
    rank_lines();
  }

  std::string write(const Allowance& allowance) {
    allowed_ = allowance;
    shown_ = {};
    std::string out = fmt::format("{}{}\n\n", kHeading, text(comparing_phrase(report_)));
    if (!outline_.verdict.empty()) out += outline_.verdict + "\n\n";
    if (const Phrase gates = gates_phrase(report_, false); !gates.empty()) {
      out += fmt::format("> {}\n\n", text(gates));
    }
    out += table() + quiet_models();
    if (const std::string notices = bullets(outline_.notices); !notices.empty()) {
      out += notices + "\n";
    }
    out += sections();
    out += left_out();
    if (!outline_.changed.empty()) return out.append(kLegend).append("\n");
    out.pop_back();
    return out;
  }

 private:
  struct Shown {
    std::size_t pictures = 0;
    std::size_t pictures_wanted = 0;
    std::size_t records = 0;
    bool logs_cut = false;
  };

  /// The mildest lines go first, and a model's first line goes last among those as mild.
  void rank_lines() {
    std::vector<std::tuple<int, std::size_t, const Line*>> order;
    const auto enter = [&](const std::vector<Line>& lines, int bonus) {
      for (std::size_t i = 0; i < lines.size(); ++i) {
        const Finding* finding = lines[i].finding;
        const Mark mark = std::max(lines[i].mark, finding != nullptr && finding->effect
                                                      ? mark_for(*finding->effect)
                                                      : Mark::Unchanged);
        order.emplace_back(-(2 * std::to_underlying(mark)) - bonus, i, &lines[i]);
      }
    };
    enter(outline_.notices, 1);
    for (const Section* section : sections_) {
      enter(section->lines, section == &outline_.common ? 1 : 0);
    }
    std::ranges::stable_sort(order, {}, [](const auto& entry) {
      return std::pair(std::get<0>(entry), std::get<1>(entry));
    });
    for (const auto& entry : order) rank_.emplace(std::get<2>(entry), rank_.size());
  }

  bool overflows(const std::string& part) const { return part.size() > options_.max_bytes; }
  bool is_shown(const Line& line) const { return rank_.at(&line) < allowed_.lines; }

  std::string table() const {
    const std::size_t rows = std::min(outline_.changed.size(), allowed_.rows);
    std::string open;
    std::string folded;
    for (std::size_t i = 0; i < rows && !overflows(folded); ++i) {
      (i < kOpenRows ? open : folded) += table_row(outline_.changed[i]);
    }
    if (open.empty()) return {};
    open = fmt::format("{}{}\n", kTableHead, open);
    if (folded.empty()) return open;
    return open +
           details(with_commas(rows - kOpenRows) + " more", std::string(kTableHead) + folded);
  }

  std::string quiet_models() const {
    const auto list = [&](const auto& items, std::string_view word, auto bullet_of) {
      if (items.empty()) return std::string();
      const std::string summary = fmt::format("{} {}", with_commas(items.size()), word);
      std::string body;
      for (std::size_t i = 0; i < std::min(items.size(), allowed_.names) && !overflows(body); ++i) {
        body += bullet_of(items[i]);
      }
      return body.empty() ? summary + ".\n\n" : details(summary, body);
    };
    return list(outline_.unchanged, "unchanged",
                [](const Section& section) { return bullet(Mark::Unchanged, section.title); }) +
           list(outline_.skipped, "skipped",
                [](const Phrase& model) { return fmt::format("- ⏭️ {}\n", text(model)); });
  }

  std::string bullets(const std::vector<Line>& lines) {
    std::string open;
    std::string folded;
    std::size_t findings = 0;
    for (const Line& line : lines) {
      if (overflows(open) || overflows(folded)) break;
      if (!is_shown(line)) continue;
      const bool folds = line.finding != nullptr && ++findings > kOpenFindings;
      std::string& out = folds ? folded : open;
      out += bullet(line.mark, line.text);
      if (line.log.empty()) continue;
      if (allowed_.log_lines > 0) out += markdown::log_block(line.log, allowed_.log_lines);
      shown_.logs_cut |= allowed_.log_lines < Allowance().log_lines;
    }
    if (folded.empty()) return open;
    return open + "\n" + details(counted(findings - kOpenFindings, "more finding"), folded);
  }

  std::string pictures(const Section& section) {
    std::string body;
    std::size_t wanted = 0;
    for (const Line& line : section.lines) {
      if (wanted == kPicturesPerSection || shown_.pictures_wanted == Allowance().pictures) break;
      if (!has_small_picture(line)) continue;
      ++wanted;
      ++shown_.pictures_wanted;
      if (shown_.pictures == allowed_.pictures) continue;
      ++shown_.pictures;
      body += fmt::format("{} {}\n\n{}\n", icon_of(line.mark), text(line.finding->summary),
                          markdown::mermaid_block(line.finding->picture));
    }
    return body.empty() ? body : details(wanted == 1 ? "Picture" : "Pictures", body);
  }

  std::string records(const Section& section) {
    if (section.records == 0 || allowed_.records == 0) return {};
    std::string body;
    std::size_t count = 0;
    for_each_record(section.sub_model->changes, [&](Ancestors path, const diff::Change& change) {
      body += bullet(mark_for(change.severity),
                     path_phrase(path, change, true).append(record_phrase(change)));
      return ++count < allowed_.records && !overflows(body);
    });
    shown_.records += count;
    const std::string all = counted(section.records, "record");
    return details(count < section.records ? fmt::format("The first {} of {}", count, all)
                   : count == 1            ? all
                                           : "All " + all,
                   body);
  }

  std::string section_text(const Section& section) {
    std::string body = bullets(section.lines);
    if (!body.empty() && !body.ends_with("\n\n")) body += '\n';
    body += pictures(section);
    body += records(section);
    if (body.empty()) return body;
    return fmt::format("**{}**{}{}\n\n{}", text(section.title), section.size.empty() ? "" : " · ",
                       section.size, body);
  }

  /// A section whose findings are all said elsewhere has only its records to show, out of sight.
  std::string sections() {
    std::string open;
    std::string folded;
    std::size_t open_count = 0;
    std::size_t folded_count = 0;
    for (const Section* section : sections_) {
      if (overflows(open) || overflows(folded)) break;
      const std::string part = section_text(*section);
      if (part.empty()) continue;
      const bool folds = section->lines.empty() || open_count == kOpenSections;
      (folds ? folded : open) += part;
      ++(folds ? folded_count : open_count);
    }
    if (folded.empty()) return open;
    return open + details("Details of " + counted(folded_count, "model"), folded);
  }

  std::string left_out() const {
    std::vector<std::string> parts;
    const auto note = [&](std::size_t all, std::size_t shown, std::string_view noun) {
      if (all > shown) parts.push_back(counted(all - shown, noun));
    };
    std::size_t all_records = 0;
    for (const Section& section : outline_.changed) all_records += section.records;
    note(shown_.pictures_wanted, shown_.pictures, "picture");
    note(all_records, shown_.records, "record");
    note(outline_.unchanged.size(), allowed_.names, "unchanged name");
    note(outline_.skipped.size(), allowed_.names, "skipped name");
    if (shown_.logs_cut) parts.emplace_back("earlier lines of logs");
    note(rank_.size(), allowed_.lines, "milder finding");
    note(outline_.changed.size(), allowed_.rows, "table row");
    return markdown::left_out_note(parts, options_);
  }

  const Report& report_;
  const MarkdownOptions& options_;
  Outline outline_;
  std::vector<const Section*> sections_;
  std::unordered_map<const Line*, std::size_t> rank_;
  Allowance allowed_;
  Shown shown_;
};

}  // namespace

std::string architecture_markdown(const Report& report, const MarkdownOptions& options) {
  Comment comment(report, options);
  Allowance allowance;
  const auto cuts = std::to_array<markdown::Cut>({{&allowance.pictures, 0},
                                                  {&allowance.records, 0},
                                                  {&allowance.names, 0},
                                                  {&allowance.log_lines, 5},
                                                  {&allowance.lines, 20},
                                                  {&allowance.rows, kOpenRows},
                                                  {&allowance.log_lines, 0},
                                                  {&allowance.lines, 0},
                                                  {&allowance.rows, 0}});
  return markdown::fit([&] { return comment.write(allowance); }, cuts, options.max_bytes, kHeading);
}

}  // namespace archdiff::render
