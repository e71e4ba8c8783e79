#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "examples/binding.h"
#include "examples/numpy.h"
#include "support/error.h"
#include "text_model.h"

namespace archdiff::examples {
namespace {

using graph::DataType;
using testing::ElementsAre;
using testing::HasSubstr;
using namespace std::string_literals;

std::string npy(std::string_view header, std::string_view data) {
  return fmt::format("\x93NUMPY\x01{}{}{}{}{}", '\0', static_cast<char>(header.size()), '\0',
                     header, data);
}

TEST(Numpy, TurnsColumnsAndBytesRound) {
  const Array array = parse_npy(npy("{'descr': '>i2', 'fortran_order': True, 'shape': (2, 3), }",
                                    "\0\1\0\4\0\2\0\5\0\3\1\0"s),
                                "x");
  EXPECT_EQ(array, runtime::make_array(DataType::Int16, {2, 3},
                                       [](std::size_t at) { return at == 5 ? 256 : at + 1; }));
}

TEST(Numpy, ReadsWhatItWrites) {
  const Array scalar = runtime::make_array(DataType::Bool, {}, [](std::size_t) { return 1; });
  const Array empty{DataType::Float, {0, 3}};
  const auto arrays = parse_npz(npz_of({{"a/b:0", &scalar}, {"e", &empty}}).value(), "x");
  EXPECT_EQ(arrays, (std::map<std::string, Array>{{"a/b:0", scalar}, {"e", empty}}));
}

TEST(Numpy, RefusesAShapeThatItsBytesDoNotFill) {
  for (const char* shape : {"(3,)", "(-1,)", "(4611686018427387904, 4)", "(a,)"}) {
    const std::string header = fmt::format("{{'descr': '<f4', 'shape': {}}}", shape);
    EXPECT_THROW(parse_npy(npy(header, "1234"), "x"), Error) << shape;
  }
}

struct Bound {
  explicit Bound(std::initializer_list<const char*> names) {
    for (const char* name : names)
      example.entries.push_back({name, {DataType::Float, {1}, std::string(4, '\0')}});
    binding = examples::bind(example, std::array{&model});
  }

  const graph::Model model =
      text_model("(float[n] a, float[n] b) => (float[n] y) { y = Add(a, b) }");
  Example example;
  Binding binding;
};

TEST(Binding, TakesMoreArraysOrFewerButNotBoth) {
  const Bound more{"a", "b", "y", "labels"};
  EXPECT_FALSE(misfit(more.binding, more.model));
  EXPECT_TRUE(more.binding.outputs.contains("y"));
  const Bound fewer{"a"};
  EXPECT_FALSE(misfit(fewer.binding, fewer.model));
  EXPECT_THAT(missing_inputs(fewer.binding, fewer.model), ElementsAre("b"));
  const Bound misspelt{"a", "bb"};
  EXPECT_THAT(misfit(misspelt.binding, misspelt.model).value(), HasSubstr("no input 'bb'"));
}

}  // namespace
}  // namespace archdiff::examples
