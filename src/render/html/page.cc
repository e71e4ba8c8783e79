#include <utility>

#include <fmt/format.h>

#include "render/html/assets.h"
#include "render/html/drawing.h"
#include "render/html/escape.h"
#include "render/outline.h"
#include "render/performance.h"
#include "render/render.h"
#include "report/wording.h"

// The page is complete without its script, which only hides what a search does not match.
namespace archdiff::render {
namespace {

using html::escape;

/// The browser lays out only the lists of this length that are in sight.
constexpr std::size_t kItemsPerList = 100;
constexpr std::size_t kOpenDrawings = 1;

constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>Architecture Diff</title>
)";

constexpr std::string_view kControls = R"(<form id="filter" hidden>
<input type="search" id="search" placeholder="Search findings and records" aria-label="Search">
<label><input type="checkbox" value="major" checked> major</label>
<label><input type="checkbox" value="moderate" checked> moderate</label>
<label><input type="checkbox" value="minor" checked> minor</label>
<output id="matches"></output>
</form>
<svg width="0" height="0" aria-hidden="true"><marker id="arrow" viewBox="0 0 6 6" refX="6" refY="3"
 markerWidth="6" markerHeight="6" orient="auto"><polygon points="0,0 6,3 0,6"/></marker></svg>
)";

std::string text(const Phrase& phrase) {
  std::string out;
  for (const Phrase::Span& span : phrase.spans) {
    out += span.is_code ? fmt::format("<code>{}</code>", escape(span.text)) : escape(span.text);
  }
  return out;
}

std::string paragraph(const Phrase& phrase) {
  return phrase.empty() ? "" : fmt::format("<p>{}</p>\n", text(phrase));
}

std::string details(std::string_view summary, std::string_view body, bool open = false) {
  return fmt::format("<details{}><summary>{}</summary>\n{}</details>\n", open ? " open" : "",
                     summary, body);
}

class ItemList {
 public:
  void add(Mark mark, std::string_view content) {
    if (count_ > 0 && count_ % kItemsPerList == 0) out_ += "</ul>\n<ul class=\"items\">\n";
    out_ += fmt::format("<li class=\"{0}\"><b>{0}</b> {1}</li>\n", word_for(mark), content);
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

std::string lines_list(const std::vector<Line>& lines) {
  ItemList list;
  std::size_t drawings = 0;
  for (const Line& line : lines) {
    std::string content = fmt::format("<span>{}</span>", text(line.text));
    if (!line.log.empty()) {
      content += "<pre>";
      for (const std::string_view log_line : split(trim(line.log), '\n')) {
        content += escape(log_line) + "\n";
      }
      content += "</pre>";
    }
    const Finding* finding = line.finding;
    if (finding != nullptr && !(finding->picture.base.empty() && finding->picture.head.empty())) {
      const bool open = finding->is_rewrite && drawings++ < kOpenDrawings;
      content += details("Before and after", figures(finding->picture), open);
    }
    list.add(line.mark, content);
  }
  return list.finish();
}

std::string records_list(const SubModel& sub_model) {
  ItemList list;
  for_each_record(sub_model.changes, [&](Ancestors path, const diff::Change& change) {
    Phrase phrase = path_phrase(path, change, true).append(record_phrase(change));
    if (const diff::NodeRef* node = node_of(change); node != nullptr && !node->module.empty()) {
      phrase.words(" in ").code(node->module);
    }
    list.add(mark_for(change.severity),
             fmt::format("<span>{} <small>{}</small></span>", text(phrase), name_of(change.kind)));
    return true;
  });
  return list.finish();
}

std::string section_element(const Section& section) {
  if (section.lines.empty() && section.records == 0 && section.status.empty()) return {};
  std::string body = lines_list(section.lines);
  if (section.records > 0) {
    body += details(counted(section.records, "record"), records_list(*section.sub_model));
  }
  const std::string_view dot = section.status.empty() || section.size.empty() ? "" : " · ";
  return fmt::format("<section>\n<h2>{} <small>{}{}{}</small></h2>\n{}</section>\n",
                     text(section.title), section.status, dot, section.size, body);
}

std::string names_list(std::string_view word, const std::vector<Phrase>& names) {
  if (names.empty()) return {};
  std::string items;
  for (const Phrase& name : names) items += fmt::format("<li>{}</li>\n", text(name));
  return details(fmt::format("{} {}", with_commas(names.size()), word), "<ul>" + items + "</ul>");
}

std::string architecture(const Report& report) {
  const Outline outline = outline_of(report);
  std::string out = paragraph(Phrase().words(outline.verdict));
  out += paragraph(gates_phrase(report, false)) + lines_list(outline.notices);
  if (!outline.changed.empty()) out += kControls;
  out += section_element(outline.common);
  for (const Section& section : outline.changed) out += section_element(section);
  std::vector<Phrase> unchanged;
  for (const Section& section : outline.unchanged) {
    out += section_element(section);
    unchanged.push_back(section.title);
  }
  return out + names_list("unchanged", unchanged) + names_list("skipped", outline.skipped);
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
  std::string out = metrics_table(view.shown);
  if (!view.folded.empty()) {
    out += details(counted(view.folded.size(), "model") + " in which nothing moved",
                   metrics_table(view.folded));
  }
  return out + paragraph(gates_phrase(report, true)) + paragraph(view.closing);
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
