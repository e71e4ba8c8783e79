// Each clue is followed from its innermost call outwards, to the first line that the pull request
// touched or that uses something it touched. The clues of a finding then vote.
//
//   model.py:20      x = x + self.attention(x)
//   attention.py:31  k = rotate(k, cos, sin)     neither changed, but the body of `rotate` did
//
// Where that leads to no change, the diff is asked, since a pull request changes few lines.
#include "sources/locate.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <tuple>

#include "sources/code.h"
#include "sources/hunks.h"
#include "sources/paths.h"
#include "sources/reach.h"
#include "support/text.h"

namespace archdiff::sources {
namespace {

using report::Clue;

constexpr std::size_t kMostSources = 4;
constexpr std::size_t kMostOfATie = 2;
constexpr std::size_t kMostFrames = 32;
constexpr std::size_t kMostCodeBytes = 120;

/// What ties a line to a node, the strongest first.
enum class Tie : std::uint8_t {
  Made,      // it changed, and the trace runs through it
  Defines,   // it is the one change in something that the trace's line uses
  Uses,      // the trace runs through it, or it opens the node's class
  IsNearby,  // one of several changes that may be the cause
};

struct Lead {
  Tie tie = Tie::Made;
  SourceLine line;
};

using Leads = std::vector<Lead>;

void add(Leads& leads, Tie tie, const Lines& lines) {
  for (const SourceLine& line : lines) leads.push_back({tie, line});
}

bool are_adjacent(const Lines& lines) {
  return std::ranges::all_of(lines, [&](const SourceLine& line) {
    return line.path == lines.front().path && line.line - lines.front().line < lines.size();
  });
}

Leads follow_trace(const graph::Origin& origin, Code& code) {
  Leads leads;
  const std::vector<graph::Frame> frames = origin.frames();
  for (const graph::Frame& frame : frames | std::views::take(kMostFrames)) {
    const std::optional<SourceLine> line = code.line_of(frame);
    if (!line) continue;
    if (const Lines changed = code.changes_in_statement(*line); !changed.empty()) {
      leads.push_back({Tie::Made, changed.front()});
      break;
    }
    const Lines behind = code.changes_behind(*line);
    if (leads.empty() || !behind.empty()) leads.push_back({Tie::Uses, *line});
    if (!behind.empty()) {
      are_adjacent(behind) ? leads.push_back({Tie::Defines, behind.front()})
                           : add(leads, Tie::IsNearby, behind);
      break;
    }
    // The exporter folds a padding or a normalization into a convolution, and keeps only one of the
    // traces. So the edit may be in the line above, or where the layers are made.
    if (leads.size() == 1) add(leads, Tie::IsNearby, code.changes_just_above(*line));
    if (leads.size() == 1) add(leads, Tie::IsNearby, code.changes_in_constructor(*line));
  }
  return leads;
}

Leads follow_classes(const graph::Origin& origin, Code& code) {
  const std::vector<std::string_view> classes = origin.classes();
  Leads leads;
  for (const std::string_view name : classes | std::views::take(kMostFrames)) {
    add(leads, Tie::Defines, code.changes_in_class(name));
    if (!leads.empty()) return leads;
  }
  for (const std::string_view name : classes | std::views::take(kMostFrames)) {
    if (const auto line = code.class_line(name)) return {{Tie::Uses, *line}};
  }
  return leads;
}

std::size_t likeness(std::string_view one, std::string_view other) {
  return (std::ranges::mismatch(one, other).in1 - one.begin()) +
         (std::ranges::mismatch(one | std::views::reverse, other | std::views::reverse).in1 -
          one.rbegin());
}

/// Counts the leads of one finding.
class Ballot {
 public:
  /// `is_named`: the line has a word of the finding in it.
  void add(const Lead& lead, const Clue& clue, bool is_named = false) {
    Tally& tally = tallies_[lead.line];
    tally.rank = std::min(tally.rank, Rank{.is_of_neighbour = clue.role == Clue::Role::Neighbour,
                                           .tie = lead.tie,
                                           .line_is_in_base = lead.line.side == Side::Base,
                                           .role = clue.role,
                                           .node_is_in_base = clue.side == Side::Base,
                                           .is_unnamed = !is_named});
    tally.votes += clue.nodes;
  }

