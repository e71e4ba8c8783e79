#pragma once

#include <chrono>
#include <filesystem>
#include <string>
#include <vector>

#include "support/environment.h"
#include "support/log.h"
#include "support/sides.h"

namespace archdiff::workspace {

/// What the user's commands have in common. Paths count from the top of a checkout.
struct CommandSettings {
  Environment environment;
  std::filesystem::path folder;
  std::vector<std::filesystem::path> python_path;
  std::chrono::seconds timeout{};
};

struct CommandOutcome {
  std::string failure;  // as in "exited with status 1"; empty after a success
  std::string log;      // its end, with no secret and no temporary path
};

/// The end of a log. Of a line that redraws itself, as a progress bar does, only its last state.
std::string last_lines(std::string_view log);

/// The end of a log file, with more than last_lines() keeps. Empty if it is no plain file.
std::string read_log(const std::filesystem::path& file);

/// All that one side owns: its checkout, its ARCHDIFF_ENV, and an ARCHDIFF_OUT for each command.
class SideFolder {
 public:
  SideFolder(Side side, const std::filesystem::path& scratch);

  Side side() const { return side_; }
  std::filesystem::path checkout() const { return root_ / "checkout"; }
  /// The same, emptied.
  std::filesystem::path fresh_checkout() const;
  /// Makes the folder.
  std::filesystem::path output(std::size_t number) const;

  /// Before any command is run. `top` is that of the user's own checkout.
  void serve_own_packages(const std::filesystem::path& top) const;

  /// One that `exports` also fails if it may have imported the other side's code.
  CommandOutcome run(const std::string& command, bool exports, const std::string& model,
                     const std::filesystem::path& output, const CommandSettings& settings,
                     const Log& log) const;

  /// `text` as a report may show it: with no secret, and with this side's folders called what the
  /// user knows them as.
  std::string presentable(std::string text, const Log& log) const;

 private:
  Side side_;
  std::filesystem::path root_;
};

}  // namespace archdiff::workspace
