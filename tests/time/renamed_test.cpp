#include "support/app.hpp"

namespace inorder::test {
namespace {

using RenamedRule = App;

TEST_F(RenamedRule, ExpiresTheKeysThatItWouldHaveSetThoughItHasNoTemplate) {
  on("moved").name("position").key(under("van")).apply();
  on("moved").name("seen").key(under("seen")).apply();
  send("moved", "a");
  restart();
  rules = {};
  on("moved").name("whereabouts").key(under("van")).expire(std::chrono::hours(1)).apply();
  clock.pass(std::chrono::hours(2));
  EXPECT_EQ(store().prune({}).value().keys, 1);
  EXPECT_EQ(sql("SELECT key FROM inorder_watermarks"), Lines{"seen:a"});
}

}  // namespace
}  // namespace inorder::test
