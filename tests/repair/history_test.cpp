// Whatever a store has been through, a rebuild with the same rules ends as it did, and so does an
// earlier copy that is restored with them.

#include <algorithm>
#include <array>
#include <random>

#include "inorder/replay_into.hpp"
#include "inorder/restore.hpp"
#include "support/app.hpp"
#include "support/trials.hpp"

namespace inorder::test {
namespace {

using namespace std::chrono_literals;

/// What two stores must agree on. The handler of an erased event cannot run again.
constexpr std::array compared{
    "SELECT ordinal, type, id, received_at, erased, payload FROM inorder_log",
    "SELECT ordinal, rule, verdict, reason, key, version, beaten_by, deferred_at, settled_at"
    " FROM inorder_verdicts JOIN inorder_log USING (ordinal) WHERE NOT erased ORDER BY 1, 2",
    "SELECT ordinal, rule, until, attempts, due FROM inorder_pending ORDER BY 1, 2",
    "SELECT ordinal, rule FROM inorder_applied ORDER BY step",
    "SELECT * FROM inorder_watermarks ORDER BY key",
    "SELECT * FROM inorder_gaps ORDER BY 1, 2",
    "SELECT ordinal, at FROM runs JOIN inorder_log USING (ordinal) WHERE NOT erased ORDER BY turn",
    "SELECT * FROM inorder_positions",
    "SELECT * FROM inorder_clock_dips",
    "SELECT name, ordinal, rule FROM inorder_readers r JOIN inorder_applied a ON a.step > r.step"
    " ORDER BY name, a.step",
    "SELECT at, action, key, ordinal, rule, detail FROM inorder_actions WHERE action != 'restore'",
};

/// What one history draws on.
struct Mix {
  std::vector<const char*> types;
  std::vector<const char*> prefixes;
};

const std::array mixes{
    Mix{{"latest", "part", "part", "part", "window", "window", "order", "ship", "leave", "ahead",
         "delete", "purge", "stray", "count", "count", "count", "range", "snapshot"},
        {"latest", "part", "window", "order", "count", "range"}},
    Mix{{"strict", "strict", "strict", "edit", "edit", "edit", "edit", "wrapped", "wrapped",
         "wrapped", "session", "session", "field", "field", "drop", "order", "part", "part"},
        {"strict", "wrapped", "session", "field", "part"}},
    Mix{{"any", "any", "any", "shy", "shy", "late", "late", "late", "both", "both", "order",
         "latest", "delete", "purge", "arrival", "arrival"},
        {"any", "shy", "late", "both", "order", "arrival"}}};

class History : public App, public testing::WithParamInterface<std::size_t> {
 protected:
  History() {
    options.migrations = {
        "CREATE TABLE runs (turn INTEGER PRIMARY KEY, ordinal, at);"
        "CREATE TABLE old (thing, number); INSERT INTO old VALUES ('a', 2)"};
    options.durability = Durability::normal;
    options.keep.events = 1000h;

    const auto run = [](Transaction& tx, const Note& note) {
      if (note.text == "bad") throw std::runtime_error("bad");
      if (note.text == "open") tx.advance(key("order", note.thing));
      if (note.text == "wipe") tx.erase(key("order", note.thing));
      tx.exec("INSERT INTO runs VALUES (NULL, ?, ?)", tx.ordinal(), tx.now());
    };
    const auto seeded = [](const Row& row) {
      return SeededKey{key("latest", row.text(0)), start_time + row.integer(1) * 1s};
    };
    const auto far = [](const Note& note) { return start_time + note.number * 20s; };
    on("latest")
        .key(under("latest"))
        .latest(seconds_in)
        .seed("SELECT * FROM old", seeded)
        .apply(run);
    on("ahead").key(under("ahead")).latest(far).max_future(10s).apply(run);
    on("part").key(under("part")).sequence(&Note::number, 1).timeout(20s).retry({3s}).apply(run);
    on("window").key(under("window")).highest(&Note::number).window(5s).retry({}).apply(run);
    const OnRestart on_restart =
        GetParam() % 2 == 0 || GetParam() % 5 == 0 ? OnRestart::park : OnRestart::follow;
    const auto through = [](const Note& note) { return note.number + note.number % 3; };
    on("count").key(under("count")).sequence(&Note::number, 1).on_restart(on_restart).apply(run);
    if (GetParam() % 3 == 0)
      on("count").name("seen").key(under("seen")).highest(&Note::number).apply(run);
    on("range").key(under("range")).sequence(&Note::number, 1).through(through).apply(run);
    on("snapshot").key(under("range")).snapshot(&Note::number).apply(run);
    on("order").key(under("order")).apply();
    on("ship").after(under("order")).timeout(15s).apply(run);
    on("leave").after(under("order")).timeout(9s, OnTimeout::discard).apply(run);
    on("delete").key(under("latest")).tombstone().apply(run);
    on("purge").key(under("order")).tombstone().erase().apply();

    on("strict").key(under("strict")).highest(&Note::number).ties(Ties::park).apply(run);
    on("drop").key(under("strict")).tombstone().apply(run);
    on("edit")
        .key(under("edit"))
        .highest(&Note::number)
        .timeout(12s)
        .apply([=](Transaction& tx, const Note& note) {
          const Version base(note.number - 2);
          const auto held = tx.watermark(key("edit", note.thing));
          if (note.number > 2 && (!held || held->version < base))
            return tx.wait_for(key("edit", note.thing), base);
          run(tx, note);
        });
    if (GetParam() % 10 == 5) {
      rules.identify_by_content();  // Which a counter that wraps cannot have.
    } else {
      on("wrapped")
          .key(under("wrapped"))
          .sequence(&Note::number, 1)
          .wrap(8)
          .timeout(20s)
          .apply(run);
    }
    on("any").key(under("any")).sequence(&Note::number, any_first).max_gap(3).apply(run);
    on("shy")
        .key(under("shy"))
        .sequence(&Note::number, 1)
        .timeout(8s)
        .apply([=](Transaction& tx, const Note& note) {
          if (note.number % 2 == 0 && tx.now() < tx.received_at() + 4s) return tx.retry_in(4s);
          run(tx, note);
        });
    on("late").key(under("late")).latest(seconds_in).window(6s).late(Late::apply).apply(run);
    on("both")
        .key(under("both"))
        .after(under("order"))
        .after(under("latest"))
        .highest(&Note::number)
        .timeout(15s, OnTimeout::apply)
        .apply(run);
    on("arrival").key(under("arrival")).highest(&Note::number).ties(Ties::arrival).apply(run);
    on("session").key(under("session")).highest(&Note::number).expire(30s).apply(run);
    on("field").apply([=](Transaction& tx, const Note& note) {
      if (tx.advance(key("field", note.thing), note.number)) run(tx, note);
    });
  }

