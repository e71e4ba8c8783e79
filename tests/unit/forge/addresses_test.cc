// Where a token would be sent, for hosts that a test must not really call.
#include <gtest/gtest.h>

#include "forge/ci_context.h"
#include "forge/route.h"
#include "forge/url.h"
#include "support/error.h"

namespace archdiff::forge {
namespace {

std::string origin_of(std::string_view text) {
  const auto url = parse_url(text);
  return url ? url->origin() : "invalid";
}

TEST(Url, OneOriginHasOneSpelling) {
  EXPECT_EQ(origin_of("HTTPS://Forge.Test/api/v3"), "https://forge.test:443");
  EXPECT_EQ(origin_of("https://forge.test:443?x"), "https://forge.test:443");
  EXPECT_EQ(origin_of("http://[::1]"), "http://[::1]:80");
  EXPECT_EQ(origin_of("https://forge.test@other.test"), "https://other.test:443");
  EXPECT_EQ(origin_of("https://other.test#@forge.test"), "https://other.test:443");
}

TEST(Url, RefusesWhatIsNoAddress) {
  for (const char* text : {"", "https", "https://", "ftp://a", "https://a:0", "https://a:65536",
                           "https://a:b", "https://a\\b", "https://a/b c", "https://a/\r\n"}) {
    EXPECT_EQ(origin_of(text), "invalid") << text;
  }
}

TEST(Url, AReferenceMayLeaveTheOrigin) {
  const Url base = *parse_url("https://forge.test/a?b");
  EXPECT_EQ(resolve(base, "?c")->target, "/a?c");
  EXPECT_EQ(resolve(base, "/d")->origin(), base.origin());
  EXPECT_EQ(resolve(base, "//other.test/d")->host, "other.test");
}

TEST(Url, LoopbackIsAnAddressAndNotAPrefix) {
  for (const char* text : {"http://localhost", "http://127.0.0.2:1", "http://[::1]:1"}) {
    EXPECT_TRUE(parse_url(text)->is_loopback()) << text;
  }
  for (const char* text :
       {"http://127.0.0.1.test", "http://localhost.test", "http://127.0.0.1@a"}) {
    EXPECT_FALSE(parse_url(text)->is_loopback()) << text;
  }
}

TEST(Route, NoProxyMatchesWholeLabels) {
  const auto is_direct = [](const char* rules) {
    const Environment environment{{"HTTPS_PROXY", "proxy.test:3128"}, {"NO_PROXY", rules}};
    return !route_to(*parse_url("https://api.forge.test"), environment).proxy;
  };
  for (const char* rules : {"forge.test", ".forge.test", "*.forge.test", "a API.forge.test:443"}) {
    EXPECT_TRUE(is_direct(rules)) << rules;
  }
  for (const char* rules : {"", ",", ".", "orge.test", "api.forge", "forge.test:8443"}) {
    EXPECT_FALSE(is_direct(rules)) << rules;
  }
}

TEST(Route, PlainHttpIsNeverProxiedAndAnUnusableProxyNeverSkipped) {
  const Environment environment{{"HTTPS_PROXY", "socks5://proxy.test"}};
  EXPECT_FALSE(route_to(*parse_url("http://localhost"), environment).proxy);
  EXPECT_THROW(route_to(*parse_url("https://forge.test"), environment), Error);
}

TEST(CiContext, ATokenGoesToItsOwnService) {
  const Overrides flags{.repository = "acme/models"};
  const auto address = [&](const Environment& all) { return detect_ci(all, flags).api_url; };
  EXPECT_EQ(address({{"GH_TOKEN", "t"}}), "https://api.github.com");
  EXPECT_EQ(address({{"GH_TOKEN", "t"}, {"GITHUB_SERVER_URL", "https://ghe.test"}}),
            "https://ghe.test/api/v3");
  EXPECT_EQ(address({{"GH_TOKEN", "t"}, {"CI_API_V4_URL", "https://lab.test/api/v4"}}),
            "https://api.github.com");
  EXPECT_EQ(address({{"GITLAB_TOKEN", "t"}}), "");
}

}  // namespace
}  // namespace archdiff::forge
