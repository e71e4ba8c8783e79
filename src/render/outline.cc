#include "render/outline.h"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include <fmt/format.h>

#include "render/performance.h"
#include "render/results_text.h"
#include "report/wording.h"

namespace archdiff::render {
namespace {

constexpr std::size_t kPortsShown = 12;
constexpr std::size_t kModelsNamed = 8;
constexpr std::size_t kShortSha = 7;

/// ", ×12 in `encoder.layer.{0-11}`".
Phrase place_phrase(const Finding& finding) {
  Phrase phrase;
  if (finding.where.empty()) return phrase;
  phrase.words(finding.count > 1 ? fmt::format(", ×{}", with_commas(finding.count)) : ",");

  phrase.words(finding.where.starts_with("node[") ? " at " : " in ").code(finding.where);
  if (!finding.except.empty()) phrase.words(", but not in ").code(finding.except);
  return phrase;
}

void say(Section& section, Mark mark, Phrase text) {
  section.lines.push_back({.mark = mark, .text = std::move(text)});
}

void add_failures(Section& section, const std::vector<Failure>& failures) {
  for (const Failure& failure : failures) {
    const bool head = failure.side == Side::Head;
    say(section, head ? Mark::Failed : Mark::Warning,
        Phrase().words(head ? "Head failed: " : "Base failed: ").words(failure.message));
    section.lines.back().log = failure.log;
    if (section.mark == Mark::Failed) continue;
    section.mark = head ? Mark::Failed : Mark::Warning;
    section.status = head ? "failed" : "base failed";
  }
}

void add_status(Section& section, std::string_view what, Status status, std::string_view old_name) {
  Phrase text;
  switch (status) {
    case Status::Compared: return;
    case Status::Added: text.words("New ").words(what); break;
    case Status::Removed: text.words("This ").words(what).words(" is no longer exported"); break;
    case Status::Renamed:
      text.words("Renamed from ").code(old_name).words(": whatever loads it must use the new name");
      break;
    case Status::Skipped:
    case Status::Failed:
      if (!section.status.empty()) return;
      section.status = name_of(status);
      section.mark = status == Status::Failed ? Mark::Failed : Mark::Warning;
      return;
  }
  const Mark mark = status == Status::Added ? Mark::Moderate : Mark::Major;
  section.mark = std::max(section.mark, mark);
  if (section.status.empty()) section.status = name_of(status);
  ++section.changes;
  say(section, mark, std::move(text));
}

void add_ports(Section& section, std::string_view heading, const std::vector<Port>& ports) {
  if (ports.empty()) return;
  std::vector<Phrase> items;
  items.reserve(ports.size());
  for (const Port& port : ports)
    items.push_back(Phrase().code(port.name).words(" ").code(port.type));
  say(section, Mark::Info, Phrase().words(heading).append(listed(items, kPortsShown)));
}

std::string size_text(const Sides<std::optional<std::uint64_t>>& nodes) {
  if (!nodes.base && !nodes.head) return {};
  std::string last = counted(nodes.head ? *nodes.head : *nodes.base, "node");
  if (!nodes.base || !nodes.head || nodes.base == nodes.head) return last;
  return fmt::format("{} → {}", with_commas(*nodes.base), last);
}

/// The verdict leads, unless there is nothing to judge.
void add_results(Section& section, const SubModel& sub_model) {
  if (!sub_model.results ||
      (sub_model.changes.empty() && sub_model.has_verdict(results::Verdict::Same)))
    return;
  const Mark mark = mark_for(sub_model.results->verdict);
  say(section, mark, results_phrase(*sub_model.results));
  if (sub_model.changes.empty()) section.mark = std::max(section.mark, mark);
}

void add_findings(Section& section, const std::vector<Finding>& findings) {
  const bool effects_differ = std::ranges::any_of(
      findings, [&](const Finding& finding) { return finding.effect != findings.front().effect; });
  section.changes += findings.size();
  for (const Finding& finding : findings) {
    section.mark = std::max(section.mark, mark_for(finding.severity));
    Phrase text =
        Phrase().words(effects_differ && finding.effect ? effect_words(*finding.effect) : "");
    section.lines.push_back(
        {mark_for(finding.severity), text.append(finding.summary), {}, &finding});
  }
}

void add_sub_model(Section& section, const Model& model, const SubModel& sub_model) {
  section.sub_model = &sub_model;
  section.title.words(" / ").code(sub_model.name);
  section.size = size_text(sub_model.nodes);
  section.records = count_records(sub_model.changes);
  add_failures(section, sub_model.failures);
  if (sub_model.status != model.status || model.status == Status::Failed) {
    add_status(section, "sub-model", sub_model.status, sub_model.renamed_from);
  } else if (sub_model.status == Status::Renamed && !sub_model.renamed_from.empty()) {
    say(section, Mark::Major,
        Phrase().words("Sub-model renamed from ").code(sub_model.renamed_from));
  }
  section.mark = std::max(section.mark, mark_for(sub_model.severity));
  add_results(section, sub_model);
  add_findings(section, sub_model.findings);
  for (const Note& note : sub_model.notes) say(section, Mark::Deployment, note.summary);
  if (const auto remark = outputs_remark(sub_model);
      remark && !sub_model.has_verdict(results::Verdict::Broken)) {
    const bool drifted = sub_model.measurement && sub_model.measurement->drifted;
    if (drifted || section.changes > 0) say(section, drifted ? Mark::Warning : Mark::Info, *remark);
  }
  add_ports(section, "Inputs: ", sub_model.inputs);
  add_ports(section, "Outputs: ", sub_model.outputs);
  for (const std::string& text : sub_model.warnings) {
    say(section, Mark::Warning, Phrase().words(text));
  }
}

void add_model(std::vector<Section>& sections, const Model& model) {
  Section whole{.model = model.name, .title = Phrase().code(model.name)};
  add_failures(whole, model.failures);
  for (const Note& note : model.notes) say(whole, Mark::Deployment, note.summary);
  const bool part_failed =
      std::ranges::contains(model.sub_models, Status::Failed, &SubModel::status);
  if (model.status != Status::Failed || !part_failed) {
    add_status(whole, "model", model.status, model.renamed_from);
  }
  if (model.sub_models.empty()) {
    whole.mark = std::max(whole.mark, mark_for(model.severity));
    sections.push_back(std::move(whole));
    return;
  }
  for (const SubModel& sub_model : model.sub_models) {
    sections.push_back(whole);
    add_sub_model(sections.back(), model, sub_model);
    whole.lines.clear();  // what concerns the whole model is said once
  }
}

struct Occurrence {
  Section* section = nullptr;
  Line* line = nullptr;

