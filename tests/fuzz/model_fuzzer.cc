// Loads one or two models from the input, and holds the differ to its promises on them.
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <string_view>

#include "diff/diff.h"
#include "findings/findings.h"
#include "infer/shapes.h"
#include "load/load.h"
#include "match/match.h"
#include "metrics/figures.h"
#include "metrics/profile.h"
#include "notes/notes.h"
#include "support/error.h"

namespace {

using namespace archdiff;

constexpr std::string_view kSeparator = "<<head>>";

std::optional<graph::Model> load_or_refuse(std::string_view content) {
  try {
    return load::parse_model(content,
                             content.starts_with('<') ? "/absent/m.onnxtxt" : "/absent/m.onnx");
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::size_t count_records(const graph::Model& base, const graph::Model& head) {
  const match::Matching matching = match::match_models(base, head, {.budget = 20'000});
  const diff::Diff diff = diff::diff_models(base, head, matching);
  if (!diff.changes.empty() && findings::fold(base, head, matching, diff).empty()) std::abort();
  const Sides shapes{infer::infer_shapes(base, {}), infer::infer_shapes(head, {})};
  notes::notes_on({{&base, &head}, matching, diff}, shapes);
  const metrics::Profile base_profile = metrics::profile(base, shapes.base);
  const metrics::Profile head_profile = metrics::profile(head, shapes.head);
  metrics::figures_of("model", {&base_profile, &head_profile}, &matching, diff.tensors);
  return diff.changes.size();
}

void fuzz(std::string_view input) {
  const std::size_t split = input.find(kSeparator);
  const auto base = load_or_refuse(input.substr(0, split));
  if (!base) return;
  if (split == std::string_view::npos) {
    if (count_records(*base, *base) != 0) std::abort();
  } else if (const auto head = load_or_refuse(input.substr(split + kSeparator.size()))) {
    count_records(*base, *head);
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