  /// Whether the likeliest line is one that changed, and that the finding's own nodes lead to.
  bool is_sure() const {
    return std::ranges::any_of(tallies_ | std::views::values, [](const Tally& tally) {
      return !tally.rank.is_of_neighbour && tally.rank.tie <= Tie::Defines;
    });
  }

  Lines winners() const {
    std::vector<std::pair<SourceLine, Tally>> ranked(tallies_.begin(), tallies_.end());
    std::ranges::stable_sort(ranked, {}, [](const auto& entry) {
      return std::pair(entry.second.rank, -entry.second.votes);
    });
    Lines lines;
    std::map<Tie, std::size_t> counts;
    for (const auto& [line, tally] : ranked) {
      // An untouched line of base is one of head's too.
      const bool repeats = line.side == Side::Base && !line.changed && !lines.empty();
      if (!repeats && lines.size() < kMostSources &&
          ++counts[tally.rank.tie] <= kMostOfATie + (line.changed ? 1 : 0))
        lines.push_back(line);
    }
    return lines;
  }

 private:
  /// Lower is likelier, and the first member weighs most. It starts out as the least likely.
  struct Rank {
    bool is_of_neighbour = true;
    Tie tie = Tie::IsNearby;
    bool line_is_in_base = true;
    Clue::Role role = Clue::Role::Neighbour;
    bool node_is_in_base = true;
    bool is_unnamed = true;

    auto operator<=>(const Rank&) const = default;
  };
  struct Tally {
    Rank rank;
    std::int64_t votes = 0;
  };

  std::map<SourceLine, Tally> tallies_;
};

class Locator {
 public:
  explicit Locator(const Tree& tree)
      : base_(tree, Side::Base), head_(tree, Side::Head), hunks_(tree, {&base_, &head_}) {}

  /// Of a finding or a note. One that `comes_of_code` has its cause in the diff.
  Lines lines_for(const auto& finding, bool comes_of_code) {
    Ballot ballot;
    for (const Clue& clue : finding.clues) {
      for (const Lead& lead : leads_of(clue)) {
        const std::string_view text = code(lead.line.side).text_of(lead.line);
        ballot.add(lead, clue,
                   clue.origin->stack_trace.empty() &&
                       std::ranges::any_of(finding.summary.spans, [&](const auto& span) {
                         return span.is_code && text.contains(span.text);
                       }));
      }
    }
    Lines lines = ballot.winners();
    if (const auto cause =
            ballot.is_sure() ? std::nullopt : ask_diff(finding.summary, lines, comes_of_code)) {
      std::erase(lines, *cause);
      lines.insert(lines.begin(), *cause);
      lines.resize(std::min(lines.size(), kMostSources));
    }
    for (SourceLine& line : lines) {
      if (line.changed) line.code = shorten(code(line.side).text_of(line), kMostCodeBytes);
    }
    return lines;
  }

 private:
  Code& code(Side side) { return side == Side::Base ? base_ : head_; }

  std::optional<SourceLine> ask_diff(const report::Phrase& summary, const Lines& traced,
                                     bool comes_of_code) {
    if (auto line = hunks_.line_with_values(summary.plain())) return line;
    if (comes_of_code && hunks_.only_line()) return hunks_.only_line();
    for (const SourceLine& start : traced) {
      if (start.changed) continue;
      const auto [known, is_new] = reached_.try_emplace(start);
      if (is_new) known->second = changes_in_reach(code(start.side), start);
      const Lines& reached = known->second;
      if (!reached.empty() && are_adjacent(reached))
        return successor_of(reached.front()).value_or(reached.front());
    }
    return std::nullopt;
  }

  const Leads& leads_of(const Clue& clue) {
    const auto [entry, is_new] =
        known_.try_emplace({clue.side, clue.origin->stack_trace, clue.origin->class_hierarchy});
    Leads& leads = entry->second;
    if (!is_new) return leads;
    leads = follow_trace(*clue.origin, code(clue.side));
    if (leads.empty()) leads = follow_classes(*clue.origin, code(clue.side));
    for (const Lead& lead : Leads(leads)) {
      if (const auto line = successor_of(lead.line)) leads.push_back({lead.tie, *line});
    }
    return leads;
  }

