#include "notes/side_files.h"

#include <algorithm>
#include <ranges>
#include <set>

#include <fmt/format.h>

#include "notes/checks.h"
#include "notes/stable_text.h"
#include "support/error.h"
#include "support/file.h"
#include "support/text.h"

namespace archdiff::notes {
namespace {

constexpr std::size_t kFilesShown = 5;
constexpr std::size_t kLinesShown = 12;
constexpr std::size_t kMaxLineBytes = 160;

/// Without a byte order mark, carriage returns and what differs between any two exports. Nothing
/// for a file that is long or no text.
std::optional<std::string> short_text(const SideFile& file) {
  if (InputFile(file.path).size() > kMaxTextBytes) return std::nullopt;
  std::string text = read_file(file.path, kMaxTextBytes);
  if (text.contains('\0')) return std::nullopt;
  if (constexpr std::string_view mark = "\xEF\xBB\xBF"; text.starts_with(mark))
    text.erase(0, mark.size());
  std::erase(text, '\r');
  text.erase(text.find_last_not_of('\n') + 1);
  return stable_text(text);
}

/// The lines that only one side has, or has more often, with the new ones after those they replace.
std::vector<std::string> changed_lines(const Sides<std::string>& texts) {
  const Sides lines{split(texts.base, '\n'), split(texts.head, '\n')};
  Sides<std::vector<std::string_view>> own;
  for (const Side side : kSides) {
    std::multiset others(lines[opposite(side)].begin(), lines[opposite(side)].end());
    for (const std::string_view line : lines[side]) {
      if (others.extract(line).empty()) own[side].push_back(line);
    }
  }

  std::vector<std::string> shown;
  for (std::size_t i = 0; i < std::max(own.base.size(), own.head.size()); ++i) {
    if (shown.size() >= kLinesShown) {
      shown.push_back(
          fmt::format("… and {} more", own.base.size() + own.head.size() - shown.size()));
      break;
    }
    const auto line = [&](Side side) { return i < own[side].size() ? own[side][i] : ""; };
    const Sides cut = around_difference({line(Side::Base), line(Side::Head)}, kMaxLineBytes);
    if (i < own.base.size()) shown.push_back("- " + cut.base);
    if (i < own.head.size()) shown.push_back("+ " + cut.head);
  }
  return shown;
}

std::optional<report::Note> difference_of(Sides<const SideFile*> file) {
  report::Note note{Gate::Files, Phrase().words("The file ").code(file.head->name)};
  try {
    if (hash_file(file.base->path) == hash_file(file.head->path)) return std::nullopt;
    const Sides text{short_text(*file.base), short_text(*file.head)};
    if (text.base && text.base == text.head) return std::nullopt;
    if (text.base && text.head && !file.base->is_linked && !file.head->is_linked)
      note.lines = changed_lines({*text.base, *text.head});
    note.summary.words(" changed: clients that read it may act otherwise");
  } catch (const Error&) {
    note.summary.words(" cannot be read, and may have changed");
  }
  return note;
}

}  // namespace

const std::optional<report::Note>& SideFileNotes::compare(Sides<const SideFile*> file) {
  const auto [entry, is_new] = known_.try_emplace({file.base->path, file.head->path});
  if (is_new) entry->second = difference_of(file);
  return entry->second;
}

Notes SideFileNotes::notes_on(const Sides<std::vector<SideFile>>& files) {
  std::map<std::string_view, Sides<const SideFile*>> by_name;
  for (const Side side : kSides) {
    for (const SideFile& file : files[side]) by_name[file.name][side] = &file;
  }

  Notes notes;
  Sides<std::vector<std::string>> only;
  std::vector<std::string> others;
  for (const auto& [name, file] : by_name) {
    if (file.base == nullptr || file.head == nullptr) {
      only[file.base == nullptr ? Side::Head : Side::Base].emplace_back(name);
    } else if (const auto& note = compare(file)) {
      if (notes.size() < kFilesShown) {
        notes.push_back(*note);
      } else {
        others.emplace_back(name);
      }
    }
  }
  if (!others.empty())
    notes.push_back(
        {Gate::Files, Phrase().words("More files changed: ").append(names_phrase(others))});
  if (!std::ranges::equal(only.base, only.head, {}, stable_text, stable_text))
    note_file_names(notes, only, "file");
  return notes;
}

}  // namespace archdiff::notes
