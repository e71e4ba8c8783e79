#include <algorithm>
#include <map>
#include <optional>
#include <ranges>

#include <fnmatch.h>

#include "notes/checks.h"
#include "notes/stable_text.h"
#include "report/wording.h"
#include "support/text.h"

namespace archdiff::notes {
namespace {

constexpr std::size_t kKeysShown = 5;
/// Past this many, values are compared as they are.
constexpr std::size_t kKeysExamined = 64;
constexpr std::size_t kMaxValueBytes = 80;

using Values = Sides<std::optional<std::string>>;

bool is_ignored(const std::string& key, const Options& options) {
  // ONNX Runtime's quantizer leaves these for itself.
  return key == "onnx.infer" || key.starts_with("onnx.quant.") ||
         std::ranges::any_of(options.ignored_metadata, [&](const std::string& pattern) {
           return key == pattern || ::fnmatch(pattern.c_str(), key.c_str(), 0) == 0;
         });
}

/// stable_text() of a value, with its key in view, since only "built_at" tells that a number is a
/// time. Nothing if no more of the value is left than "…", unless it was a path.
std::optional<std::string> stable_value(const std::string& key, const std::string& value) {
  const std::string start = stable_text(key + "=");
  const std::string stable = stable_text(key + "=" + value);
  if (!stable.starts_with(start)) return value;
  const std::string rest = stable.substr(start.size());
  return rest == "…" && !value.starts_with('/') ? std::nullopt : std::optional(rest);
}

Phrase change_phrase(const std::string& key, const Values& values) {
  const Sides shown =
      around_difference({values.base.value_or(""), values.head.value_or("")}, kMaxValueBytes);
  Phrase note = Phrase()
                    .words(values.base ? "Metadata " : "New metadata ")
                    .code(shorten(key, kMaxValueBytes));
  if (!values.base) return note.words(" is ").code(shown.head).words(", for clients to read");
  if (!values.head)
    return note.words(" is gone, and was ")
        .code(shown.base)
        .words(": clients that read it will not find it");
  note.words(" went from ").code(shown.base).words(" to ").code(shown.head);
  return note.words(": clients that read it will act on the new value");
}

Phrase producer_phrase(const Model& model) {
  const std::string name = model.producer + " " + model.producer_version;
  return trim(name).empty() ? Phrase().words("an unnamed tool")
                            : Phrase().code(shorten(trim(name), kMaxValueBytes));
}

}  // namespace

void note_metadata(Notes& notes, const Pair& pair, const Options& options) {
  if (pair[Side::Base].metadata == pair[Side::Head].metadata) return;
  std::map<std::string, Values> entries;
  for (const Side side : kSides) {
    for (const auto& [key, value] : pair[side].metadata) entries[key][side] = value;
  }

  std::size_t examined = 0;
  std::size_t shown = 0;
  std::vector<std::string> others;
  for (auto& [key, values] : entries) {
    if (values.base == values.head || is_ignored(key, options)) continue;
    if (++examined <= kKeysExamined) {
      for (const Side side : kSides) {
        if (values[side]) values[side] = stable_value(key, *values[side]);
      }
    }
    if (values.base == values.head) continue;
    if (++shown <= kKeysShown) {
      notes.push_back({Gate::Metadata, change_phrase(key, values)});
    } else {
      others.push_back(shorten(key, kMaxValueBytes));
    }
  }
  if (!others.empty()) {
    notes.push_back({Gate::Metadata, Phrase()
                                         .words("More metadata came, went or changed: ")
                                         .append(report::listed_names(others, kKeysShown))});
  }
}

void note_exporter(Notes& notes, const Pair& pair) {
  const Sides producer{producer_phrase(pair[Side::Base]), producer_phrase(pair[Side::Head])};
  // ONNX Runtime's quantizer puts its own name there, and has a finding of its own.
  const auto is_quantizer = [&](Side side) {
    return producer[side].plain().starts_with("onnx.quantize");
  };
  if (producer.base == producer.head || is_quantizer(Side::Base) != is_quantizer(Side::Head))
    return;
  Phrase note = Phrase().words("Head was written by ").append(producer.head);
  note.words(", and base by ")
      .append(producer.base)
      .words(": changes may come from that, and not from the model's code");
  notes.push_back({Gate::Exporter, note});
}

}  // namespace archdiff::notes