  /// The line of head that took the place of one of base, which is what a reviewer has in view.
  std::optional<SourceLine> successor_of(const SourceLine& line) {
    constexpr std::size_t kLeastLikeness = 4;
    constexpr std::uint32_t kLongestHunk = 200;
    const Hunk* hunk = line.side == Side::Base ? base_.hunk_at(line) : nullptr;
    if (hunk == nullptr || hunk->lines.head.count == 0 || hunk->lines.head.count > kLongestHunk)
      return std::nullopt;
    const Range range = hunk->lines.head;
    const auto at = [&](std::uint32_t number) {
      return SourceLine{Side::Head, hunk->path.head, number, true};
    };
    const auto score = [&](std::uint32_t number) {
      return likeness(base_.text_of(line), head_.text_of(at(number)));
    };
    const std::uint32_t best =
        std::ranges::max(std::views::iota(range.first, range.first + range.count), {}, score);
    return range.count == 1 || score(best) >= kLeastLikeness ? std::optional(at(best))
                                                             : std::nullopt;
  }

  Code base_;
  Code head_;
  Hunks hunks_;
  std::map<SourceLine, Lines> reached_;
  std::map<std::tuple<Side, std::string_view, std::string_view>, Leads> known_;
};

/// As much of a trace's path as the classes' packages vouch for, and no folder of the machine.
std::string short_path(const std::string& file, const graph::Origin& origin) {
  if (const std::string_view installed = installed_part(file);
      !installed.empty() && !installed.starts_with('/'))
    return std::string(installed);
  for (const std::string_view name : origin.classes()) {
    std::string path = file_of_class(name);
    if (!path.empty() && !path.starts_with('/') && ends_with_path(file, path)) return path;
  }
  return std::string(file_name(file));
}

/// The innermost call that is not the framework's.
std::optional<SourceLine> traced_line(const Clue& clue) {
  constexpr std::size_t kMaxPathBytes = 200;
  for (const graph::Frame& frame : clue.origin->frames()) {
    const std::string path = short_path(frame.file, *clue.origin);
    if (path.ends_with(".py") && !path.starts_with("torch/") && !frame.file.starts_with("torch/"))
      return SourceLine{clue.side, shorten(path, kMaxPathBytes), frame.line};
  }
  return std::nullopt;
}

void for_each_finding(auto& report, auto visit) {
  for (auto& model : report.models) {
    for (auto& sub_model : model.sub_models) {
      std::ranges::for_each(sub_model.findings, visit);
      std::ranges::for_each(sub_model.notes, visit);
    }
  }
}

}  // namespace

bool has_findings(const report::Report& report) {
  return std::ranges::any_of(report.models, [](const report::Model& model) {
    return std::ranges::any_of(model.sub_models, [](const report::SubModel& part) {
      return !part.findings.empty() ||
             std::ranges::any_of(part.notes, [](const auto& note) { return !note.clues.empty(); });
    });
  });
}

void locate(report::Report& report, const Tree& tree) {
  Locator locator(tree);
  for (report::Model& model : report.models) {
    for (report::SubModel& part : model.sub_models) {
      // Another exporter, or a training, changes a model without a line of code.
      const bool has_its_exporter =
          !std::ranges::contains(part.notes, report::Gate::Exporter, &report::Note::id);
      const auto is_of_weights = [&](std::uint32_t record) {
        return record < part.changes.size() &&
               part.changes[record].kind == diff::Kind::WeightsChange;
      };
      for (report::Finding& finding : part.findings) {
        const bool has_own_nodes = finding.is_rewrite || !finding.clues.empty();
        finding.sources = locator.lines_for(
            finding, has_its_exporter &&
                         (has_own_nodes || std::ranges::none_of(finding.records, is_of_weights)));
      }
      for (report::Note& note : part.notes) {
        if (!note.clues.empty()) note.sources = locator.lines_for(note, has_its_exporter);
      }
    }
  }
}

void locate_by_traces(report::Report& report) {
  for_each_finding(report, [](auto& finding) {
    Ballot ballot;
    for (const Clue& clue : finding.clues) {
      if (const auto line = traced_line(clue)) ballot.add({Tie::Uses, *line}, clue);
    }
    finding.sources = ballot.winners();
  });
}

}  // namespace archdiff::sources
