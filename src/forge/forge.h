#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "forge/api.h"
#include "forge/ci_context.h"

namespace archdiff::forge {

struct Comment {
  std::int64_t id = 0;
  std::string author;
  std::string body;
  std::string url;
};

struct PullRequestState {
  std::string head_sha;
  std::vector<std::string> labels;
  bool from_fork = false;

  bool is_known() const { return !head_sha.empty(); }
};

/// How sure the answer to "who is this token?" has to be.
enum class Certainty : std::uint8_t { Likely, Confirmed };

/// One pull request, or merge request, as a service's API spells it. What is done with these
/// requests is the same everywhere: see sticky_comments.h.
class Forge {
 public:
  explicit Forge(Api api) : api_(std::move(api)) {}
  Forge(const Forge&) = delete;
  Forge& operator=(const Forge&) = delete;
  virtual ~Forge() = default;

  Api& api() { return api_; }

  /// Empty if the token may not see it.
  virtual PullRequestState state() = 0;
  /// The name that our comments appear under. Empty if the service will not say.
  virtual std::string login(Certainty certainty) = 0;

  virtual std::string comments_path() const = 0;
  virtual std::string comment_path(std::int64_t id) const = 0;
  virtual std::string_view edit_method() const = 0;
  virtual Comment read_comment(const Json& json) const = 0;

 protected:
  /// What a GET gives. Absent where it is refused, unless the token itself is bad.
  Json look_up(std::string_view path);

 private:
  Api api_;
};

/// What it takes to reach the service.
struct Access {
  const CiContext& ci;
  const Environment& environment;
  std::chrono::seconds timeout;
  const Log& log;

  /// Throws Error if the address, the repository or the token is missing or malformed.
  Api open(Dialect dialect) const;
};

/// Sends nothing yet.
std::unique_ptr<Forge> connect(const Access& access, std::int64_t pull_request);

}  // namespace archdiff::forge
