#include "trials/inputs.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "planned.h"

namespace archdiff::trials {
namespace {

using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::Not;

std::vector<double> fed(const Planned& planned, const Scenario& scenario, std::string_view input) {
  const runtime::Array array = planned.inputs.sample_of(planned.trial(scenario))
                                   .feeds.base.at(planned.value(Side::Base, input));
  std::vector<double> all(array.numbers());
  for (std::size_t index = 0; index < all.size(); ++index) all[index] = array.number(index);
  return all;
}

std::vector<std::int64_t> sizes_tried(const Planned& planned, const std::string& symbol) {
  std::vector<std::int64_t> sizes;
  for (const Scenario& scenario : other_shapes(planned.inputs, planned.trial()))
    sizes.push_back(planned.trial(scenario).sizing->dims.at(symbol));
  return sizes;
}

TEST(Inputs, PositionsCountTheTokensThatAMaskKeeps) {
  const std::string text =
      "(int64[b,n] attention_mask, int64[b,n] position_ids) => (int64[b,n] y) { y = "
      "Mul(attention_mask, position_ids) }";
  const Planned planned(text, text);
  const Scenario left{.plan = {2, 4}, .padding = Padding::Left};
  EXPECT_THAT(fed(planned, left, "attention_mask"), ElementsAre(1, 1, 1, 1, 0, 0, 1, 1));
  EXPECT_THAT(fed(planned, left, "position_ids"), ElementsAre(0, 1, 2, 3, 0, 0, 0, 1));
  EXPECT_THAT(fed(planned, {.plan = {2, 4}, .padding = Padding::Right}, "attention_mask"),
              ElementsAre(1, 1, 1, 1, 1, 1, 0, 0));
}

TEST(Inputs, AMaskThatMarksThePaddingIsTurnedRound) {
  const std::string text =
      "(float[b,n] x, bool[b,n] mask) => (float[b,n] y) <float low = {-1e9}> { y = Where(mask, "
      "low, x) }";
  const Planned planned(text, text);
  EXPECT_THAT(fed(planned, {.plan = {1, 4}, .padding = Padding::Right}, "mask"),
              ElementsAre(0, 0, 1, 1));
}

TEST(Inputs, FusedAttentionGetsTheLengthsThatItDemands) {
  const std::string text =
      R"((float[b,n,32] q, float[b,1,past,8] k, float[b,1,past,8] v, int32[b] ends, int32 all) => (float[b,n,16] y) {
      y, pk, pv = com.microsoft.GroupQueryAttention<num_heads=2, kv_num_heads=1>(q, , , k, v, ends, all) })";
  const Planned planned(text, text);
  EXPECT_THAT(fed(planned, {.plan = {1, 7, 4}}, "ends"), ElementsAre(10));
  EXPECT_THAT(fed(planned, {.plan = {1, 7, 4}}, "all"), ElementsAre(11));
  // Several rows of several tokens go only without a cache.
  EXPECT_THAT(fed(planned, {.plan = {2, 5, 3}}, "ends"), ElementsAre(4, 4));
  EXPECT_THAT(fed(planned, {.plan = {2, 1, 6}}, "ends"), ElementsAre(6, 6));
}

TEST(Inputs, AListMayBeEmptyAndABatchMayNot) {
  const std::string text =
      "(float[rows,4] x, float[images,4] z) => (float[all,4] y) { y = Concat<axis=0>(x, z) }";
  const Planned planned(text, text);
  EXPECT_THAT(sizes_tried(planned, "images"), Contains(0));
  EXPECT_THAT(sizes_tried(planned, "rows"), Not(Contains(0)));
}

TEST(Inputs, SizesStayInTheUsersRange) {
  const std::string text = "(float[1,3,h,w] x) => (float[1,3,h,w] y) { y = Relu(x) }";
  EXPECT_THAT(sizes_tried(Planned(text, text), "h"), Contains(33));
  const Planned planned(text, text, {.ranges = {{"h", {.min = 64, .max = 96, .step = 32}}}});
  EXPECT_THAT(sizes_tried(planned, "h"), Each(testing::AnyOf(64, 96)));
}

}  // namespace
}  // namespace archdiff::trials
