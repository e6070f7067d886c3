#pragma once

#include <gmock/gmock.h>

#include <optional>
#include <sstream>
#include <string>
#include <vector>

#include "inorder/store.hpp"
#include "support/manual_clock.hpp"
#include "support/rows.hpp"
#include "support/temp_dir.hpp"

namespace inorder::test {

/// A payload of up to three words: a thing, a number and any text.
struct Note {
  std::string thing;
  std::int64_t number = 0;
  std::string text;
};

inline Note decode_note(const Event& event) {
  Note note;
  std::istringstream(event.payload) >> note.thing >> note.number >> note.text;
  return note;
}

/// A getter for the key `prefix:thing`.
inline auto under(const char* prefix) {
  return [prefix](const Note& note) { return key(prefix, note.thing); };
}

inline Time seconds_in(const Note& note) { return start_time + std::chrono::seconds(note.number); }

/// A handler that notes its payload in the table `ran`.
inline void note_run(Transaction& tx, const Note& /*note*/) {
  tx.exec("INSERT INTO ran (payload) VALUES (?)", tx.event().payload);
}

/// An app with a real file and a clock of its own. Add rules, then use `store()`.
class App : public testing::Test {
 protected:
  App() {
    options.clock = clock.reader();
    options.migrations = {"CREATE TABLE ran (turn INTEGER PRIMARY KEY, payload)"};
  }

  RuleBuilder<Note> on(Types types) { return rules.on<Note>(std::move(types), decode_note); }

  Store& store() {
    if (!store_) store_ = Store::open(file, rules, options).value();
    return *store_;
  }

  void restart() { store_.reset(); }

  Receipt send(std::string type, std::string payload, std::string id = {}) {
    return store().ingest({std::move(type), std::move(payload), std::move(id)}).value();
  }

  template <class Body>
  Receipt write(const Body& body) {
    return store().write([&](Batch& batch) { body(batch); }).value();
  }

  Receipt tick_after(Duration duration) {
    clock.pass(duration);
    return store().tick().value();
  }

  [[nodiscard]] Lines sql(const std::string& query) const { return rows(file, query); }
  [[nodiscard]] Lines ran() const { return sql("SELECT payload FROM ran ORDER BY turn"); }

  [[nodiscard]] Lines verdicts() const {
    return sql(
        "SELECT verdict || coalesce(' ' || reason, '') FROM inorder_verdicts ORDER BY ordinal, "
        "rule");
  }

  TempDir folder;
  std::filesystem::path file = folder / "app.db";
  ManualClock clock;
  Rules rules;
  Options options;

 private:
  std::optional<Store> store_;
};

/// The code of a result's error, if it has one.
template <class T>
std::optional<Code> code_of(const Result<T>& result) {
  return result ? std::nullopt : std::optional(result.error().code);
}

}  // namespace inorder::test
