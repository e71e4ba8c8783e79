#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace spdlog {
class logger;  // NOLINT(readability-identifier-naming): spdlog's name
}

namespace archdiff {

/// Progress and problems, on standard error. Every message becomes one printable line with the
/// secrets masked, so callers may pass untrusted text. Thread-safe.
class Log {
 public:
  explicit Log(std::vector<std::string> secrets = {});

  void progress(std::string_view message) const;
  void warning(std::string_view message) const;
  void error(std::string_view message) const;

  /// `text` with each secret replaced by "***".
  std::string mask(std::string text) const;

 private:
  std::shared_ptr<spdlog::logger> logger_;
  std::vector<std::string> secrets_;
};

}  // namespace archdiff
