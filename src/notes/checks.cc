#include "notes/checks.h"

#include <ranges>

#include "report/patterns.h"
#include "report/wording.h"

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

Phrase names_phrase(std::vector<std::string> names) {
  return report::listed_names(report::patterns_of(std::move(names)), kNamesShown);
}

}  // namespace archdiff::notes
