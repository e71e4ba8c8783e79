#include <array>
#include <ranges>
#include <set>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "render/html/assets.h"
#include "render/html/drawing.h"
#include "render/html/escape.h"
#include "render/outline.h"
#include "render/parts.h"
#include "render/performance.h"
#include "render/render.h"
#include "render/source_text.h"
#include "report/wording.h"
#include "support/text.h"

// The page is complete without its script, which only hides what a search does not match.
namespace archdiff::render {
namespace {

using html::escape;

/// The browser lays out only the lists of this length that are in sight.
constexpr std::size_t kItemsPerList = 100;

constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>Architecture Diff</title>
)";

constexpr std::string_view kArrow =
    R"(<svg width="0" height="0" aria-hidden="true"><marker id="arrow" viewBox="0 0 6 6" refX="6"
 refY="3" markerWidth="6" markerHeight="6" orient="auto"><polygon points="0,0 6,3 0,6"/></marker></svg>
)";

using Effect = std::optional<results::Verdict>;

std::string phrase_html(const Phrase& phrase) {
  std::string out;
  for (const Phrase::Span& span : phrase.spans) {
    out += span.is_code ? fmt::format("<code>{}</code>", escape(span.text)) : escape(span.text);
  }
  return out;
}

std::string paragraph(const Phrase& phrase) {
  return phrase.empty() ? "" : fmt::format("<p>{}</p>\n", phrase_html(phrase));
}

std::string collapsible(std::string_view summary, std::string_view body, bool open = false) {
  return fmt::format("<details{}><summary>{}</summary>\n{}</details>\n", open ? " open" : "",
                     summary, body);
}

class ItemList {
 public:
  /// The filter goes by `kind` and `effect`.
  void add(Mark mark, Mark kind, Effect effect, std::string_view content) {
    if (count_ > 0 && count_ % kItemsPerList == 0) out_ += "</ul>\n<ul class=\"items\">\n";
    out_ += fmt::format("<li class=\"{}\"{}><b>{}</b> {}</li>\n", style_of(kind).word,
                        effect ? fmt::format(R"( data-effect="{}")", name_of(*effect)) : "",
                        style_of(mark).word, content);
    ++count_;
  }
  std::string finish() const {
    return count_ == 0 ? "" : fmt::format("<ul class=\"items\">\n{}</ul>\n", out_);
  }

 private:
  std::string out_;
  std::size_t count_ = 0;
};

std::string figures(const Picture& picture) {
  std::string out;
  for (const Side side : kSides) {
    out +=
        fmt::format(R"(<figure class="{}"><figcaption>{}</figcaption>{}</figure>)", name_of(side),
                    side == Side::Base ? "Before" : "After", html::drawing(picture[side]));
  }
  return fmt::format(R"(<div class="picture">{}</div>)", out);
}

std::string quoted(const auto& lines) {
  std::string out;
  for (const std::string_view line : lines) out += escape(line) + "\n";
  return fmt::format("<pre>{}</pre>", out);
}

void add_line(ItemList& list, const Line& line, bool may_open_drawing) {
  std::string words = phrase_html(line.text);
  for (const Pointer& pointer : pointers_of(line)) {
    words += fmt::format(" <small class=\"source\">{} <code>{}</code>{}</small>", pointer.words,
                         escape(pointer.label()), phrase_html(pointer.quote()));
  }
  std::string content = fmt::format("<span>{}</span>", words);
  if (!line.diff.empty()) content += quoted(line.diff);
  if (!line.log.empty()) content += quoted(split(trim(line.log), '\n'));
  const Finding* finding = line.finding;
  if (finding != nullptr && !(finding->picture.base.empty() && finding->picture.head.empty()))
    content += collapsible("Before and after", figures(finding->picture), may_open_drawing);
  if (finding == nullptr) return list.add(line.mark, line.mark, std::nullopt, content);
  list.add(line.mark, mark_for(finding->severity), finding->effect, content);
}

std::string entry_section(const Entry& entry, bool may_open_drawing) {
  ItemList list;
  for (const Line& cause : entry.causes)
    add_line(list, cause, std::exchange(may_open_drawing, false));
  for (const Line& evidence : entry.evidence) add_line(list, evidence, false);
  return fmt::format("<section class=\"{0}\">\n<h2><b>{0}</b> {1}</h2>\n{2}</section>\n",
                     style_of(entry.lead.mark).word, phrase_html(entry.lead.text), list.finish());
}

/// Entries of one line share a section.
std::string entry_sections(const Outline& outline) {
  std::string out;
  ItemList short_ones;
  const auto flush = [&] {
    if (const std::string list = std::exchange(short_ones, {}).finish(); !list.empty())
      out += fmt::format("<section>\n{}</section>\n", list);
  };
  bool is_first = true;
  for (const Entry& entry : outline.entries) {
    if (entry.causes.empty() && entry.evidence.empty()) {
      add_line(short_ones, entry.lead, false);
      continue;
    }
    flush();
    out += entry_section(entry, std::exchange(is_first, false));
  }
  flush();
  return outline.harmless.causes.empty() ? out : out + entry_section(outline.harmless, is_first);
}

/// Of each record of the main graph, the worst of the findings that it is in.
std::vector<Effect> effects_of_records(const SubModel& sub_model) {
  std::vector<Effect> effects(sub_model.changes.size());
  for (const Finding& finding : sub_model.findings) {
    for (const std::uint32_t record : finding.records) {
      if (record < effects.size()) effects[record] = std::max(effects[record], finding.effect);
    }
  }
  return effects;
}

