#pragma once

#include "inorder/replay_into.hpp"
#include "support/app.hpp"

namespace inorder::test {

class Rebuild : public App {
 protected:
  Rebuild() { on("n").key(under("k")).apply(note_run); }

  Result<Replayed> rebuild() {
    View old = View::open(file).value();
    return replay_into(old, fresh, rules, options);
  }

  void TearDown() override {
    if (!std::filesystem::exists(fresh)) return;
    const auto faults = View::open(fresh).value().read([](Reader& log) { return log.verify(); });
    EXPECT_THAT(faults.value(), testing::IsEmpty());
  }

  std::filesystem::path fresh = folder / "new.db";
};

}  // namespace inorder::test