  int below(std::size_t count) { return static_cast<int>(random_() % count); }
  std::string thing() { return std::string(1, static_cast<char>('a' + below(3))); }
  const char* one_of(const std::vector<const char*>& words) {
    return words.at(below(words.size()));
  }
  std::string some_key() { return key(one_of(mix_.prefixes), thing()); }

  /// A sender that often starts again, with ids made from one counter for its one or two streams.
  void count(Batch& batch) {
    if (below(4) == 0) counts_ = {};
    const int stream = GetParam() % 4 < 2 ? 0 : below(2);
    const std::string number = std::to_string(++counts_.at(stream));
    batch.ingest({"count", (stream == 0 ? "a " : "b ") + number + " " + std::to_string(++ids_),
                  "count " + std::to_string(counts_[0] + counts_[1])});
  }

  void arrive(Batch& batch) {
    constexpr std::array texts{"bad", "bad", "open", "open", "wipe", "", "", "",
                               "",    "",    "",     "",     "",     "", "", ""};
    const std::string type = one_of(mix_.types);
    const std::string text = type == "ship" || type == "leave" ? "" : texts.at(below(texts.size()));
    const std::string payload = thing() + " " + std::to_string(1 + below(7)) + " " + text;
    if (type == "count") return count(batch);
    if (below(30) == 0) batch.reject(payload, "unreadable");
    const std::string id = std::to_string(below(12) == 0 ? below(++ids_) : ++ids_);
    const Event event{type, payload, GetParam() % 5 == 0 ? "" : id};
    below(10) == 0 ? batch.backfill(event) : batch.ingest(event);
  }

