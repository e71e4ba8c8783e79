#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "notes/checks.h"
#include "notes/stable_text.h"

namespace archdiff::notes {

void note_file_names(Notes& notes, const Sides<std::vector<std::string>>& only,
                     std::string_view noun) {
  const auto plural = [&](Side side) { return only[side].size() == 1 ? "" : "s"; };
  Phrase note;
  if (!only.base.empty() && !only.head.empty()) {
    note.words(fmt::format("The {}{} ", noun, plural(Side::Base))).append(names_phrase(only.base));
    note.words(" gave way to ").append(names_phrase(only.head));
    note.words(": whatever copies files by name must follow");
  } else if (!only.head.empty()) {
    note.words(fmt::format("New {}{} ", noun, plural(Side::Head))).append(names_phrase(only.head));
    note.words(": whatever ships the model has more to take along");
  } else if (!only.base.empty()) {
    note.words(fmt::format("No more {}{} ", noun, plural(Side::Base)))
        .append(names_phrase(only.base));
    note.words(": whatever asks for that name will fail");
  }
  if (!note.empty()) notes.push_back({Gate::Files, note});
}

void note_data_files(Notes& notes, const Pair& pair) {
  // "old.onnx.data" beside "old.onnx" is the same as "new.onnx.data" beside "new.onnx".
  Sides<std::multimap<std::string, std::string>> files;
  for (const Side side : kSides) {
    const std::string stem = pair[side].path.stem();
    for (const std::string& name : pair[side].data_files)
      files[side].emplace(name.starts_with(stem) ? "*" + name.substr(stem.size()) : name, name);
  }
  Sides<std::vector<std::string>> only;
  for (const Side side : kSides) {
    for (const auto& [key, name] : files[side]) {
      if (!files[opposite(side)].contains(key) &&
          !std::ranges::binary_search(pair[opposite(side)].data_files, name))
        only[side].push_back(name);
    }
  }
  if (std::ranges::equal(only.base, only.head, {}, stable_text, stable_text)) return;

  if (files.base.empty()) {
    Phrase note = Phrase().words("The model is no longer one file: it does not load without ");
    notes.push_back({Gate::Files, note.append(names_phrase(only.head)).words(" beside it")});
  } else {
    note_file_names(notes, only, "data file");
  }
}

}  // namespace archdiff::notes
