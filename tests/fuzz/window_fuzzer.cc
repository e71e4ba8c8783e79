// Cuts windows out of two models, around each edit. A window must hold all that its nodes read, and
// be written as a sound model.

#include <algorithm>
#include <ranges>

#include "diff/diff.h"
#include "match/match.h"
#include "models.h"
#include "runtime/model_writer.h"
#include "runtime/run_error.h"
#include "trials/ordinary.h"
#include "trials/steering.h"
#include "trials/window.h"

namespace archdiff {
namespace {

using namespace trials;

/// The writer keeps this fault for the runtime to find, and the loader refuses it in a Constant.
bool lacks_tensor(const graph::Attribute& attribute) {
  return std::holds_alternative<graph::Attribute::Tensors>(attribute.value) && !attribute.is_list &&
         attribute.tensors().empty();
}

bool lacks_a_tensor(const graph::Model& model) {
  const auto any_lacks = [](const auto& list) { return std::ranges::any_of(list, lacks_tensor); };
  return std::ranges::any_of(model.nodes, any_lacks, &graph::Node::attributes) ||
         std::ranges::any_of(model.functions, any_lacks, &graph::Function::parameters);
}

void check_side(const Pair& pair, const Trial& trial, Side side) {
  const graph::Model& model = pair[side];
  const std::vector<NodeId>& nodes = trial.piece->nodes(side);
  runtime::Feeds feeds;
  for (const ValuePair root : trial.piece->roots) {
    if (root[side] == kNone) continue;
    const infer::Fact* fact = trial.sizing->facts[side][root[side]];
    if (fact == nullptr) return;  // nothing can be made up for it
    feeds[root[side]].type = fact->element.type;
  }
  const auto is_there = [&](ValueId value) {
    return value == kNone || model.values[value].tensor != kNone || feeds.contains(value) ||
           std::ranges::contains(nodes, model.producer_of(value));
  };
  for (const NodeId node : nodes) require(std::ranges::all_of(model.nodes[node].inputs, is_there));
  for (const ValuePair exit : trial.piece->exits) require(is_there(exit[side]));

  try {
    runtime::ModelWriter writer(model, side, pair.matching);
    const runtime::WrittenModel written = writer.write(job_for(pair, trial, side, feeds));
    if (!lacks_a_tensor(model)) load::parse_model(written.bytes, "/absent/window.onnx");
  } catch (const runtime::RunError&) {
    return;  // a tensor has no values
  }
}

void cut_windows(const Pair& pair) {
  constexpr int kMostSites = 16;
  const Sides shapes{infer::infer_shapes(pair[Side::Base], {}),
                     infer::infer_shapes(pair[Side::Head], {})};
  const Edits edits = find_edits(pair, /*as_shipped=*/true);
  const Subject subject(pair, edits, shapes);
  const graph::DimSettings dims;
  const Inputs inputs(subject, dims, {});
  const Trial start = inputs.trial_of(nullptr, first_scenarios().front());
  const Sides blamed{std::vector<bool>(pair[Side::Base].nodes.size()),
                     std::vector<bool>(pair[Side::Head].nodes.size())};
  for (const Site site :
       sites_of(subject, /*has_whole_run=*/false) | std::views::take(kMostSites)) {
    if (sides_that_run(pair, *start.sizing, site) < 2) continue;
    for (const unsigned hops : {0U, 2U}) {
      const std::optional<Window> window = cut_window(subject, *start.sizing, blamed, site, hops);
      if (!window) continue;
      require(std::ranges::contains(window->core[site.side], site.node));
      structure_of(subject, *start.sizing, *window);
      const auto piece = std::make_shared<Piece>(window->piece);
      prepare(subject, *piece);
      watch(*piece, decisions_in(subject, *piece, *start.sizing));
      const Trial trial{
          .piece = piece, .sizing = start.sizing, .only_loads = true, .is_wide = hops > 0};
      for (const Side side : kSides) check_side(pair, trial, side);
    }
  }
}

}  // namespace

void fuzz(std::string_view input) {
  const auto [first, second] = split_at(input, kSeparator);
  const auto base = load_or_refuse(first);
  const auto head = base ? load_or_refuse(second) : std::nullopt;
  if (!head) return;
  const match::Matching matching = match::match_models(*base, *head, {.budget = 20'000});
  const diff::Diff diff = diff::diff_models(*base, *head, matching);
  cut_windows({{{&*base, &*head}, matching}, diff});
}

}  // namespace archdiff
