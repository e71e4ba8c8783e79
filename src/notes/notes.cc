#include "notes/notes.h"

#include <ranges>

#include "findings/patterns.h"
#include "notes/checks.h"

namespace archdiff::notes {

std::vector<PairedPort> paired_ports(const Pair& pair) {
  std::vector<PairedPort> ports;
  const match::PortPairs& paired = pair.matching.model_ports();
  for (const bool is_input : {true, false}) {
    const auto list = is_input ? &graph::Graph::inputs : &graph::Graph::outputs;
    for (const match::PortPair position :
         (is_input ? paired.inputs : paired.outputs) | std::views::filter(match::on_both_sides)) {
      ports.push_back({is_input,
                       {(pair[Side::Base].main().*list)[position.base],
                        (pair[Side::Head].main().*list)[position.head]}});
    }
  }
  return ports;
}

Phrase place_phrase(const Model& model, const std::vector<NodeId>& nodes) {
  std::vector<std::string> modules;
  for (const NodeId node : nodes) {
    if (std::string module = module_path(model, node); !module.empty())
      modules.push_back(std::move(module));
  }
  if (modules.empty()) return {};
  return Phrase().words(" in ").code(findings::fold_names(std::move(modules)));
}

Notes notes_on(const Pair& pair, const Sides<infer::Shapes>& shapes, const Evidence& evidence,
               const Options& options) {
  Notes notes;
  const bool has_records = !pair.diff.changes.empty();
  if (has_records) {
    note_training_mode(notes, pair, shapes);
    note_lost_values(notes, pair, evidence);
    note_unused_inputs(notes, pair);
    note_baked_sizes(notes, pair, evidence);
  }
  note_deployment(notes, pair);
  note_dimension_names(notes, pair);
  note_weight_names(notes, pair);
  note_metadata(notes, pair, options);
  if (!options.ignore_files) note_data_files(notes, pair);
  if (has_records) note_exporter(notes, pair);
  return notes;
}

}  // namespace archdiff::notes
