#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <sstream>
#include <string>
#include <vector>

#include "inorder/inorder.hpp"
#include "support/manual_clock.hpp"
#include "support/rows.hpp"
#include "support/temp_dir.hpp"

namespace inorder::test {

using namespace std::chrono_literals;

/// A payload is words: a key, a number, and then any prerequisites.
struct Note {
  std::string key;
  std::int64_t number = 0;
  std::vector<std::string> after;
};

inline Note decode_note(const Event& event) {
  Note note;
  std::istringstream words(event.payload);
  words >> note.key >> note.number;
  for (std::string word; words >> word;) note.after.push_back(word);
  return note;
}

/// A store with one rule of each kind. A handler fails if the event's id starts with `!`.
class Desk : public testing::Test {
 protected:
  Desk() { open(); }

  void open(std::size_t flush_every = 4) {
    const auto handler = [](Transaction& tx, const Note&) {
      if (tx.event().id.starts_with('!')) throw std::runtime_error("no");
    };
    const auto time = [](const Note& note) {
      return start_time + std::chrono::seconds(note.number);
    };
    Rules rules;
    const auto rule = [&](const char* type) {
      return rules.on<Note>(type, decode_note).key(&Note::key);
    };
    rule("once").after(&Note::after).retry({}).apply(handler);
    rule("latest").latest(time).apply(handler);
    rule("window").highest(&Note::number, &Note::number).window(1min).apply(handler);
    rule("count").sequence(&Note::number, 1).retry({1min}).apply(handler);
    rule("delete").tombstone().erase().apply(handler);
    rules.on<Note>("advance", decode_note).apply([](Transaction& tx, const Note& note) {
      tx.advance(note.key, note.number);
    });
    store =
        Store::open(
            file, std::move(rules),
            {.clock = clock.reader(), .durability = Durability::normal, .upkeep = {flush_every}})
            .value();
  }

  /// Gives the event an id of its own, unless it is given one.
  void send(const std::string& type, const std::string& payload, const std::string& id = {}) {
    store->ingest({type, payload, id.empty() ? "e" + std::to_string(++sent_) : id}).value();
  }

  template <class Body>
  void write(Body body) {
    store->write([&](Batch& batch) { body(batch); }).value();
  }

  template <class Body>
  auto look(Body body) {
    return View::open(file).value().read(body).value();
  }

  TempDir dir;
  std::filesystem::path file = dir / "app.db";
  ManualClock clock;
  std::optional<Store> store;

 private:
  int sent_ = 0;
};

}  // namespace inorder::test
