#include <gmock/gmock.h>

#include "serve/broker.hpp"

namespace inorder::test {
namespace {

using testing::HasSubstr;

/// A store that has subscribed, a copy of it, and a message that the broker holds for the store.
class CopiedStore : public testing::Test {
 protected:
  CopiedStore() {
    broker.start();
    serve(original);
    original.stop();
    std::filesystem::copy_file(original.dir / "app.db", copy.dir / "app.db");
    broker.publish("ticks", tick(1));
  }

  static void serve(Service& service, const std::vector<std::string>& options = {}) {
    service.launch(options);
    service.said("subscribed");
  }

  Broker broker;
  Service original{counting_rules(broker.source())};
  Service copy{counting_rules(broker.source())};
};

TEST_F(CopiedStore, IsRefusedUntilItIsGivenASessionOfItsOwn) {
  copy.launch();
  ASSERT_THAT(copy.said("session"), HasSubstr("--session"));
  EXPECT_EQ(copy.process->wait().status, 2);
  serve(copy, {"--session", "new"});
  copy.stop();
  broker.publish("ticks", tick(2));
  serve(copy, {"--session", "new"});  // It is no copy now, so it keeps that session.
  serve(original);
  original.await_runs(2);
  copy.await_runs(1);
  EXPECT_EQ(original.query("SELECT id FROM runs"), (Lines{"1", "2"}));
  EXPECT_EQ(copy.query("SELECT id FROM runs"), Lines{"2"});
}

TEST_F(CopiedStore, TakesTheSessionOverWhenToldTo) {
  serve(copy, {"--session", "take"});
  copy.await_runs(1);
  copy.stop();
  serve(copy);
  EXPECT_EQ(copy.query("SELECT id FROM runs"), Lines{"1"});
}

TEST_F(CopiedStore, IsToldFromOneThatWasOnlyMoved) {
  std::filesystem::rename(original.dir / "app.db", copy.dir / "app.db");
  serve(copy);
  copy.await_runs(1);
  EXPECT_EQ(copy.query("SELECT id FROM runs"), Lines{"1"});
}

}  // namespace
}  // namespace inorder::test
