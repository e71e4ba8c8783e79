#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <string_view>

#include "forge/http.h"
#include "forge/json.h"
#include "support/environment.h"
#include "support/error.h"
#include "support/log.h"

namespace archdiff::forge {

/// The token is good, but may not do this.
class Forbidden : public Error {
 public:
  using Error::Error;
};

/// How often a request is made before we give up.
inline constexpr int kMaxAttempts = 5;

/// What sets one service's API apart at this level.
struct Dialect {
  Headers headers;              // with the token
  std::string_view permission;  // a sentence that says what to grant
  std::chrono::seconds write_interval{0};
};

/// A JSON API, with its redirects, rate limits, retries and pages. Nothing is ever sent to another
/// origin than the one configured, so neither is the token. Paths begin with "/".
class Api {
 public:
  /// Throws Error for an address that a token must not be sent to.
  Api(std::string_view address, Dialect dialect, const Environment& environment,
      std::chrono::seconds timeout, Log log);

  Request request(std::string_view method, std::string_view path, std::string body = {}) const;

  /// Gives the final answer, which may be a refusal. Throws Error if the service stays
  /// unavailable. A POST that may have been applied is not repeated: see in_doubt().
  Response send(const Request& request);

  /// Calls `visit` for each item on each page of a list. Throws Error for a refusal.
  void for_each(std::string_view path, const std::function<void(const Json&)>& visit);

  /// Waits before the caller repeats `request`, or throws Error if `attempt` was its last.
  void back_off(const Request& request, const Response& response, int attempt);

  /// Throws the Error, or the Forbidden, that explains a refusal.
  [[noreturn]] void fail(const Request& request, const Response& response) const;

 private:
  Response follow_redirects(Request request);

  Url base_;
  Dialect dialect_;
  Route route_;
  std::chrono::seconds timeout_;
  Log log_;
  std::chrono::milliseconds waited_{0};
  std::chrono::steady_clock::time_point next_write_;
};

/// Whether the request may have been applied, though no success was reported.
inline bool in_doubt(const Response& response) {
  return response.status == 0 || response.status == 408 || response.status >= 500;
}

}  // namespace archdiff::forge
