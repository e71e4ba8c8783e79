#include "workspace/glob.h"

#include <gtest/gtest.h>

namespace archdiff::workspace {
namespace {

TEST(Glob, WildcardsStayWithinOneName) {
  EXPECT_TRUE(Glob("models/*.onnx").matches("models/net.onnx"));
  EXPECT_FALSE(Glob("models/*.onnx").matches("models/old/net.onnx"));
  EXPECT_TRUE(Glob("n?t-[0-9]*x").matches("net-12.onnx"));
  EXPECT_TRUE(Glob("[a*longest]b").matches("tb"));
  EXPECT_FALSE(Glob("net?onnx").matches("net/onnx"));
}

TEST(Glob, TwoStarsSpanAnyNumberOfFolders) {
  for (const char* path : {"export.py", "a/export.py", "a/b/export.py"}) {
    EXPECT_TRUE(Glob("**/export.py").matches(path));
    EXPECT_TRUE(Glob("**.py").matches(path));
  }
  EXPECT_FALSE(Glob("**/export.py").matches("a/reexport.py"));
}

TEST(Glob, AFolderStandsForAllThatItHolds) {
  EXPECT_TRUE(Glob("src/bert").matches("src/bert/layers/attention.py"));
  EXPECT_FALSE(Glob("src/bert").matches("src/bert2/model.py"));
  EXPECT_TRUE(Glob("src/*/model.py").may_match_under("src/bert"));
  EXPECT_FALSE(Glob("src/*/model.py").may_match_under("docs"));
}

TEST(Glob, ANameWithBracketsMatchesItself) {
  EXPECT_TRUE(Glob("models/net[v2].onnx").matches("models/net[v2].onnx"));
}

}  // namespace
}  // namespace archdiff::workspace
