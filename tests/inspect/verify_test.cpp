#include <fstream>
#include <random>

#include "desk.hpp"

namespace inorder::test {
namespace {

using testing::Contains;
using testing::HasSubstr;

Lines faults_in(const std::filesystem::path& file) {
  return View::open(file).value().read([](Reader& reader) { return reader.verify(); }).value();
}

class Verify : public Desk {
 protected:
  /// Every kind of row, with the ordinals that the damage below refers to.
  void fill() {
    send("once", "a 0");         // 1
    send("latest", "p 10");      // 2
    send("latest", "p 20");      // 3
    send("latest", "p 15");      // 4, stale
    send("once", "b 0 x");       // 5, waits
    send("once", "c 0 a y z");   // 6, waits with a list
    send("count", "s 1");        // 7
    send("count", "s 5");        // 8, waits
    send("count", "t 1", "!t");  // 9, delayed
    send("once", "d 0");         // 10, erased by
    send("delete", "d 0");       // 11
    for (int number = 1; number <= 40; ++number) send("count", "long " + std::to_string(number));
    send("count", "long 44");
    write([](Batch& batch) { batch.skip("long"); });
    for (int more = 0; more < 10; ++more) send("unknown", "");
  }

  Lines faults_after(const std::string& damage) {
    const std::filesystem::path copy = dir / "damaged.db";
    store->backup(copy).value();
    SQLite::Database(copy.string(), SQLite::OPEN_READWRITE).exec(damage);
    return faults_in(copy);
  }
};

TEST_F(Verify, FindsEachKindOfDamage) {
  fill();
  ASSERT_EQ(faults_after("SELECT 1"), Lines{});
  const std::vector<std::pair<std::string, std::string>> plants{
      {"DELETE FROM inorder_log WHERE ordinal = 4", "event 4 has a verdict"},
      {"DELETE FROM inorder_log WHERE ordinal = 5; DELETE FROM inorder_pending_rows WHERE ordinal "
       "= 5",
       "but its last ordinal is 62"},
      {"DELETE FROM inorder_log WHERE ordinal > 53; DELETE FROM inorder_journal WHERE ordinal > 53",
       "the log ends at 53"},
      {"DELETE FROM inorder_pending_rows WHERE ordinal = 5", "event 5 has no verdict"},
      {"DELETE FROM inorder_journal WHERE ordinal = 4", "1 of the steps from 1"},
      {"UPDATE inorder_journal SET ordinal = 3, is_listed = 1 WHERE ordinal = 4",
       "event 3 has two verdicts"},
      {"UPDATE inorder_log SET first_step = 1 WHERE ordinal = 4",
       "event 4 does not lead to its step"},
      {"UPDATE inorder_journal SET ordinal = 5, is_listed = 1 WHERE ordinal = 60",
       "event 5 has two verdicts"},
      {"DELETE FROM inorder_rules WHERE name = 'latest'", "which has no name"},
      {"UPDATE inorder_journal SET verdict = 9 WHERE ordinal = 4", "do not go together"},
      {"UPDATE inorder_pending_rows SET verdict = 4 WHERE ordinal = 5",
       "does not go with its verdict"},
      {"UPDATE inorder_journal SET verdict = 5 WHERE ordinal = 1", "that it did not run under"},

      {"UPDATE inorder_keys SET version = version - 1 WHERE key = 'p'", R"("p" is not what step)"},
      {"UPDATE inorder_keys SET ordinal = 2 WHERE key = 'p'", R"("p" is not what step)"},
      {"UPDATE inorder_keys SET head = 2 WHERE key = 'p'", R"("p" is not what step)"},
      {"UPDATE inorder_keys SET kind = 1 WHERE key = 'd'", R"("d" is not what step)"},
      {"DELETE FROM inorder_keys WHERE key = 'p'", R"("p" is missing)"},
      {"INSERT INTO inorder_keys VALUES ('q', 1, NULL, 1, 1, 3, 1)", R"("q" was set by no step)"},
      {"UPDATE inorder_values SET value = 999 WHERE name = 'keys_through'",
       "written up to step 999"},
      {"UPDATE inorder_journal SET version = 1 << 62 WHERE ordinal = 2", "does not beat event 2"},
      {"UPDATE inorder_journal SET version = 2 WHERE ordinal = 14", "does not beat event 13"},
      {"UPDATE inorder_journal SET version = 'soon' WHERE ordinal = 2", R"("soon" is no version)"},
      {"UPDATE inorder_journal SET previous = NULL WHERE ordinal = 3", "set twice"},
      {"UPDATE inorder_journal SET previous = 1 WHERE ordinal = 3", R"("p" is broken)"},

      {"UPDATE inorder_pending_rows SET waits_for = 'a' WHERE ordinal = 5",
       R"(for "a", which is set)"},
      {"UPDATE inorder_pending_rows SET key = 'd' WHERE ordinal = 5", "which is deleted"},
      {"INSERT INTO inorder_ranges VALUES ('s', 4, 2, 1, 0, 0)", "though its turn has come"},
      {"UPDATE inorder_pending_rows SET due_at = NULL WHERE ordinal = 9", "nothing can wake it"},
      {"UPDATE inorder_pending_rows SET waits_for = NULL WHERE ordinal = 5", "nothing can wake it"},
      {"DELETE FROM inorder_needs", "event 6 has lost its list"},
      {"INSERT INTO inorder_needs VALUES (1, 1, 0, 'k')", "event 1 has prerequisites listed"},
      {"UPDATE inorder_milestones SET step = step + 1", "points to the wrong step"},
      {"INSERT INTO inorder_ranges VALUES ('long', 42, 42, 1, 0, 0)", "overlap"},

      {"DELETE FROM inorder_id_buckets", "the index of ids lacks event 1,"},
      {"UPDATE inorder_log SET id = 'other' WHERE ordinal = 2", "the index of ids lacks event 2,"},
      {"UPDATE inorder_log SET fingerprint = NULL WHERE ordinal = 2", "no fingerprint"},
      {"UPDATE inorder_log SET (id, fingerprint) = (SELECT id, fingerprint FROM inorder_log"
       " WHERE ordinal = 2) WHERE ordinal = 62",
       "event 62 has the id of event 2"},
      {"INSERT INTO inorder_pruned_ids (ordinal, id, fingerprint, digest, received_at) VALUES (1, "
       "'x', 0, 0, 0)",
       "is still in the log"},

      {"UPDATE inorder_log SET payload = 'back' WHERE ordinal = 10", "event 10 was erased, but"},
      {"UPDATE inorder_log SET erased = 0 WHERE ordinal = 10", "event 10 was not erased"},
      {"DROP TABLE inorder_milestones", "the table inorder_milestones is missing"},
      {"UPDATE inorder_journal SET effect = 1 WHERE ordinal = 3", "event 3 moved the watermark"},
      {"DROP INDEX inorder_pending_by_due", "the index inorder_pending_by_due is missing"},
      {"DROP VIEW inorder_gaps", "the view inorder_gaps is missing"},
      {"PRAGMA writable_schema = 1; UPDATE sqlite_master SET sql = replace(sql, 'is_listed', "
       "'rule')"
       " WHERE name = 'inorder_journal_by_ordinal'",
       "SQLite finds damage"}};
  for (const auto& [damage, sentence] : plants) {
    EXPECT_THAT(faults_after(damage), Contains(HasSubstr(sentence))) << damage;
  }
}

TEST_F(Verify, ReportsAPageThatWasOverwritten) {
  fill();
  const std::filesystem::path copy = dir / "copy.db";
  store->backup(copy).value();
  const Lines offset = rows(copy,
                            "SELECT (rootpage - 1) * page_size FROM sqlite_master, pragma_page_size"
                            " WHERE name = 'inorder_pending_rows'");
  std::fstream(copy, std::ios::in | std::ios::out).seekp(std::stol(offset.at(0)))
      << std::string(64, 'x');
  EXPECT_THAT(faults_in(copy), Contains(HasSubstr("damage")));
}

TEST_F(Verify, StopsAtAHundredFaults) {
  for (int count = 0; count < 150; ++count) send("unknown", "");
  EXPECT_EQ(faults_after("DELETE FROM inorder_journal").size(), 100);
}

TEST_F(Verify, ChecksAStoreWhoseAppHasAFunctionThatItLacks) {
  fill();
  EXPECT_EQ(faults_after("CREATE TABLE t (x); CREATE INDEX t_by_x ON t (x COLLATE nocase, abs(x));"
                         "INSERT INTO t VALUES (1); PRAGMA writable_schema = 1;"
                         "UPDATE sqlite_master SET sql = replace(replace(sql, 'abs', 'theirs'), "
                         "'nocase', 'theirs')"
                         " WHERE name = 't_by_x'"),
            Lines{});
}

TEST_F(Verify, RaisesNoAlarmAfterAnyMixOfEventsAndActionsAndStatusAgreesWithSql) {
  for (unsigned seed = 1; seed <= 12; ++seed) {
    std::mt19937 random(seed);
    const auto pick = [&](unsigned count) { return std::to_string(random() % count); };
    file = dir / ("seed" + std::to_string(seed));
    open(1 + random() % 20);
    Store bystander =
        Store::open(file, {}, {.clock = clock.reader(), .durability = Durability::normal}).value();
    for (int move = 0; move < 150; ++move) {
      const std::array<std::string, 5> types{"once", "latest", "window", "count", "advance"};
      const std::string& type = types.at(random() % types.size());
      const std::string key = (type == "advance" && random() % 2 ? "count" : type) + pick(2);
      const std::string id = (random() % 8 ? "" : "!") + pick(400);
      const Selection some{.ordinal = 1 + random() % (move + 1)};
      const auto act = [&](const std::function<void(Batch&)>& action) {
        const Result<Receipt> done = (random() % 2 ? *store : bystander).write(action);
        ASSERT_TRUE(done || done.error().code == Code::not_found) << done.error().message;
      };
      clock.pass(std::chrono::seconds(random() % 20));
      switch (random() % 24) {
        case 0:
          act([&](Batch& batch) { batch.retry({}); });
          break;
        case 1:
          act([&](Batch& batch) { batch.discard(some); });
          break;
        case 2:
          act([&](Batch& batch) { batch.skip("count" + pick(2)); });
          break;
        case 3:
          act([&](Batch& batch) { batch.reset(key); });
          break;
        case 4:
          act([&](Batch& batch) { batch.erase(key); });
          break;
        case 5:
          act([&](Batch& batch) { batch.advance("advance" + pick(2), move / 8); });
          break;
        case 6:
          store->prune({1min, 3min}).value();
          break;
        case 7:
          send(random() % 3 ? "unknown" : "delete", key, id);
          break;
        default:
          send(type, key + " " + pick(4 + move / 8) + (random() % 2 ? "" : " latest" + pick(3)),
               id);
      }
      const auto check = [&](Reader& reader) {
        EXPECT_EQ(reader.verify(), Lines{});
        const Status status = reader.status(clock.now(), 1000);
        Lines gaps;
        for (const Gap& gap : status.gaps) {
          gaps.push_back(gap.key + "|" + std::to_string(gap.first) + "|" +
                         std::to_string(gap.last));
        }
        if (status.due != 0) return;  // A reset number has no place until it is decided again.
        EXPECT_EQ(gaps, rows(reader.db(),
                             "SELECT key, first, last FROM inorder_gaps ORDER BY skipped, 1, 2"));
      };
      store->read(check).value();
      ASSERT_FALSE(HasFailure()) << "seed " << seed << ", move " << move;
    }
  }
}

}  // namespace
}  // namespace inorder::test
