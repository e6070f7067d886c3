#include "command/shop.hpp"

namespace inorder::test {
namespace {

using Cursor = Shop;

TEST_F(Cursor, MovesOnlyPastTheLinesThatThePipesReaderHasTaken) {
  ingest(R"({"type":"order","id":"e1","order":"a","amount":1}
            {"type":"order","id":"e2","order":"b","amount":1}
            {"type":"order","id":"e3","order":"c","amount":1}
            {"type":"order","id":"e4","order":"d","amount":1})");
  const auto ids_through = [&](const std::string& reader) {
    const std::string line =
        "\"$0\" tail app.db --cursor mail | " + reader + " | grep -o '\"e[0-9]\",\"r'";
    return run({"bash", "-c", line + " | cut -c2,3 | xargs", INORDER_COMMAND}, {},
               {.folder = dir.path()})
        .out;
  };
  EXPECT_EQ(ids_through("head -n 1"), "e1\n");
  EXPECT_EQ(ids_through("true"), "\n");
  EXPECT_EQ(ids_through("head -n 2"), "e2 e3\n");
  EXPECT_EQ(ids_through("cat"), "e4\n");
  EXPECT_EQ(ids_through("cat"), "\n");
}

}  // namespace
}  // namespace inorder::test
