#include <algorithm>
#include <array>
#include <limits>
#include <ranges>
#include <tuple>
#include <unordered_map>
#include <utility>

#include <fmt/format.h>

#include "render/markdown_budget.h"
#include "render/markdown_text.h"
#include "render/outline.h"
#include "render/parts.h"
#include "render/render.h"
#include "report/wording.h"
#include "support/text.h"

namespace archdiff::render {
namespace {

using markdown::cell;
using markdown::details;
using markdown::text;

constexpr std::string_view kArchitectureHeading = "## 🏗️ Architecture Diff\n\n";
constexpr std::string_view kTableHead =
    "| Model | Sub-model | Changes | Results | Status |\n|---|---|--:|---|:-:|\n";
constexpr std::size_t kUnlimited = std::numeric_limits<std::size_t>::max();

// What is in sight without a click.
constexpr std::size_t kOpenRows = 15;
constexpr std::size_t kOpenEntries = 6;  // with one mark
constexpr std::size_t kOpenCauses = 8;
constexpr std::size_t kOpenEvidence = 3;

constexpr std::size_t kPicturesPerEntry = 3;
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

std::string_view icon_of(Mark mark) {
  return style_of(mark).icon;
}

std::string bullet(Mark mark, std::string_view content) {
  return fmt::format("- {}{}{}\n", icon_of(mark), mark == Mark::Plain ? "" : " ", content);
}

/// Makes a block part of the list item above.
std::string indented(std::string_view block) {
  std::string out;
  for (const std::string_view line : split(trim(block), '\n'))
    out += line.empty() ? "\n" : fmt::format("  {}\n", line);
  return out;
}

/// A zoo that never exports weights knows that, so it is said only behind a click.
std::string weights_remark(const Part& part) {
  return lacks_weights(part) ? " · has no weights to compare" : "";
}

std::string results_cell(const Part& part) {
  const results::Results* results = results_of(part);
  if (results == nullptr) return "–";
  return fmt::format("{} {}", icon_of(mark_for(results->verdict)), name_of(results->verdict));
}

std::string table_row(const Part& part) {
  const bool counts = part.changes > 0 || part.status.empty();
  return fmt::format("| {} | {} | {} | {} | {}{}{} |\n", cell(Phrase().code(part.model->name)),
                     part.sub_model != nullptr ? cell(Phrase().code(part.sub_model->name)) : "–",
                     counts ? with_commas(part.changes) : "–", results_cell(part),
                     icon_of(part.mark), part.status.empty() ? "" : " ", part.status);
}

class Comment {
 public:
  Comment(const Report& report, const MarkdownOptions& options)
      : report_(report), options_(options), outline_(outline_of(report)) {
    for (const Entry& entry : outline_.entries) entries_.push_back(&entry);
    entries_.push_back(&outline_.harmless);
    rank_lines();
  }

  std::string write(const Allowance& allowance) {
    allowed_ = allowance;
    shown_ = {};
    std::string out = std::string(kArchitectureHeading) + headline();
    if (const Phrase gates = gates_phrase(report_, false); !gates.empty()) {
      out += fmt::format("> {}\n\n", text(gates));
    }
    out += concerns();
    out += harmless() + table() + quiet_models();
    out += pictures();
    out += records();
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

  /// The order in which lines are kept when not all fit: the worst entries first. Entries with one
  /// mark take turns, so that each keeps its lead and its first cause.
  void rank_lines() {
    std::vector<std::tuple<int, std::size_t, const Line*>> order;
    for (const Entry* entry : entries_) {
      const int mildness = -std::to_underlying(entry->lead.mark);
      if (entry != &outline_.harmless) order.emplace_back(mildness, 0, &entry->lead);
      std::size_t position = 0;
      for (const Line& line : entry->causes) order.emplace_back(mildness, position++, &line);
      for (const Line& line : entry->evidence) order.emplace_back(mildness, position++, &line);
    }
    std::ranges::stable_sort(order, {}, [](const auto& item) {
      return std::pair(std::get<0>(item), std::get<1>(item));
    });
    for (const auto& item : order) rank_.emplace(std::get<2>(item), rank_.size());
  }

  bool overflows(const std::string& part) const { return part.size() > options_.max_bytes; }
  bool is_shown(const Line& line) const { return rank_.at(&line) < allowed_.lines; }

  std::string headline() const {
    const Line& line = outline_.headline;
    const std::string icon =
        line.mark == Mark::Unchanged ? "" : fmt::format("{} ", icon_of(line.mark));
    return fmt::format("**{}{}** {}\n\n", icon, text(line.text), text(comparing_phrase(report_)));
  }

  std::string bullets(std::ranges::range auto&& lines) const {
    std::string out;
    for (const Line& line : lines) {
      if (overflows(out) || !is_shown(line)) break;
      out += bullet(line.mark, text(line, options_.link));
    }
    return out;
  }

  std::string entry_text(const Entry& entry) {
    using std::views::drop;
    using std::views::take;
    std::string out = bullet(entry.lead.mark, text(entry.lead, options_.link));
    if (!entry.lead.diff.empty() && allowed_.log_lines > 0)
      out += markdown::diff_block(entry.lead.diff);
    if (!entry.lead.log.empty()) {
      if (allowed_.log_lines > 0) out += markdown::log_block(entry.lead.log, allowed_.log_lines);
      shown_.logs_cut |= allowed_.log_lines < Allowance().log_lines;
    }
    std::string below =
        bullets(entry.causes | take(kOpenCauses)) + bullets(entry.evidence | take(kOpenEvidence));
    const std::string rest =
        bullets(entry.causes | drop(kOpenCauses)) + bullets(entry.evidence | drop(kOpenEvidence));
    if (!rest.empty())
      below += "\n" + details(with_commas(std::ranges::count(rest, '\n')) + " more", rest);
    return below.empty() ? out : out + indented(below) + (rest.empty() ? "" : "\n");
  }

  std::string concerns() {
    const auto have_one_mark = [](const Entry& one, const Entry& other) {
      return one.lead.mark == other.lead.mark;
    };
    std::string out;
    for (const auto alike : outline_.entries | std::views::chunk_by(have_one_mark)) {
      std::string folded;
      std::size_t count = 0;
      for (const Entry& entry : alike) {
        if (overflows(out) || overflows(folded) || !is_shown(entry.lead)) break;
        (++count > kOpenEntries ? folded : out) += entry_text(entry);
      }
      if (folded.empty()) continue;
      out += "\n" + details(fmt::format("{} {} more like these", icon_of(alike.front().lead.mark),
                                        with_commas(count - kOpenEntries)),
                            folded);
    }
    return out.empty() || out.ends_with("\n\n") ? out : out + "\n";
  }

  std::string harmless() const {
    const Entry& entry = outline_.harmless;
    if (entry.causes.empty()) return {};
    const std::string summary =
        fmt::format("{} {}", icon_of(entry.lead.mark), entry.lead.text.plain());  // has no names
    const std::string body = bullets(entry.causes) + bullets(entry.evidence);
    return body.empty() ? summary + ".\n\n" : details(summary, body);
  }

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
                [](const Part& part) {
                  return bullet(Mark::Unchanged, text(part.title) + weights_remark(part));
                }) +
           list(outline_.skipped, "skipped",
                [](const Phrase& model) { return fmt::format("- ⏭️ {}\n", text(model)); });
  }

