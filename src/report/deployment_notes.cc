#include "report/deployment_notes.h"

#include <algorithm>
#include <array>
#include <utility>

namespace archdiff::report {

std::vector<Phrase> deployment_notes(std::span<const Note> notes) {
  std::vector<Phrase> summaries;
  for (const Note& note : notes) {
    if (note.id <= Gate::CopiedWeights) summaries.push_back(note.summary);
  }
  return summaries;
}

Note from_deployment_note(Phrase summary) {
  // The first release ended each note on its consequence.
  constexpr auto kEndings = std::to_array<std::pair<std::string_view, Gate>>({
      {"such as CUDA graphs", Gate::ControlFlow},
      {"can load the model", Gate::CustomDomain},
      {"will refuse the model", Gate::Opset},
      {"cannot read the file", Gate::IrVersion},
      {"a range for it", Gate::DynamicDimension},
      {"size is refused", Gate::FixedDimension},
      {"or refuse the model", Gate::Float64},
      {"as external data", Gate::FileLimit},
      {"hold in memory", Gate::CopiedWeights},
  });
  Note note{.summary = std::move(summary)};
  for (const auto& [ending, id] : kEndings) {
    if (note.summary.plain().ends_with(ending)) note.id = id;
  }
  return note;
}

}  // namespace archdiff::report
