#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>
#include <string_view>

namespace archdiff::load {

/// Why a model cannot be read. The stage's entry point adds the file's name and makes it an Error.
class Refusal : public std::runtime_error {
 public:
  explicit Refusal(const std::string& cause, const char* remedy = "Export the model again.")
      : std::runtime_error(cause), remedy_(remedy) {}

  const char* remedy() const { return remedy_; }

 private:
  const char* remedy_;
};

/// An untrusted name as part of a message.
std::string quote(std::string_view name);

[[noreturn]] void refuse_too_many(std::size_t limit, std::string_view things);

inline void check_bound(std::size_t count, std::size_t limit, std::string_view things) {
  if (count > limit) refuse_too_many(limit, things);
}

Refusal nested_too_deep();

bool is_lfs_pointer(std::string_view content);
inline constexpr const char* kLfsRemedy = "Run `git lfs pull`, or check out with `lfs: true`.";

}  // namespace archdiff::load
