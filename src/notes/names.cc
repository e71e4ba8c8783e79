// Names that make no record, but that callers bind.
#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "graph/made_up_symbol.h"
#include "notes/checks.h"
#include "report/patterns.h"
#include "report/wording.h"

namespace archdiff::notes {
namespace {

using graph::is_made_up;

/// The weights without values, which a loader fills in by name. Not those of an absent data file,
/// which go by their offsets.
std::set<std::string_view> names_to_bind(const Model& model) {
  std::set<std::string_view> names;
  if (!model.absent_files.empty()) return names;
  for (const graph::Value& value : model.values) {
    if (value.tensor != kNone && !model.tensors[value.tensor].has_data()) names.insert(value.name);
  }
  return names;
}

}  // namespace

void note_dimension_names(Notes& notes, const Pair& pair) {
  const Sides known{port_symbols(pair[Side::Base]), port_symbols(pair[Side::Head])};
  std::map<std::string, graph::Dim> renamed;
  for (const auto& [is_input, port] : paired_ports(pair)) {
    const auto before = pair[Side::Base].type_of(port.base).shape;
    const auto after = pair[Side::Head].type_of(port.head).shape;
    if (!before || !after || before->size() != after->size()) continue;
    for (const auto& [was, is] : std::views::zip(*before, *after)) {
      // Two names that changed places are both still there.
      const bool is_new =
          !known.head.contains(was.symbol) || (is_input && known.base.contains(is.symbol));
      if (was.symbol.empty() || is.size || was.symbol == is.symbol || !is_new ||
          !graph::SizeExpression(was.symbol, known.base).is_symbol() ||
          (!is_input && is_made_up(was.symbol)))
        continue;
      renamed.try_emplace(was.symbol, is);
    }
  }
  if (renamed.empty()) return;

  const auto old_to_new = [](const auto& entry) {
    return Phrase().code(entry.first).words(" → ").code(to_string(entry.second));
  };
  Phrase note =
      Phrase().words(renamed.size() == 1 ? "Dimension renamed, " : "Dimensions renamed, ");
  note.append(report::listed(renamed, kNamesShown, old_to_new))
      .words(": callers that set a size by its name will miss it");
  const auto lost_its_name = [](const auto& entry) {
    return !is_made_up(entry.first) &&
           (entry.second.symbol.empty() || is_made_up(entry.second.symbol));
  };
  if (std::ranges::any_of(renamed, lost_its_name))
    note.words(". Name it in the export's dynamic shapes");
  notes.push_back({Gate::DimensionName, note});
}

void note_weight_names(Notes& notes, const Pair& pair) {
  const Sides bound{names_to_bind(pair[Side::Base]), names_to_bind(pair[Side::Head])};
  Sides<std::vector<std::string>> renamed;
  for (const diff::TensorPair& tensors : pair.diff.tensors) {
    const auto name = [&](Side side) -> auto& {
      return pair[side].values[tensors.values[side]].name;
    };
    // A new layer moves the others' numbers along, and leaves no name unknown.
    const auto is_only_on = [&](Side side) {
      return bound[side].contains(name(side)) && !bound[opposite(side)].contains(name(side));
    };
    if (tensors.basis != diff::TensorPair::Basis::Place || !std::ranges::all_of(kSides, is_only_on))
      continue;
    for (const Side side : kSides) renamed[side].emplace_back(name(side));
  }
  if (renamed.head.empty()) return;

  const Sides patterns{report::patterns_of(renamed.base), report::patterns_of(renamed.head)};
  const bool is_one_pattern = patterns.base.size() == 1 && patterns.head.size() == 1;
  const Sides<std::vector<std::string>>& shown = is_one_pattern ? patterns : renamed;
  const std::size_t count = std::set(renamed.head.begin(), renamed.head.end()).size();
  Phrase note = Phrase().words(report::counted(count, "weight") + " without values renamed, ");
  note.words(is_one_pattern ? "" : "such as ")
      .code(shown.base.front())
      .words(" → ")
      .code(shown.head.front());
  notes.push_back(
      {Gate::WeightNames, note.words(": whatever loads a checkpoint by name must follow")});
}

}  // namespace archdiff::notes
