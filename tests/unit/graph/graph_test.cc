#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "graph/dotted_name.h"
#include "text_model.h"

namespace archdiff::graph {
namespace {

using testing::ElementsAre;

std::string form(std::string_view text, const SymbolSet& known = {}) {
  return SizeExpression(text, known).normal_form();
}

std::optional<std::int64_t> with_n(std::string_view text, std::int64_t n) {
  return SizeExpression(text, {"n"}).evaluate([&](std::string_view) { return n; });
}

TEST(SizeExpression, EqualPolynomialsHaveOneForm) {
  EXPECT_EQ(form("past + seq"), form("seq+past"));
  EXPECT_EQ(form("2*(a + b)"), form("b + 2*a + b"));
  EXPECT_EQ(form("(a + 1)**2"), form("a*a + 2*a + 1"));
  EXPECT_EQ(form("floor(n/2)"), form("(n//2)"));
  EXPECT_EQ(form("Max(1, n)"), form("max(n, 1)"));
  EXPECT_NE(form("2*n"), form("4*n"));
  EXPECT_NE(form("a - b"), form("b - a"));
  EXPECT_NE(form("2*(n//2)"), form("n"));
}

TEST(SizeExpression, NamesAreOneSymbol) {
  for (const char* name :
       {"batch-size", "batch size", "/net/Reshape_dim_0", "-1", "f(x)", "a +", "x[0]"}) {
    EXPECT_THAT(SizeExpression(name).symbols(), ElementsAre(name));
  }
  EXPECT_THAT(SizeExpression("n-1", {"n"}).symbols(), ElementsAre("n"));
}

TEST(SizeExpression, Evaluates) {
  EXPECT_EQ(with_n("((n - 1)//2) + 1", 8), 4);
  EXPECT_EQ(with_n("ceiling(n/2 - 1/2)", 8), 4);
  EXPECT_EQ(with_n("n-1", 8), 7);
  EXPECT_EQ(with_n("Mod(n, 3) + n % 5", 8), 5);
  EXPECT_EQ(with_n("n - 9", 8), std::nullopt);
  EXPECT_EQ(with_n("n//0", 8), std::nullopt);
  EXPECT_EQ(with_n("n**99", 8), std::nullopt);
}

TEST(DottedName, FindsLayers) {
  const DottedName name("model.layers.3.experts.12.linear_1");
  EXPECT_THAT(name.layers(), ElementsAre("model.layers.3", "model.layers.3.experts.12"));
  EXPECT_EQ(name.in_any_layer(), "model.layers.*.experts.*.linear_1");
  EXPECT_EQ(name.without_numbers(), "model.layers.*.experts.*.linear_*");
  EXPECT_EQ(name.common("model.layers.31"), "model.layers");
  EXPECT_EQ(DottedName("block_3.conv").layer(), "block_3");
  EXPECT_EQ(DottedName("conv1.weight").layer(), "");
}

TEST(OpTraits, OfSeveralRowsAddUp) {
  const OpTraits like = find_traits({.type = "CastLike"});
  EXPECT_TRUE(like.has(Trait::Converts) && like.has(Trait::Plumbing) && like.unread.contains(1));
  const OpTraits packed = find_traits({"com.microsoft", "GatherBlockQuantized"});
  EXPECT_TRUE(packed.has(Trait::Lookup) && packed.has(Trait::Quantized));
  EXPECT_THAT(packed.tables, ElementsAre(kNoSlot, 0));
  EXPECT_EQ(packed.bits, "bits");
  EXPECT_TRUE(find_traits({.type = "Transpose"}).has(Trait::Transposes));
  EXPECT_FALSE(find_traits({.type = "Sub"}).adds());
}

TEST(OpTraits, GoByDomainAndWholeName) {
  EXPECT_TRUE(find_traits({.type = "MatMulInteger"}).has(Trait::Quantized));
  EXPECT_FALSE(is_among({.type = "Mul"}, find_traits({.type = "MatMulInteger"}).stands_for));
  EXPECT_TRUE(is_among({"com.microsoft", "Gelu"}, "Relu ms.Gelu"));
  EXPECT_FALSE(is_among({.type = "Gelu"}, "Relu ms.Gelu"));
  EXPECT_FALSE(is_among({"com.microsoft", "Gelu"}, "Gelu ms.FastGelu"));
  EXPECT_FALSE(find_traits({"local", "QuantizeLinear"}).has(Trait::Quantized));
  EXPECT_FALSE(find_traits({.type = "MatMulNBits"}).has(Trait::Quantized));
}

}  // namespace
}  // namespace archdiff::graph