  Phrase place() const { return line->finding ? place_phrase(*line->finding) : Phrase(); }
};

Line common_line(const std::vector<Occurrence>& occurrences, std::size_t compared) {
  const Phrase place = occurrences.front().place();
  const bool same_place = std::ranges::all_of(
      occurrences, [&](const Occurrence& other) { return other.place() == place; });
  Line line = *occurrences.front().line;
  if (same_place) line.text.append(place);
  std::vector<Phrase> models;
  for (const Occurrence& occurrence : occurrences) {
    models.push_back(occurrence.section->title);
    if (const Phrase own = occurrence.place(); !same_place && !own.empty()) {
      Phrase bare = own;
      bare.spans.front().text.erase(0, 2);  // its leading comma
      models.back().words(" (").append(bare).words(")");
    }
  }
  const std::string all = models.size() == compared && compared > 2 ? "all " : "";
  line.text.words(fmt::format(" — in {}{}: ", all, counted(models.size(), "model")));
  line.text.append(listed(models, kModelsNamed));
  return line;
}

/// Moves each line that several sections have into one section, and completes the other lines.
Section factor_out_common(std::vector<Section>& sections) {
  std::map<std::tuple<Mark, Phrase, std::string_view>, std::size_t> group_of;
  std::vector<std::vector<Occurrence>> groups;
  for (Section& section : sections) {
    for (Line& line : section.lines) {
      std::size_t group = groups.size();
      if (sections.size() > 1 && line.mark != Mark::Info) {
        group = group_of.try_emplace({line.mark, line.text, line.log}, group).first->second;
        if (group < groups.size() && groups[group].back().section == &section)
          group = groups.size();
      }
      if (group == groups.size()) groups.emplace_back();
      groups[group].push_back({&section, &line});
    }
  }
  Section common{.title = Phrase().words("In several models")};
  for (const std::vector<Occurrence>& group : groups) {
    if (group.size() == 1) {
      group.front().line->text.append(group.front().place());
      continue;
    }
    common.lines.push_back(common_line(group, sections.size()));
    for (const Occurrence& occurrence : group) occurrence.line->text = {};
  }
  for (Section& section : sections) {
    std::erase_if(section.lines, [](const Line& line) { return line.text.empty(); });
  }
  std::ranges::stable_sort(common.lines, std::greater(), [](const Line& line) {
    return std::pair(line.mark >= Mark::Major || line.finding != nullptr, line.mark);
  });
  return common;
}

std::vector<Line> notices_of(const Report& report) {
  std::vector<Line> notices;
  if (report.incomplete) {
    notices.push_back({Mark::Warning, Phrase().words("Some models are missing from this report.")});
  }
  for (const std::string& text : report.warnings) {
    notices.push_back({Mark::Warning, Phrase().words(text)});
  }
  for (const bool changed : {true, false}) {
    std::vector<std::string> paths;
    for (const UnreadFile& file : report.unread_files) {
      if (file.changed == changed) paths.push_back(file.path);
    }
    if (paths.empty()) continue;
    Phrase text = Phrase()
                      .words("Not compared, since only plain ONNX is read: ")
                      .append(listed_names(paths, kModelsNamed));
    notices.push_back({changed ? Mark::Warning : Mark::Info,
                       text.words(changed ? ". The bytes differ" : ". The bytes are the same")});
  }
  if (!report.ignored.empty()) {
    notices.push_back({Mark::Info, Phrase()
                                       .words("Not compared, on request: ")
                                       .append(listed_names(report.ignored, kModelsNamed))});
  }
  return notices;
}

bool drifts_as_measured(const Report& report) {
  return std::ranges::any_of(report.models, [](const Model& model) {
    return std::ranges::any_of(model.sub_models, [](const SubModel& part) {
      return part.measurement && part.measurement->drifted;
    });
  });
}

Phrase source_phrase(const Source& source, std::string_view sha) {
  Phrase phrase;
  phrase.code(sha.empty() ? source.path : sha.substr(0, kShortSha));
  return phrase.words(source.uncommitted ? " with uncommitted changes" : "");
}

}  // namespace

Mark mark_for(Severity severity) {
  constexpr std::array kMarks{Mark::Unchanged, Mark::Minor, Mark::Moderate, Mark::Major};
  return kMarks.at(std::to_underlying(severity));
}

Mark mark_for(results::Verdict verdict) {
  constexpr std::array kMarks{Mark::Cleared, Mark::Cleared, Mark::Warning, Mark::Different,
                              Mark::Failed};
  return kMarks.at(std::to_underlying(verdict));
}

std::string_view icon_of(Mark mark) {
  constexpr std::array kIcons{"⚪", "ℹ️", "🟢", "🔵", "🟡", "🚀", "⚠️", "🔴", "❗", "❌"};
  return kIcons.at(std::to_underlying(mark));
}

std::string_view word_for(Mark mark) {
  constexpr std::array kWords{"none",   "note",    "cleared", "minor",   "moderate",
                              "deploy", "warning", "major",   "differs", "failed"};
  return kWords.at(std::to_underlying(mark));
}

Outline outline_of(const Report& report) {
  Outline outline{.notices = notices_of(report)};
  std::vector<Section> sections;
  for (const Model& model : report.models) {
    if (model.status != Status::Skipped) {
      add_model(sections, model);
      continue;
    }
    outline.skipped.push_back(Phrase().code(model.name));
    if (!model.skip_reason.empty()) outline.skipped.back().words(": ").words(model.skip_reason);
  }
  std::ranges::stable_sort(sections, std::greater(), [](const Section& section) {
    const bool judged = section.sub_model != nullptr && section.sub_model->results;
    return std::pair(std::max(section.mark, judged ? mark_for(section.sub_model->results->verdict)
                                                   : Mark::Unchanged),
                     section.mark);
  });
  outline.common = factor_out_common(sections);
  for (Section& section : sections) {
    const bool quiet = section.mark == Mark::Unchanged && section.records == 0;
    (quiet ? outline.unchanged : outline.changed).push_back(std::move(section));
  }
  if (outline.changed.empty()) {
    outline.verdict = outline.unchanged.empty()    ? "No model was compared."
                      : report.incomplete          ? "The models that are here did not change."
                      : report.has_unread_change() ? "The models that were compared did not change."
                      : std::ranges::any_of(report.models, &Model::has_notes)
                          ? "The graphs did not change."
                          : "No architecture changes detected. ✅";
  }
  return outline;
}

Phrase comparing_phrase(const Report& report) {
  const bool on_pull_request = report.pull_request && !report.pull_request->head_sha.empty();
  const std::string& head_sha = on_pull_request ? report.pull_request->head_sha : report.head.sha;
  Phrase phrase = Phrase().words("Comparing ").append(source_phrase(report.base, report.base.sha));
  phrase.words(" → ").append(source_phrase(report.head, head_sha));
  if (report.shard) {
    phrase.words(fmt::format(" (shard {} of {})", report.shard->index, report.shard->count));
  }
  return phrase;
}

Phrase gates_phrase(const Report& report, bool of_performance) {
  std::vector<std::string> gates;
  for (const Gate gate : report.gates_hit) {
    if ((gate == Gate::Regression || (gate == Gate::Drift && drifts_as_measured(report))) !=
        of_performance)
      continue;
    gates.emplace_back(name_of(gate));
  }
  if (gates.empty()) return {};
  Phrase named = listed_names(gates, kModelsNamed).words(gates.size() > 1 ? " gates" : " gate");
  if (report.accepted_by.empty()) return Phrase().words("This fails the ").append(named).words(".");
  Phrase phrase = Phrase().words("Accepted: the label ").code(report.accepted_by);
  return phrase.words(" lets this pass the ").append(named).words(".");
}

}  // namespace archdiff::render
