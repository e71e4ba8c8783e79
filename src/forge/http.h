#pragma once

#include <chrono>
#include <map>
#include <string>
#include <string_view>

#include "forge/route.h"
#include "forge/url.h"

namespace archdiff::forge {

using Headers = std::map<std::string, std::string, std::less<>>;

struct Request {
  std::string method;
  Url url;
  std::string body;  // JSON
};

struct Response {
  int status = 0;    // 0: no answer came, and the request may or may not have been applied
  Headers headers;   // by their names in lower case
  std::string body;  // with no answer: what happened instead

  bool ok() const { return status >= 200 && status < 300; }
  /// Empty where there is none.
  std::string_view header(std::string_view name) const;
};

/// One request on a connection of its own: no retry, no redirect, and TLS always verified. Throws
/// Error for a fault that trying again cannot mend, such as an untrusted certificate.
/// SIGPIPE must not be fatal: see watch_signals().
Response exchange(const Request& request, const Headers& headers, const Route& route,
                  std::chrono::seconds timeout);

}  // namespace archdiff::forge
