#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "support/sides.h"
#include "workspace/glob.h"
#include "workspace/repository.h"

namespace archdiff::exports {

/// What a pull request changed, under every name that a pattern may know it by. Nothing is checked
/// out for this. Where it cannot tell, it says that something changed.
class ChangedFiles {
 public:
  /// From each name of a file to the path that git has it under.
  using Names = std::map<std::string, std::string>;

  /// `paths` are as workspace::changed_paths gives them.
  ChangedFiles(const workspace::Repository& repository, Sides<std::string> commits,
               std::vector<std::string> paths);

  /// Also through symbolic links.
  bool touch(const workspace::Glob& pattern);
  /// Whether a file changed that holds the external data of a model which matches.
  bool touch_data_of(const workspace::Glob& models);
  /// Whether base has any file that matches.
  bool has_match(const workspace::Glob& pattern);

 private:
  struct Tree {
    Names all;
    Names changed;
    bool is_whole = true;  // every link was followed
  };

  const Tree& tree();
  bool has_new_data(const std::string& name, const std::string& path);

  const workspace::Repository& repository_;
  Sides<std::string> commits_;
  std::vector<std::string> paths_;
  std::optional<Tree> tree_;
};

}  // namespace archdiff::exports
