#include "config/yaml.h"

#include <algorithm>
#include <map>
#include <set>
#include <sstream>

#include <fmt/format.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include "support/error.h"
#include "support/text.h"

namespace archdiff::config {
namespace {

/// Builds the tree from the parser's events, so that each limit holds before the memory is spent.
class Builder final : public YAML::EventHandler {
 public:
  explicit Builder(std::string_view name) : name_(name) {}

  Yaml take() { return std::move(root_); }

  [[noreturn]] void refuse(int line, std::string_view cause, std::string_view remedy) const {
    throw Error(fmt::format("{}:{}", name_, std::max(line, 1)), cause, remedy);
  }

  void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    add({.line = mark.line + 1}, anchor);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    const int line = mark.line + 1;
    if (tag.size() > 1 && tag.starts_with('!')) {
      refuse(line, "YAML takes a leading '!' for a tag", "Put the value in quotes.");
    }
    if (value.contains('\0')) refuse(line, "holds a NUL character", "Remove it.");
    add({.kind = Yaml::Kind::Scalar, .line = line, .scalar = value}, anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) {
      refuse(mark.line + 1, "an alias refers to the value that holds it", "Write the value out.");
    }
    charge(found->second, open_.size(), mark.line + 1);
    attach(found->second);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open({.kind = Yaml::Kind::List, .line = mark.line + 1}, anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open({.kind = Yaml::Kind::Map, .line = mark.line + 1}, anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  struct Open {
    Yaml value;  // a map's children are keys and values in turn
    YAML::anchor_t anchor;
  };

  void charge(const Yaml& value, std::size_t depth, int line) {
    if (depth > kMaxYamlDepth) {
      refuse(line, fmt::format("is nested past the limit of {} levels", kMaxYamlDepth),
             "Flatten it.");
    }
    text_bytes_ += value.scalar.size() + value.key.size();
    if (++values_ > kMaxYamlValues || text_bytes_ > kMaxYamlTextBytes) {
      refuse(line,
             fmt::format("is over the limit of {} values or {} bytes, with its aliases written out",
                         kMaxYamlValues, kMaxYamlTextBytes),
             "Use fewer aliases, or patterns instead of long lists.");
    }
    for (const Yaml& child : value.children) charge(child, depth + 1, line);
  }

  void open(Yaml value, YAML::anchor_t anchor) {
    charge(value, open_.size(), value.line);
    open_.push_back({std::move(value), anchor});
  }

  void close() {
    auto [value, anchor] = std::move(open_.back());
    open_.pop_back();
    if (value.kind == Yaml::Kind::Map) value.children = pair_up(std::move(value.children));
    remember(value, anchor);
    attach(std::move(value));
  }

  void add(Yaml value, YAML::anchor_t anchor) {
    charge(value, open_.size(), value.line);
    remember(value, anchor);
    attach(std::move(value));
  }

  void remember(const Yaml& value, YAML::anchor_t anchor) {
    if (anchor == YAML::NullAnchor) return;
    charge(value, 0, value.line);
    anchors_[anchor] = value;
  }

  void attach(Yaml value) {
    if (!open_.empty()) {
      open_.back().value.children.push_back(std::move(value));
    } else if (root_.kind == Yaml::Kind::Null) {
      root_ = std::move(value);
    } else if (value.kind != Yaml::Kind::Null) {
      refuse(value.line, "a second YAML document begins here", "Remove the '---' before it.");
    }
  }

  std::vector<Yaml> pair_up(std::vector<Yaml> items) const {
    std::vector<Yaml> entries;
    std::vector<Yaml> merged;
    std::set<std::string> keys;
    for (std::size_t i = 0; i + 1 < items.size(); i += 2) {
      const Yaml& key = items[i];
      Yaml& value = items[i + 1];
      if (key.kind != Yaml::Kind::Scalar) {
        refuse(key.line, "a key is not plain text", "Put text that holds ':' or '{' in quotes.");
      }
      if (!keys.insert(key.scalar).second) {
        refuse(key.line, fmt::format("duplicate key '{}'", shorten(key.scalar, 80)), "Keep one.");
      }
      value.key = key.scalar;
      value.key_line = key.line;
      if (value.kind == Yaml::Kind::Null) value.line = key.line;  // the parser gives the next one
      if (key.scalar != "<<") {
        entries.push_back(std::move(value));
      } else if (value.kind == Yaml::Kind::List) {
        merged = std::move(value.children);
      } else {
        merged.push_back(std::move(value));
      }
    }
    for (Yaml& map : merged) {
      if (map.kind != Yaml::Kind::Map) refuse(map.line, "'<<' merges only maps", "Give it one.");
      for (Yaml& entry : map.children) {
        if (keys.insert(entry.key).second) entries.push_back(std::move(entry));
      }
    }
    return entries;
  }

  std::string_view name_;
  Yaml root_;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, Yaml> anchors_;
  std::size_t values_ = 0;
  std::size_t text_bytes_ = 0;
};

}  // namespace

Yaml parse_yaml(std::string_view text, std::string_view name) {
  Builder builder(name);
  std::string lines(text);
  // YAML also ends a line at a lone CR. To yaml-cpp, a comment would run on to the end of the file.
  if (!lines.contains('\n')) std::ranges::replace(lines, '\r', '\n');
  std::istringstream stream(lines);
  try {
    YAML::Parser parser(stream);
    // On a stray ',' the parser finds empty documents for ever, so their number is bounded.
    for (int documents = 0; parser.HandleNextDocument(builder); ++documents) {
      if (documents == 2) throw Error(name, "is not one YAML document", "Check its punctuation.");
    }
  } catch (const YAML::Exception& error) {
    builder.refuse(error.mark.line + 1, "is not valid YAML: " + shorten(error.msg, 200),
                   "Indent with spaces, and quote a value that begins with '*' or holds ': '.");
  }
  return builder.take();
}

}  // namespace archdiff::config