  std::string pictures() {
    std::string body;
    for (const Entry* entry : entries_) {
      for (const Line& line : entry->causes | std::views::filter(has_small_picture) |
                                  std::views::take(kPicturesPerEntry)) {
        if (shown_.pictures_wanted == Allowance().pictures) break;
        ++shown_.pictures_wanted;
        if (shown_.pictures == allowed_.pictures) continue;
        ++shown_.pictures;
        body += fmt::format("{} {}\n\n{}\n", icon_of(entry->lead.mark), text(line.finding->summary),
                            markdown::mermaid_block(line.finding->picture));
      }
    }
    return body.empty() ? body : details(shown_.pictures == 1 ? "Picture" : "Pictures", body);
  }

  std::size_t all_records() const {
    std::size_t count = 0;
    for (const Part& part : outline_.changed) count += part.records;
    return count;
  }

  std::string records() {
    if (allowed_.records == 0) return {};
    std::string body;
    for (const Part& part : outline_.changed) {
      if (part.records == 0 || overflows(body)) continue;
      body += fmt::format("**{}**{}{}{}\n\n", text(part.title), part.size.empty() ? "" : " · ",
                          part.size, weights_remark(part));
      std::size_t count = 0;
      for_each_record(part.sub_model->changes, [&](Ancestors path, const diff::Change& change) {
        body += bullet(mark_for(change.severity),
                       text(path_phrase(path, change, true).append(record_phrase(change))));
        return ++count < allowed_.records && !overflows(body);
      });
      shown_.records += count;
      body += '\n';
    }
    if (body.empty()) return body;
    const std::string all = counted(all_records(), "record");
    return details(shown_.records < all_records()
                       ? fmt::format("{} of {}", with_commas(shown_.records), all)
                   : shown_.records == 1 ? all
                                         : "All " + all,
                   body);
  }

  std::string left_out() const {
    std::vector<std::string> parts;
    const auto note = [&](std::size_t all, std::size_t shown, std::string_view noun) {
      if (all > shown) parts.push_back(counted(all - shown, noun));
    };
    note(shown_.pictures_wanted, shown_.pictures, "picture");
    note(all_records(), shown_.records, "record");
    note(outline_.unchanged.size(), allowed_.names, "unchanged name");
    note(outline_.skipped.size(), allowed_.names, "skipped name");
    if (shown_.logs_cut) parts.emplace_back("earlier lines of logs");
    note(rank_.size(), allowed_.lines, "milder line");
    note(outline_.changed.size(), allowed_.rows, "table row");
    return markdown::left_out_note(parts, options_);
  }

  const Report& report_;
  const MarkdownOptions& options_;
  Outline outline_;
  std::vector<const Entry*> entries_;  // the harmless one too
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
  return markdown::fit([&] { return comment.write(allowance); }, cuts, options.max_bytes,
                       kArchitectureHeading);
}

}  // namespace archdiff::render
