#include "faults/load.hpp"

#include <sqlite3.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "faults/fault.hpp"
#include "support/trials.hpp"

namespace inorder::test {
namespace {

using namespace std::chrono_literals;

// A payload is a letter for a thing, a digit, and any text. A stream would hide a failed
// allocation.
char thing(const Event& event) { return event.payload.at(0); }
int number(const Event& event) { return event.payload.at(1) - '0'; }

auto keyed_by(const char* prefix) {
  return [prefix](const Event& event) { return key(prefix, std::string(1, thing(event))); };
}

/// It has no constraint, so a handler that commits twice shows.
void note(Transaction& tx, const Event& event) {
  // Otherwise the cache would hold this small store, and a write would reach the disk only to
  // commit.
  if (tx.ordinal() % 4 == 2) sqlite3_db_cacheflush(tx.db().getHandle());
  if (tx.ordinal() % 4 == 0) sqlite3_db_release_memory(tx.db().getHandle());
  tx.exec("INSERT INTO ran VALUES (?, ?)", event.id, tx.ordinal());
}

Rules make_rules() {
  Rules rules;
  rules.on("level").key(keyed_by("level")).highest(number).apply(note);
  rules.on("parent").key(keyed_by("parent")).apply(note);
  rules.on("child").after(keyed_by("parent")).after(keyed_by("level")).apply(note);
  rules.on("count").key(keyed_by("count")).sequence(number, 1).timeout(3s).apply(note);
  rules.on("sorted").key(keyed_by("sorted")).highest(number).window(2s).apply(note);
  rules.on("brief").key(keyed_by("brief")).highest(number).expire(2s).apply(note);
  rules.on("delete").key(keyed_by("level")).tombstone().erase().apply(note);
  rules.on("flaky").retry({1s, 1s}).apply([](Transaction& tx, const Event& event) {
    note(tx, event);
    tx.advance("flaky", Version(number(event)));
    if (tx.now() < tx.received_at() + number(event) * 1s) throw std::runtime_error("not yet");
  });
  rules.on("fatal").retry({}).apply([](Transaction& tx, const Event& /*event*/) {
    tx.exec("INSERT OR ROLLBACK INTO ran VALUES (NULL, NULL)");
  });
  rules.on("asks").apply([](Transaction& tx, const Event& event) {
    note(tx, event);
    if (!tx.find("parent:b")) tx.wait_for("parent:b");
  });
  return rules;
}

/// Each word is `type:payload`, and is also the event's id.
std::vector<Event> events(std::initializer_list<std::string> words) {
  std::vector<Event> made;
  for (const std::string& word : words) {
    const std::size_t colon = word.find(':');
    Event& event = made.emplace_back(word.substr(0, colon), word.substr(colon + 1), word);
    if (thing(event) >= 'x') event.payload += Load::secret;
    if (number(event) == 9) event.payload += std::string(6000, '.') + event.payload;
  }
  return made;
}

}  // namespace

struct Load::Stage {
  std::string name;
  std::vector<Event> events{};
};

const std::vector<Load::Stage>& Load::script() {
  static const std::vector<Stage> stages{
      {"create"},
      {"wait", events({"child:a1", "child:a2", "child:b1", "count:a3", "count:a2", "asks:a1",
                       "level:x1", "level:y9", "level:a2", "level:a1", "flaky:a1", "flaky:a8"})},
      {"release", events({"parent:a1", "count:a1", "count:a6", "sorted:a5", "sorted:a4", "level:a2",
                          "fatal:a1", "brief:a1", "level:b9", "child:x1", "other:a1"})},
      {"small", events({"level:e1"})},
      {"migrate"},
      {"resume", events({"parent:b1", "level:a3", "level:a1", "count:a4", "level:c1", "level:d1"})},
      {"tombstone", events({"delete:y1", "level:y2"})},
      {"single", events({"level:x2"})},
      {"erase"},
      {"log in"},
      {"forget"},
      {"consume"},
      {"prune"},
      {"backup"},
      {"last", events({"level:a4", "count:a7", "count:a5", "parent:a2", "child:c1", "level:a1"})},
      {"close"}};
  return stages;
}

std::size_t Load::stages() { return script().size(); }
std::string Load::name_of(std::size_t stage) { return script().at(stage).name; }

std::size_t Load::stage_named(std::string_view name) {
  return std::ranges::find(script(), name, &Stage::name) - script().begin();
}

Lines Load::contents(Reader& store) {
  Lines all;
  for (const char* sql :
       {"SELECT ordinal, type, id, received_at, payload FROM inorder_log",
        "SELECT * FROM inorder_verdicts ORDER BY ordinal, rule",
        "SELECT * FROM inorder_pending ORDER BY ordinal, rule",
        "SELECT * FROM inorder_watermarks ORDER BY key", "SELECT * FROM inorder_positions",
        "SELECT * FROM inorder_readers", "SELECT id, ordinal FROM ran"}) {
    std::ranges::move(rows(store.db(), sql), std::back_inserter(all));
  }
  // If SQLite has no memory to copy an error's message, it gives the general words for that error.
  for (std::string& line : all)
    boost::replace_first(line, "NOT NULL constraint failed: ran.id", "constraint failed");
  return all;
}

Load::Load(const Disk& disk, Durability durability) : disk_(disk) {
  // The store's random seed shapes its index of ids, and so would shift which call is the Nth.
  sqlite3_test_control(SQLITE_TESTCTRL_PRNG_SEED, static_cast<int>(fault_seed()), nullptr);
  options_.clock = clock_.reader();
  options_.vfs = Disk::vfs;
  options_.durability = durability;
  // A grace would rightly move a deadline that is due as the store reopens after a fault.
  options_.grace = Duration::zero();
  options_.upkeep = {.flush_every = 8, .checkpoint_pages = 150};
  options_.on_commit = [](const Receipt&) {};
  options_.migrations = {"CREATE TABLE ran (id NOT NULL, ordinal)"};
}

Store& Load::store(std::size_t stage) {
  clock_.set(start_time + std::chrono::seconds(stage));
  if (stage >= stage_named("migrate") && options_.migrations.size() == 1) {
    // It fails if it is run twice, and loses rows if it is half done.
    options_.migrations.emplace_back(
        "CREATE TABLE done (once); CREATE TABLE new (id NOT NULL, ordinal, more);"
        "INSERT INTO new SELECT *, 1 FROM ran; DROP TABLE ran;"
        "CREATE TABLE ran (id NOT NULL, ordinal); INSERT INTO ran SELECT id, ordinal FROM new");
    options_.upkeep.checkpoint_pages = 40;
    options_.backup_before_migrating = true;
    close();
  }
  static const Rules rules = make_rules();
  if (!store_) store_ = Store::open(disk_ / "app.db", rules, options_).value();
  return *store_;
}

void Load::act(const Stage& stage, Store& store) {
  if (!stage.events.empty() || stage.name == "erase") {
    const Result<Receipt> receipt = store.write([&](Batch& batch) {
      for (const Event& event : stage.events) batch.ingest(event);
      if (stage.name == "erase") batch.erase("level:x");
      batch.save_position("broker", stage.name);
    });
    erasure_pending_ = receipt.value().erasure_pending;
  }
  // It is not among the script's events, since it would run again if it were sent again.
  static const std::vector<Event> guest = events({"level:z1"});
  if (stage.name == "log in") store.ingest(guest).value();
  if (stage.name == "forget") store.write([](Batch& batch) { batch.forget("level:z"); }).value();
  if (stage.name == "consume") store.consume("mailer", "", [](const Applied&) {}).value();
  if (stage.name == "prune") store.prune({.events = 5s}).value();
  if (stage.name == "backup") store.backup(disk_ / "copy.db").value();
  if (stage.name == "close") close();
}

Result<> Load::run(std::size_t stage) {
  const Stage& next = script().at(stage);
  fault.armed = true;
  Result<> result = attempt([&] { act(next, store(stage)); });
  fault.armed = false;
  return result;
}

void Load::send_everything() {
  for (const Stage& stage : script()) store(stages() - 1).ingest(stage.events).value();
}

}  // namespace inorder::test
