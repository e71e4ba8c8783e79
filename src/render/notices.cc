#include "render/notices.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "render/example_text.h"
#include "render/measurement_text.h"
#include "render/parts.h"
#include "report/wording.h"
#include "support/grouped.h"

namespace archdiff::render {
namespace {

constexpr std::size_t kPortsShown = 12;
constexpr std::size_t kPathsShown = 8;

/// Lines about parts. Those that are alike become one, after the titles of their parts.
class Notices {
 public:
  void add(const Part& part, Line line) {
    std::vector<std::string_view> diff(line.diff.begin(), line.diff.end());
    Notice& notice = alike_[{line.mark, line.text, line.log, std::move(diff)}];
    notice.line = std::move(line);
    if (notice.parts.empty() || notice.parts.back() != &part) notice.parts.push_back(&part);
  }

  void add(const Part& part, const std::vector<Failure>& failures) {
    for (const Failure& failure : failures) {
      const bool is_head = failure.side == Side::Head;
      add(part,
          {.mark = is_head ? Mark::Failed : Mark::Warning,
           .text =
               Phrase().words(is_head ? "Head failed: " : "Base failed: ").words(failure.message),
           .log = failure.log});
    }
  }

  void add(const Part& part, const std::vector<Note>& notes) {
    for (const Note& note : notes) {
      Line line{.mark = mark_for(note),
                .text = note.summary,
                .sources = note.sources,
                .diff = note.lines};
      if (note.cause.empty()) {
        add(part, std::move(line));
        continue;
      }
      // The figures differ from model to model, and the first stands for all.
      Notice& shared = causes_[{note.id, note.target, note.cause}];
      if (shared.parts.empty()) shared.line = std::move(line);
      if (shared.parts.empty() || shared.parts.back() != &part) shared.parts.push_back(&part);
    }
  }

  void add_status(const Part& part, std::string_view what, Status status,
                  std::string_view old_name) {
    if (status == Status::Added) {
      add(part, {Mark::Moderate, Phrase().words("New ").words(what)});
    } else if (status == Status::Removed) {
      add(part, {Mark::Major, Phrase().words("This ").words(what).words(" is no longer exported")});
    } else if (status == Status::Renamed && !old_name.empty()) {
      add(part, {Mark::Major, Phrase()
                                  .words("Renamed from ")
                                  .code(old_name)
                                  .words(": whatever loads it must use the new name")});
    }
  }

  std::vector<Entry> finish() && {
    std::vector<Entry> entries;
    for (Notice& notice : std::move(alike_).values()) {
      notice.line.text = titles_of(notice.parts).words(": ").append(notice.line.text);
      entries.push_back({std::move(notice.line)});
    }
    for (Notice& notice : std::move(causes_).values()) {
      notice.line.text = titles_of({notice.parts.front()}).words(": ").append(notice.line.text);
      notice.parts.erase(notice.parts.begin());
      if (!notice.parts.empty())
        notice.line.text.words(". The same goes for ").append(titles_of(notice.parts));
      entries.push_back({std::move(notice.line)});
    }
    return entries;
  }

 private:
  struct Notice {
    Line line;
    Parts parts;
  };

  Grouped<std::tuple<Mark, Phrase, std::string_view, std::vector<std::string_view>>, Notice> alike_;
  Grouped<std::tuple<std::optional<Gate>, std::string_view, std::string_view>, Notice> causes_;
};

void add_ports(Notices& notices, const Part& part, std::string_view heading,
               const std::vector<Port>& ports) {
  if (ports.empty()) return;
  const auto typed = [](const Port& port) {
    return Phrase().code(port.name).words(" ").code(port.type);
  };
  notices.add(part,
              {Mark::Info, Phrase().words(heading).append(listed(ports, kPortsShown, typed))});
}

void add_sub_model(Notices& notices, const Part& part) {
  const SubModel& sub_model = *part.sub_model;
  notices.add(part, sub_model.failures);
  if (sub_model.status != part.model->status || sub_model.status == Status::Renamed)
    notices.add_status(part, "sub-model", sub_model.status, sub_model.renamed_from);
  notices.add(part, sub_model.notes);
  if (sub_model.results) {
    for (Line& line : example_lines(*sub_model.results)) notices.add(part, std::move(line));
  }
  // A verdict has taken the measurement in.
  if (const auto remark = sub_model.results ? std::nullopt : measurement_remark(sub_model);
      remark && (remark->mark != Mark::Info || part.changes > 0))
    notices.add(part, *remark);
  add_ports(notices, part, "Inputs: ", sub_model.inputs);
  add_ports(notices, part, "Outputs: ", sub_model.outputs);
  for (const std::string& text : sub_model.warnings) {
    if (!std::ranges::contains(sub_model.weight_warnings, text))
      notices.add(part, {Mark::Warning, Phrase().words(text)});
  }
}

void add_run_notices(std::vector<Entry>& entries, const Report& report) {
  const auto say = [&](Mark mark, Phrase text) { entries.push_back({{mark, std::move(text)}}); };
  if (report.incomplete)
    say(Mark::Unknown, Phrase().words("Some models are missing from this report."));
  for (const std::string& text : report.warnings) say(Mark::Warning, Phrase().words(text));
  for (const bool changed : {true, false}) {
    std::vector<std::string> paths;
    for (const UnreadFile& file : report.unread_files) {
      if (file.changed == changed) paths.push_back(file.path);
    }
    if (paths.empty()) continue;
    say(changed ? Mark::Unknown : Mark::Info,
        Phrase()
            .words("Not compared, since only plain ONNX is read: ")
            .append(listed_names(paths, kPathsShown))
            .words(changed ? ". The bytes differ" : ". The bytes are the same"));
  }
  if (!report.ignored.empty()) {
    say(Mark::Info, Phrase()
                        .words("Not compared, on request: ")
                        .append(listed_names(report.ignored, kPathsShown)));
  }
}

}  // namespace

std::vector<Entry> notices_of(const Report& report, std::span<const Part> parts) {
  std::vector<Part> wholes;  // what concerns a whole model is said once, and not of a sub-model
  wholes.reserve(report.models.size());
  Notices notices;
  for (const Model& model : report.models) {
    const Part& whole =
        wholes.emplace_back(Part{.model = &model, .title = Phrase().code(model.name)});
    notices.add(whole, model.failures);
    notices.add_status(whole, "model", model.status, model.renamed_from);
    notices.add(whole, model.notes);
  }
  for (const Part& part : parts) {
    if (part.sub_model != nullptr) add_sub_model(notices, part);
  }
  std::vector<Entry> entries = std::move(notices).finish();
  add_run_notices(entries, report);
  return entries;
}

Phrase weightless_phrase(std::span<const Part> parts) {
  Parts weightless;
  for (const Part& part : parts) {
    if (lacks_weights(part)) weightless.push_back(&part);
  }
  if (weightless.empty()) return {};
  return subject_of(weightless, "comes without weights", "come without weights")
      .words(" on both sides, so new weights would not show.");
}

}  // namespace archdiff::render
