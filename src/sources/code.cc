#include "sources/code.h"

#include <algorithm>
#include <ranges>

#include "graph/dotted_name.h"
#include "sources/paths.h"

namespace archdiff::sources {
namespace {

/// Past this, further files count as empty.
constexpr std::uint64_t kMaxBytes = std::uint64_t{128} << 20U;
constexpr std::size_t kMostChanges = 64;

auto entries(auto& multimap, const auto& key) {
  const auto [first, last] = multimap.equal_range(key);
  return std::ranges::subrange(first, last) | std::views::values;
}

void add_new(Lines& lines, const Lines& more) {
  for (const SourceLine& line : more) {
    if (lines.size() < kMostChanges && !std::ranges::contains(lines, line)) lines.push_back(line);
  }
}

}  // namespace

Code::Code(const Tree& tree, Side side) : tree_(tree), side_(side) {
  for (const Hunk& hunk : tree.hunks) {
    if (hunk.lines[side].count > 0) hunks_.emplace(hunk.path[side], &hunk);
  }
  for (const std::string& path : tree.files[side]) paths_.emplace(file_name(path), path);
}

const PythonFile& Code::file(const std::string& path) {
  if (const auto known = files_.find(path); known != files_.end()) return known->second;
  const std::string text = bytes_read_ < kMaxBytes ? tree_.read(side_, path).value_or("") : "";
  bytes_read_ += text.size();
  return files_.try_emplace(path, text).first->second;
}

std::string_view Code::text_of(const SourceLine& line) {
  return file(line.path).line(line.line);
}

const Hunk* Code::hunk_at(const SourceLine& line) const {
  for (const Hunk* hunk : entries(hunks_, line.path)) {
    if (hunk->lines[side_].contains(line.line)) return hunk;
  }
  return nullptr;
}

SourceLine Code::at(const std::string& path, std::uint32_t line) const {
  SourceLine source{side_, path, line};
  source.changed = hunk_at(source) != nullptr;
  return source;
}

// The path in a trace is that of a throw-away checkout, an installed copy or an earlier run. So
// paths are matched by their ends, and the line's text, which the trace quotes, has to agree.
std::optional<SourceLine> Code::line_of(const graph::Frame& frame) {
  const std::string_view installed = installed_part(frame.file);
  std::multimap<std::size_t, SourceLine, std::greater<>> found;
  for (const std::string_view tracked : entries(paths_, file_name(frame.file))) {
    const bool is_whole = installed.empty() ? ends_with_path(frame.file, tracked)
                                            : ends_with_path(tracked, installed);
    if (!is_whole && (!installed.empty() || frame.code.empty())) continue;
    const std::string path(tracked);
    const std::string_view text = file(path).line(frame.line);
    const bool agrees = frame.code.empty() ? !text.empty() : text == frame.code;
    const std::uint32_t line = agrees                            ? frame.line
                               : is_whole && !frame.code.empty() ? file(path).only_line(frame.code)
                                                                 : 0;
    if (line != 0)
      found.emplace((2 * shared_names(frame.file, tracked)) + (is_whole ? 1 : 0), at(path, line));
  }
  if (found.empty() || found.count(found.begin()->first) > 1) return std::nullopt;
  return found.begin()->second;
}

Lines Code::changes_in(const std::string& path, Range range) {
  Lines lines;
  for (const Hunk* hunk : entries(hunks_, path)) {
    const Range changed = hunk->lines[side_];
    for (std::uint32_t line = std::max(range.first, changed.first);
         range.contains(line) && changed.contains(line) && lines.size() < kMostChanges; ++line) {
      const std::string_view text = file(path).line(line);
      if (!text.empty() && !text.starts_with('#')) lines.push_back({side_, path, line, true});
    }
  }
  return lines;
}

const Lines& Code::changed_lines() {
  if (changed_lines_) return *changed_lines_;
  Lines& lines = changed_lines_.emplace();
  for (const auto& [path, hunk] : hunks_) {
    if (lines.size() < 8 * kMostChanges && !belongs_to_tests(path))
      std::ranges::copy(changes_in(path, hunk->lines[side_]), std::back_inserter(lines));
  }
  return lines;
}

std::vector<Code::Place> Code::functions_named(std::string_view name) {
  std::vector<Place> places;
  for (const Place& place : entries(index(/*only_changed=*/false), name)) {
    if (!place.definition->is_class && !belongs_to_tests(place.path) &&
        file(place.path).class_around(place.definition->lines.first) == nullptr)
      places.push_back(place);
  }
  return places;
}

Lines Code::changes_in_statement(const SourceLine& start) {
  return changes_in(start.path, file(start.path).statement(start.line));
}

Lines Code::changes_just_above(const SourceLine& line) {
  return changes_in(line.path, {line.line - 1, 1});
}

const Code::Index& Code::index(bool only_changed) {
  const auto [entry, is_new] = indexes_.try_emplace(only_changed);
  if (!is_new) return entry->second;
  for (const std::string& path : tree_.files[side_]) {
    if (only_changed && !hunks_.contains(path)) continue;
    for (const Definition& definition : file(path).definitions())
      entry->second.emplace(definition.name, Place{path, &definition});
  }
  return entry->second;
}

Lines Code::changes_in_callees(const std::string& path, Range range) {
  const PythonFile& caller = file(path);
  const Definition* owner = caller.class_around(range.first);
  Lines lines;
  for (std::uint32_t line = range.first; range.contains(line); ++line) {
    for (const Name& name : names_in(caller.line(line))) {
      const bool is_member = name.owner == Name::Owner::Self;
      if (!is_member && (name.owner != Name::Owner::None || !name.is_called(caller.line(line))))
        continue;
      const bool is_local =
          std::ranges::contains(caller.definitions(), name.text, &Definition::name);
      for (const auto& [home, callee] : entries(index(/*only_changed=*/true), name.text)) {
        // A method of the caller's class, or a plain function.
        const Definition* holder = file(home).class_around(callee->lines.first);
        if (!callee->is_class && (home == path || !is_local) &&
            (is_member ? holder != nullptr && holder == owner : holder == nullptr))
          add_new(lines, changes_in(home, callee->lines));
      }
    }
  }
  return lines;
}

Lines Code::changes_in_assignments(const std::string& path, const Definition& owner,
                                   std::string_view member) {
  Lines lines;
  for (std::uint32_t line = owner.lines.first; hunks_.contains(path) && owner.lines.contains(line);
       ++line) {
    const std::string_view text = file(path).line(line);
    const std::size_t equals = text.find(" = ");
    if (equals != std::string_view::npos && text.starts_with("self.") &&
        std::ranges::contains(names_in(text.substr(0, equals)), Name{member, Name::Owner::Self}))
      add_new(lines, changes_in(path, file(path).statement(line)));
  }
  return lines;
}

Lines Code::changes_behind(const SourceLine& start) {
  const PythonFile& own = file(start.path);
  const Range statement = own.statement(start.line);
  Lines lines = changes_in_callees(start.path, statement);
  const Definition* owner = own.class_around(start.line);
  for (std::uint32_t line = statement.first; owner != nullptr && statement.contains(line); ++line) {
    for (const Name& name : names_in(own.line(line))) {
      if (name.owner == Name::Owner::Self)
        add_new(lines, changes_in_assignments(start.path, *owner, name.text));
    }
  }
  return lines;
}

Lines Code::changes_in_constructor(const SourceLine& line) {
  const PythonFile& own = file(line.path);
  const Definition* owner = own.class_around(line.line);
  for (const Definition& method : own.definitions()) {
    if (owner != nullptr && method.name == "__init__" &&
        own.class_around(method.lines.first) == owner)
      return changes_in(line.path, method.lines);
  }
  return {};
}

std::vector<Code::Place> Code::classes_named(std::string_view name, bool only_changed) {
  const std::string home = file_of_class(name);
  const std::string package = home.empty() ? "" : home.substr(0, home.rfind('.')) + "/__init__.py";
  std::vector<Place> places;
  for (const Place& place : entries(index(only_changed), graph::DottedName(name).parts().back())) {
    if (place.definition->is_class &&
        (home.empty() || ends_with_path(place.path, home) || ends_with_path(place.path, package)))
      places.push_back(place);
  }
  return places;
}

Lines Code::changes_in_class(std::string_view name) {
  Lines lines;
  for (const auto& [path, definition] : classes_named(name, /*only_changed=*/true))
    add_new(lines, changes_in(path, definition->lines));
  if (!lines.empty() || hunks_.empty()) return lines;
  const std::vector<Place> places = classes_named(name, /*only_changed=*/false);
  return places.size() == 1
             ? changes_in_callees(places.front().path, places.front().definition->lines)
             : lines;
}

std::optional<SourceLine> Code::class_line(std::string_view name) {
  const std::vector<Place> places = classes_named(name, /*only_changed=*/false);
  if (places.size() != 1) return std::nullopt;
  return at(places.front().path, places.front().definition->lines.first);
}

}  // namespace archdiff::sources
