#include "forge/api.h"

#include <algorithm>
#include <optional>
#include <set>
#include <thread>

#include <fmt/format.h>

#include "support/text.h"

namespace archdiff::forge {
namespace {

using namespace std::chrono_literals;
using std::chrono::milliseconds;
using std::chrono::seconds;

constexpr int kMaxRedirects = 5;
constexpr std::size_t kMaxPages = 500;
constexpr std::size_t kMaxMessageBytes = 300;
constexpr milliseconds kFirstBackOff = 500ms;
constexpr seconds kUnstatedRateLimit = 60s;
constexpr seconds kMaxTotalWait = 200s;  // a runner is paid for by the minute

Url parse_address(std::string_view address) {
  while (address.ends_with('/')) address.remove_suffix(1);
  const std::optional<Url> url = parse_url(address);
  if (!url || !url->credentials.empty() || !url->query().empty()) {
    throw Error("--api-url", "is not the address of an API",
                "Give one such as https://HOST/api/v3, with no user name or query.");
  }
  if (!url->secure && !url->is_loopback()) {
    throw Error(address, "would get the token unencrypted",
                "Use https://; plain http:// is for loopback only.");
  }
  return *url;
}

/// What the service says went wrong.
std::string complaint(const Response& response) {
  const Json reply = Json::parse(response.body);
  std::string text = reply["message"].text() + reply["error"].text();
  for (const Json& error : reply["errors"].items()) text += ": " + error["message"].text();
  return shorten(text, kMaxMessageBytes);
}

std::string describe(const Response& response) {
  if (response.status == 0) return fmt::format("no answer ({})", response.body);
  const std::string text = complaint(response);
  return fmt::format("status {}{}", response.status, text.empty() ? "" : " (" + text + ")");
}

std::string describe(const Request& request) {
  return fmt::format("{} {}{}", request.method, request.url.origin(), request.url.path());
}

/// Every reply has the limit's headers, under one name on GitHub and another on GitLab.
std::optional<std::int64_t> limit_header(const Response& response, const std::string& name) {
  const auto value = parse_integer(response.header("x-ratelimit-" + name));
  return value ? value : parse_integer(response.header("ratelimit-" + name));
}

bool is_rate_limit(const Response& response) {
  if (response.status == 422) return complaint(response).contains("submitted too quickly");
  if (response.status != 403) return response.status == 429;
  return !response.header("retry-after").empty() || limit_header(response, "remaining") == 0 ||
         lower_case(complaint(response)).contains("secondary rate");
}

milliseconds time_to_wait(const Response& response, int attempt) {
  const auto bounded = [](std::int64_t count) {
    return seconds(std::clamp<std::int64_t>(count, 0, seconds(24h).count()));
  };
  if (const auto stated = parse_integer(response.header("retry-after"))) return bounded(*stated);
  const int growth = 1 << (attempt - 1);
  if (!is_rate_limit(response)) return kFirstBackOff * growth;
  const auto reset = limit_header(response, "reset");
  if (!reset || limit_header(response, "remaining") != 0) return kUnstatedRateLimit * growth;
  const std::int64_t now = std::chrono::system_clock::to_time_t(std::chrono::system_clock::now());
  return bounded(std::max(*reset, now) - now) + 1s;
}

std::string_view next_link(const Response& response) {
  for (const std::string_view link : split(response.header("link"), '<')) {
    const std::size_t end = link.find('>');
    if (end == std::string_view::npos) continue;
    const std::string_view parameters = link.substr(end);
    if (parameters.contains("rel=\"next\"") || parameters.contains("rel=next")) {
      return link.substr(0, end);
    }
  }
  return {};
}

std::optional<Url> next_page(Url first, const Response& response) {
  if (const std::string_view link = next_link(response); !link.empty()) {
    auto next = resolve(first, link);
    if (!next) throw Error(link, "is not the address of a page", "Check the API's address.");
    // A server behind a gateway may link to another of its names, and httplib decodes the "%2F"
    // in a header. Either way the query still says which page is next.
    if (next->origin() == first.origin() && !first.path().contains('%')) return next;
    first.target = std::string(first.path()).append(next->query());
    return first;
  }
  const auto page = parse_integer(response.header("x-next-page"));
  if (!page) return std::nullopt;
  first.target += fmt::format("{}page={}", first.query().empty() ? '?' : '&', *page);
  return first;
}

}  // namespace

Api::Api(std::string_view address, Dialect dialect, const Environment& environment, seconds timeout,
         Log log)
    : base_(parse_address(address)),
      dialect_(std::move(dialect)),
      route_(route_to(base_, environment)),
      timeout_(timeout),
      log_(std::move(log)) {}

Request Api::request(std::string_view method, std::string_view path, std::string body) const {
  Request result{.method = std::string(method), .url = base_, .body = std::move(body)};
  result.url.target += path;
  return result;
}

Response Api::follow_redirects(Request request) {
  for (int hop = 0; hop <= kMaxRedirects; ++hop) {
    Response response = exchange(request, dialect_.headers, route_, timeout_);
    if (response.status / 100 != 3 || response.header("location").empty()) return response;
    const std::optional<Url> next = resolve(request.url, response.header("location"));
    if (!next || next->origin() != base_.origin()) {
      throw Error(describe(request),
                  fmt::format("redirects to {}, where the token is not sent",
                              next ? next->origin() : "an invalid address"),
                  "If the API has moved, give its new address with --api-url.");
    }
    request.url = *next;
    if (response.status == 303) request = {.method = "GET", .url = *next};
  }
  throw Error(describe(request), fmt::format("redirects more than {} times", kMaxRedirects),
              "Check the API's address.");
}

Response Api::send(const Request& request) {
  const bool writes = request.method != "GET";
  for (int attempt = 1;; ++attempt) {
    if (writes) std::this_thread::sleep_until(next_write_);
    Response response = follow_redirects(request);
    if (writes) next_write_ = std::chrono::steady_clock::now() + dialect_.write_interval;
    const bool repeat = in_doubt(response) ? request.method != "POST" : is_rate_limit(response);
    if (!repeat) return response;
    back_off(request, response, attempt);
  }
}

void Api::for_each(std::string_view path, const std::function<void(const Json&)>& visit) {
  const Request first = request("GET", path);
  std::set<std::string> seen;
  for (std::optional<Url> page = first.url; page;) {
    if (!seen.insert(page->target).second || seen.size() > kMaxPages) {
      throw Error(describe(first), fmt::format("the list does not end within {} pages", kMaxPages),
                  "Check the API's address.");
    }
    const Response response = send({.method = "GET", .url = *page});
    if (!response.ok()) fail(first, response);
    const Json items = Json::parse(response.body);
    if (!items.is_array()) {
      throw Error(describe(first), "the reply is not a JSON list", "Check the API's address.");
    }
    std::ranges::for_each(items.items(), visit);
    page = next_page(first.url, response);
  }
}

void Api::back_off(const Request& request, const Response& response, int attempt) {
  const milliseconds wait = time_to_wait(response, attempt);
  const double wait_seconds = std::chrono::duration<double>(wait).count();
  if (attempt >= kMaxAttempts || waited_ + wait > kMaxTotalWait) {
    if (is_rate_limit(response)) {
      throw Error(describe(request), "rate limit reached, " + describe(response),
                  fmt::format("Run the job again in {:g} s or more.", wait_seconds));
    }
    throw Error(describe(request), fmt::format("{} on attempt {}", describe(response), attempt),
                "Check the address and the service's status, then run the job again.");
  }
  log_.warning(fmt::format("{}: {}; trying again in {:g} s", describe(request), describe(response),
                           wait_seconds));
  std::this_thread::sleep_for(wait);
  waited_ += wait;
}

void Api::fail(const Request& request, const Response& response) const {
  const std::string subject = describe(request);
  const std::string cause = describe(response);
  if (response.status == 401) {
    throw Error(subject, cause, "The token is wrong, expired or revoked: replace it.");
  }
  if (response.status == 403 && !response.header("x-github-sso").empty()) {
    throw Forbidden(subject, cause, "Authorize the token for the organization's single sign-on.");
  }
  if (response.status == 403) throw Forbidden(subject, cause, dialect_.permission);
  if (response.status == 404) {  // also the answer for what the token may not see
    throw Error(subject, cause,
                fmt::format("Check the repository and the number. {}", dialect_.permission));
  }
  throw Error(subject, cause, "Check that the pull request still takes comments.");
}

}  // namespace archdiff::forge
