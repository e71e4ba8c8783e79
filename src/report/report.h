#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "diff/change.h"
#include "graph/origin.h"
#include "metrics/metric.h"
#include "report/gate.h"
#include "report/phrase.h"
#include "results/measurement.h"
#include "results/results.h"
#include "support/enum_names.h"
#include "support/sides.h"

// The report as plain data. Every format is rendered from this alone, and report.json holds all of
// it. Every string in it is untrusted.
namespace archdiff::report {

using diff::Severity;

enum class Status : std::uint8_t { Compared, Added, Removed, Renamed, Skipped, Failed };

constexpr auto enum_names(Status /*unused*/) {
  return std::to_array<std::string_view>(
      {"compared", "added", "removed", "renamed", "skipped", "failed"});
}

/// A side that could not be exported or read.
struct Failure {
  Side side = Side::Head;
  std::string message;
  std::string log;  // the end of the command's output
};

struct Port {
  std::string name;
  std::string type;
};

/// One box of a drawing: a node, a port or a tensor.
struct Box {
  std::string label;
  std::string note;  // a second line, such as an attribute's value
  bool changed = false;
  std::string shape;                 // of what it gives its readers
  std::vector<std::uint32_t> reads;  // earlier boxes; any other number is ignored
};

/// The first place of a finding, with its neighbours, in dataflow order.
using Picture = Sides<std::vector<Box>>;

/// A line of code that may have made a finding.
struct SourceLine {
  Side side = Side::Head;
  std::string path;  // from the top of the repository; without one, a short relative path
  std::uint32_t line = 0;
  bool changed = false;  // the pull request touched it
  std::string code;      // of a changed line

  auto operator<=>(const SourceLine&) const = default;
};

/// What the exporter left on some of a finding's nodes.
struct Clue {
  /// How closely the nodes belong to the change, the closest first.
  enum class Role : std::uint8_t { Edited, Rewired, Neighbour };

  Side side = Side::Head;
  Role role = Role::Edited;
  std::shared_ptr<const graph::Origin> origin;
  std::uint32_t nodes = 0;
};

/// What head asks of a deployment, or what looks like a mistake, where base did not.
struct Note {
  std::optional<Gate> id;  // a saved report may have a note that we cannot place
  Phrase summary;
  std::vector<std::string> lines;  // that went from a text file or came, after a "-" or a "+"

  // Of a note on a target.
  std::string target;
  std::vector<std::string> ops;
  std::string cause;  // its words that other models may share
  std::vector<SourceLine> sources;
  std::vector<Clue> clues;  // as in a Finding
};

/// Records folded for people: one rewrite, however many places it was made in.
struct Finding {
  Phrase summary;
  std::uint32_t count = 1;  // of places; without `where`, of the ports or tensors in the summary
  std::string where;
  std::string except;  // the few places like those of `where` that did not change
  Severity severity = Severity::None;
  std::vector<std::uint32_t>
      records;              // positions in `changes` of its records, or those that hold them
  bool is_rewrite = false;  // of nodes or their wiring
  Picture picture;
  std::optional<results::Verdict> effect;  // of all its records alike
  std::vector<SourceLine> sources;         // the likeliest first
  std::vector<Clue> clues;                 // for finding those; never saved
};

struct SubModel {
  std::string name;
  std::string renamed_from;
  Status status = Status::Compared;
  Severity severity = Severity::None;
  std::vector<Failure> failures;
  Sides<std::optional<std::uint64_t>> nodes;
  /// Head's ports, where there is no base to compare them with.
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::vector<Finding> findings;
  std::vector<Note> notes;
  std::vector<diff::Change> changes;
  std::vector<metrics::Breach> breaches;
  std::optional<results::Results> results;
  std::optional<results::Measurement> measurement;
  std::vector<std::string> warnings;
  /// Those of the warnings that only say that both sides come without weights.
  std::vector<std::string> weight_warnings;
  std::vector<std::string> absent_files;  // of external data, on either side

  bool has_verdict(results::Verdict verdict) const {
    return results && results->verdict == verdict;
  }
};

struct Model {
  std::string name;
  std::string renamed_from;
  Status status = Status::Compared;  // Failed if an export or any sub-model failed
  Severity severity = Severity::None;
  std::string skip_reason;
  std::vector<Failure> failures;  // of its exports
  std::vector<metrics::MetricChange> metrics;
  std::vector<Note> notes;  // on how its sub-models fit, and on the files beside them
  std::vector<SubModel> sub_models;

  /// Those of its exports, and those of its sub-models.
  std::vector<Failure> all_failures() const {
    std::vector<Failure> all = failures;
    for (const SubModel& part : sub_models)
      all.insert(all.end(), part.failures.begin(), part.failures.end());
    return all;
  }
  /// Whether `holds` for a note of its own, or of a sub-model.
  bool any_note(auto holds) const {
    return std::ranges::any_of(notes, holds) ||
           std::ranges::any_of(sub_models, [&](const SubModel& part) {
             return std::ranges::any_of(part.notes, holds);
           });
  }
  /// Whether a figure, or a ceiling on ops or the opset, has this verdict.
  bool is_flagged(metrics::Verdict verdict) const {
    return std::ranges::contains(metrics, verdict, &metrics::MetricChange::verdict) ||
           std::ranges::any_of(sub_models, [&](const SubModel& part) {
             return std::ranges::contains(part.breaches, verdict, &metrics::Breach::verdict);
           });
  }
  bool has_notes() const {
    return any_note([](const Note& /*note*/) { return true; });
  }
};

/// A side: a commit, perhaps with uncommitted changes, or a path that was given to `diff`.
struct Source {
  std::string sha;
  bool uncommitted = false;
  std::string path;
};

struct PullRequest {
  std::int64_t number = 0;
  std::string head_sha;
};

struct Shard {
  unsigned index = 1;  // from 1
  unsigned count = 1;
};

/// A model in a form that we do not read, such as an .ort file.
struct UnreadFile {
  std::string path;
  bool changed = false;  // it came, went, or has other bytes

  auto operator<=>(const UnreadFile&) const = default;
};

struct Report {
  Source base;
  Source head;
  std::optional<PullRequest> pull_request;
  std::optional<Shard> shard;
  Severity severity = Severity::None;
  std::vector<std::string> ignored;  // as --ignore names them
  /// Some models that were due are not in this report, as when a shard is missing.
  bool incomplete = false;
  std::vector<Gate> gates_hit;
  std::string accepted_by;  // the label that let the gates pass
  std::vector<std::string> warnings;
  std::vector<UnreadFile> unread_files;
  std::vector<Model> models;

  bool has_unread_change() const { return std::ranges::any_of(unread_files, &UnreadFile::changed); }
};

}  // namespace archdiff::report