  void act(Batch& batch) {
    const Selection which{below(4) == 0 ? std::nullopt : std::optional<Ordinal>(1 + below(ids_))};
    const int action = below(13);
    if (action == 0) batch.retry(which);
    if (action == 1) batch.discard(which);
    if (action == 2) batch.skip(key("part", thing()));
    if (action == 3) batch.reset(some_key());
    if (action == 4) batch.advance(key("order", thing()));
    if (action == 5) batch.save_position("offset", std::to_string(ids_));
    if (action == 6 && below(2) == 0) batch.erase(some_key());
    if (action == 7) batch.retry({.reason = Reason::conflict});
    if (action == 8) batch.erase_event(1 + below(ids_));
    if (action == 9) batch.reset(some_key(), 1 + below(ids_));
    if (action == 10) batch.advance(key(below(2) == 0 ? "part" : "field", thing()), 1 + below(7));
    if (action == 11) batch.retry({.reason = Reason::after});
    if (action == 12 && below(2) == 0) batch.erase_prefix(key(one_of(mix_.prefixes)));
  }

  void live(int turns) {
    // An action may find nothing to act on, and then its write fails and leaves no trace.
    const auto action = [&](Batch& batch) { act(batch); };
    const auto among_events = [&](Batch& batch) { arrive(batch), act(batch), arrive(batch); };
    while (turns-- > 0) {
      clock.pass(below(3) == 0 ? 0s : below(6) * 1s);
      if (GetParam() % 7 == 0 && below(12) == 0) clock.pass(below(2) == 0 ? -40s : 40s);
      const int turn = below(20);
      if (turn < 11) {
        write([&](Batch& batch) {
          for (int left = below(3); left >= 0; --left) arrive(batch);
        });
      } else if (turn < 14) {
        (void)store().write(action);
      } else if (turn == 14) {
        (void)store().write(among_events);
      } else if (turn == 15) {
        (void)Store::open(file, {}, options).value().write(action);
      } else if (turn == 16) {
        store().consume("mail", "", [](const Applied&) {}).value();
      } else if (turn == 17) {
        restart();
        clock.pass(30s);
      } else {
        (turn == 18 ? store().tick() : store().close_windows()).value();
      }
    }
  }

  static void expect_same(const std::filesystem::path& one, const std::filesystem::path& other) {
    for (const char* query : compared) {
      const Lines ours = rows(one, query);
      const Lines theirs = rows(other, query);
      const auto [a, b] = std::ranges::mismatch(ours, theirs);
      ASSERT_EQ(a == ours.end() ? "" : *a, b == theirs.end() ? "" : *b) << one << ": " << query;
    }
    const auto faults = View::open(one).value().read([](Reader& log) { return log.verify(); });
    EXPECT_THAT(faults.value(), testing::ElementsAre());
  }

 private:
  std::mt19937_64 random_{GetParam() + 1'000'000 * fault_seed()};
  const Mix& mix_ = mixes.at(GetParam() / 4 % mixes.size());
  int ids_ = 1;
  std::array<int, 2> counts_{};
};

TEST_P(History, IsRepeatedByARebuildAndByARestore) {
  store();
  live(40);
  View view = View::open(file).value();
  replay_into(view, folder / "rebuilt.db", rules, options).value();
  expect_same(folder / "rebuilt.db", file);

  const bool backs_up = below(2) == 0;
  if (backs_up) view.backup(folder / "backup.db").value();
  live(15);
  const Restored restored = restore(file, folder / (backs_up ? "backup.db" : "rebuilt.db"), options,
                                    {.rules = rules, .discard_rows = true})
                                .value();
  expect_same(file, *restored.displaced);

  replay_into(view, folder / "again.db", rules, options).value();
  expect_same(folder / "again.db", file);
}

INSTANTIATE_TEST_SUITE_P(Seeded, History, testing::Range<std::size_t>(0, trials(12, 1000)));

}  // namespace
}  // namespace inorder::test
