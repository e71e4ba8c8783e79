// A trace keeps only the calls of `forward`. So we go on from its line as a reader would, a step at
// a time, until a step comes to a change:
//
//   out = attend(q, k)        the traced line
//   attend = eager_attention  a local variable
//   def eager_attention       which calls repeat_kv
//   def repeat_kv             whose body changed
#include "sources/reach.h"

#include <algorithm>
#include <set>
#include <tuple>

namespace archdiff::sources {
namespace {

constexpr int kMostSteps = 6;
constexpr std::size_t kMostPassages = 300;
/// A name that more files define tells nothing.
constexpr std::size_t kMostNamesakes = 2;

struct Passage {
  std::string path;
  Range lines;
};

/// Whether a line gives `name` a value, or one to a tuple that holds it.
bool assigns(std::string_view line, const Name& name) {
  const std::size_t equals = line.find("= ");
  if (equals == std::string_view::npos || equals == 0 ||
      std::string_view("=!<>").contains(line[equals - 1]))
    return false;
  const std::string_view targets = line.substr(0, std::min(equals, line.find_first_of(":(")));
  return std::ranges::contains(names_in(targets), name);
}

class Reach {
 public:
  explicit Reach(Code& code) : code_(code) {}

  Lines from(const SourceLine& start) {
    add({start.path, code_.file(start.path).statement(start.line)});
    for (int step = 0; step <= kMostSteps && !next_.empty(); ++step) {
      const std::vector<Passage> passages = std::exchange(next_, {});
      Lines changed;
      for (const auto& [path, lines] : passages)
        std::ranges::copy(code_.changes_in(path, lines), std::back_inserter(changed));
      if (!changed.empty()) return changed;
      for (const Passage& passage : passages) follow(passage);
    }
    return {};
  }

 private:
  void add(Passage passage) {
    if (seen_.size() < kMostPassages &&
        seen_.emplace(passage.path, passage.lines.first, passage.lines.count).second)
      next_.push_back(std::move(passage));
  }

  void follow(const Passage& passage) {
    const PythonFile& file = code_.file(passage.path);
    std::set<Name> names;
    for (std::uint32_t line = passage.lines.first; passage.lines.contains(line); ++line) {
      for (const Name& name : names_in(file.line(line))) names.insert(name);
    }
    const Definition* function = file.function_around(passage.lines.first);
    const Definition* owner = file.class_around(passage.lines.first);
    for (const Name& name : names) {
      switch (name.owner) {
        case Name::Owner::Self:
          if (owner != nullptr) add_members(passage.path, *owner, name);
          break;
        case Name::Owner::Other: add_settings(name.text); break;
        case Name::Owner::None:
          // Of a whole function, all that is local is in the passage already.
          const bool is_local =
              function != nullptr &&
              add_assignments(passage.path,
                              {function->lines.first, passage.lines.first - function->lines.first},
                              name);
          if (!is_local) add_globals(passage.path, name);
      }
    }
  }

  /// False if there is none.
  bool add_assignments(const std::string& path, Range lines, const Name& name) {
    const PythonFile& file = code_.file(path);
    bool has_any = false;
    for (std::uint32_t line = lines.first; lines.contains(line); ++line) {
      if (!file.line(line).contains(name.text) || !assigns(file.line(line), name)) continue;
      add({path, file.statement(line)});
      has_any = true;
    }
    return has_any;
  }

  void add_members(const std::string& path, const Definition& owner, const Name& name) {
    add_assignments(path, owner.lines, name);
    for (const Definition& method : code_.file(path).definitions()) {
      if (method.name == name.text && owner.lines.contains(method.lines.first))
        add({path, method.lines});
    }
  }

  /// A class is not entered: its `forward` would be in the trace.
  void add_globals(const std::string& path, const Name& name) {
    std::vector<Code::Place> functions = code_.functions_named(name.text);
    if (std::ranges::contains(functions, path, &Code::Place::path))
      std::erase_if(functions, [&](const Code::Place& place) { return place.path != path; });
    for (const auto& [home, function] : functions) {
      if (functions.size() <= kMostNamesakes) add({home, function->lines});
    }
    for (const SourceLine& line : code_.changed_lines()) {
      const PythonFile& file = code_.file(line.path);
      if (assigns(file.line(line.line), name) && file.function_around(line.line) == nullptr)
        add({line.path, {line.line, 1}});
    }
  }

  /// For `config.theta`: a changed line with `theta=`, `"theta":` or `theta:`.
  void add_settings(std::string_view name) {
    for (const SourceLine& line : code_.changed_lines()) {
      const std::string_view text = code_.text_of(line);
      for (const Name& other : names_in(text)) {
        const std::string_view rest = text.substr(other.text.end() - text.begin());
        const std::size_t sign = rest.find_first_not_of("\"'] ");
        if (other.text == name && sign != std::string_view::npos &&
            (rest[sign] == ':' || (rest[sign] == '=' && !rest.substr(sign).starts_with("=="))))
          add({line.path, {line.line, 1}});
      }
    }
  }

  Code& code_;
  std::vector<Passage> next_;
  std::set<std::tuple<std::string, std::uint32_t, std::uint32_t>> seen_;
};

}  // namespace

Lines changes_in_reach(Code& code, const SourceLine& start) {
  return Reach(code).from(start);
}

}  // namespace archdiff::sources