std::string records_list(const SubModel& sub_model) {
  const std::vector<Effect> effects = effects_of_records(sub_model);
  ItemList list;
  for_each_record(sub_model.changes, [&](Ancestors path, const diff::Change& change) {
    Phrase phrase = path_phrase(path, change, true).append(record_phrase(change));
    if (const diff::NodeRef* node = node_of(change); node != nullptr && !node->module.empty()) {
      phrase.words(" in ").code(node->module);
    }
    const diff::Change* outermost = path.empty() ? &change : path.front();
    const Mark mark = mark_for(change.severity);
    list.add(mark, mark, effects[outermost - sub_model.changes.data()],
             fmt::format("<span>{} <small>{}</small></span>", phrase_html(phrase),
                         name_of(change.kind)));
    return true;
  });
  return list.finish();
}

std::string part_section(const Part& part) {
  std::vector<std::string_view> facts;
  if (!part.status.empty()) facts.emplace_back(part.status);
  if (const results::Results* results = results_of(part))
    facts.push_back(name_of(results->verdict));
  if (!part.size.empty()) facts.emplace_back(part.size);
  return fmt::format(
      "<section>\n<h2>{} <small>{}</small></h2>\n{}</section>\n", phrase_html(part.title),
      fmt::join(facts, " · "),
      part.records > 0 ? collapsible(counted(part.records, "record"), records_list(*part.sub_model))
                       : "");
}

std::string controls(const Outline& outline) {
  std::set<results::Verdict, std::greater<>> effects;
  for (const Part& part : outline.changed) {
    if (part.sub_model == nullptr) continue;
    for (const Finding& finding : part.sub_model->findings) {
      if (finding.effect) effects.insert(*finding.effect);
    }
  }
  const auto boxes = [](std::string_view legend, auto&& words) {
    std::string out;
    for (const std::string_view word : words)
      out +=
          fmt::format("<label><input type=\"checkbox\" value=\"{0}\" checked> {0}</label>\n", word);
    return out.empty() ? out : fmt::format("<div><small>{}</small>\n{}</div>\n", legend, out);
  };
  return fmt::format(
      R"(<form id="filter" hidden>
<input type="search" id="search" placeholder="Search findings and records" aria-label="Search">
{}{}<output id="matches"></output>
</form>
)",
      boxes("Effect", effects | std::views::transform([](auto effect) { return name_of(effect); })),
      boxes("Severity", std::array{"major", "moderate", "minor"}));
}

std::string names_list(std::string_view word, const std::vector<Phrase>& names) {
  if (names.empty()) return {};
  std::string items;
  for (const Phrase& name : names) items += fmt::format("<li>{}</li>\n", phrase_html(name));
  return collapsible(fmt::format("{} {}", with_commas(names.size()), word),
                     "<ul>" + items + "</ul>");
}

std::string architecture(const Report& report) {
  const Outline outline = outline_of(report);
  std::string out =
      fmt::format("<p id=\"verdict\" class=\"{}\">{}</p>\n", style_of(outline.headline.mark).word,
                  phrase_html(outline.headline.text));
  out += paragraph(gates_phrase(report, false));
  if (!outline.changed.empty()) out += controls(outline).append(kArrow);
  out += entry_sections(outline);
  for (const Part& part : outline.changed) out += part_section(part);
  std::vector<Phrase> unchanged;
  unchanged.reserve(outline.unchanged.size());
  for (const Part& part : outline.unchanged) unchanged.push_back(part.title);
  return out + names_list("unchanged", unchanged) + names_list("skipped", outline.skipped) +
         paragraph(outline.weightless);
}

std::string metrics_table(const std::vector<ModelPerformance>& models) {
  if (models.empty()) return {};
  std::string rows;
  std::string notes;
  for (const ModelPerformance& model : models) {
    for (const MetricRow& row : model.rows) {
      rows += fmt::format(
          "<tr><td><code>{0}</code></td><td>{1}</td><td>{2}</td><td>{3}</td><td>{4}</td>"
          "<td class=\"{5}\">{5}</td></tr>\n",
          escape(model.name), escape(row.metric), escape(row.base), escape(row.head),
          escape(row.delta), name_of(row.verdict));
    }
    for (const Phrase& note : model.notes) notes += paragraph(note);
  }
  return "<table>\n<tr><th>Model</th><th>Metric</th><th>Baseline</th><th>Current</th>"
         "<th>Delta</th><th></th></tr>\n" +
         rows + "</table>\n" + notes;
}

std::string performance(const Report& report) {
  const PerformanceView view = performance_view(report);
  return metrics_table(view.shown) + paragraph(view.quiet) + paragraph(gates_phrase(report, true)) +
         paragraph(view.closing);
}

}  // namespace

std::string html_page(const Report& report) {
  return fmt::format(
      "{}<style>\n{}</style>\n</head>\n<body>\n<h1>Architecture Diff</h1>\n{}<main>\n{}</main>\n"
      "<h1>Performance Comparison</h1>\n{}<script>\n{}</script>\n</body>\n</html>\n",
      kHead, html::kStyle, paragraph(comparing_phrase(report)), architecture(report),
      performance(report), html::kScript);
}

}  // namespace archdiff::render
