#pragma once

#include "diff/pair.h"
#include "infer/defaults.h"
#include "match/match.h"
#include "text_model.h"

namespace archdiff {

/// Two models, taken through the stages up to the differ.
struct Compared {
  Compared(graph::Model before, graph::Model after)
      : base(std::move(before)), head(std::move(after)) {
    matching = match::match_models(base, head);
    for (graph::Model* model : {&base, &head})
      infer::confirm_defaults(*model, infer::infer_shapes(*model, {}));
    diff = diff::diff_models(base, head, matching);
  }

  graph::Model base;
  graph::Model head;
  match::Matching matching;
  diff::Diff diff;
  diff::Pair pair{{{&base, &head}, matching}, diff};
};

inline std::string replaced(std::string text, std::string_view old_part,
                            std::string_view new_part) {
  return text.replace(text.find(old_part), old_part.size(), new_part);
}

}  // namespace archdiff
