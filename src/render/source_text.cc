#include "render/source_text.h"

#include <fmt/format.h>

namespace archdiff::render {

std::string Pointer::label() const {
  return fmt::format("{}:{}", source->path, source->line);
}

Phrase Pointer::quote() const {
  return source->code.empty() ? Phrase() : Phrase().words(": ").code(source->code);
}

std::vector<Pointer> pointers_of(const Line& line) {
  std::vector<Pointer> pointers;
  for (const SourceLine& source : line.finding != nullptr ? line.finding->sources : line.sources) {
    if (source.path.empty() || source.path.starts_with('/')) continue;  // of a forged report
    const bool is_head = source.side == Side::Head;
    if (!source.changed) {
      if (pointers.empty()) pointers.push_back({is_head ? "at" : "in base at", &source});
      continue;
    }
    pointers.push_back({pointers.empty() ? (is_head ? "changed in" : "removed from")
                                         : (is_head ? "changed nearby:" : "removed nearby:"),
                        &source});
    break;
  }
  return pointers;
}

}  // namespace archdiff::render
