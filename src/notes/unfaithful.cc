#include <algorithm>

#include "notes/checks.h"
#include "report/wording.h"

namespace archdiff::notes {

report::Note note_unfaithful(std::span<const results::Infidelity> lost) {
  const results::Infidelity& worst =
      *std::ranges::max_element(lost, {}, &results::Infidelity::relative);
  std::vector<std::string> names(lost.size());
  std::ranges::transform(lost, names.begin(), &results::Infidelity::example);
  Phrase text = Phrase().words("Head does not compute what its source model did on the ");
  text.words(lost.size() == 1 ? "example " : "examples ").append(names_phrase(std::move(names)));
  if (worst.output.empty()) {
    text.words(": it fails, with “").words(worst.trouble).words("”");
  } else {
    text.words(": ").code(worst.output).words(" ");
    text.words(worst.trouble.empty() ? "is off by " + report::format_share(worst.relative)
                                     : worst.trouble);
  }
  text.words(". Look for Python code that depends on a tensor's values or sizes, such as an ");
  return {Gate::Unfaithful, text.code("if").words(", of which tracing keeps one way")};
}

}  // namespace archdiff::notes
