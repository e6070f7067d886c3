#include "inorder/transaction.hpp"

#include "engine/facts.hpp"
#include "engine/handler.hpp"
#include "engine/loop.hpp"
#include "engine/timeline.hpp"
#include "model/version.hpp"

namespace inorder {
namespace {

void require_usable(const engine::Engine& engine, const char* what, std::string_view key) {
  if (const std::string fault = engine::fault_in_key(engine, what, key); !fault.empty()) {
    throw Exception(Code::bad_call, fault);
  }
}

}  // namespace

std::int64_t Writer::exec_with(std::string_view sql, std::span<const Parameter> parameters) {
  db::Connection& db = context_.storage.db;
  db::Rows rows = db.query_for_app(sql, parameters);
  const std::int64_t before = db.total_changes();
  rows.finish();
  if (engine::Run* run = context_.engine->run) run->has_run_sql = true;
  // After a statement that changes no rows by its nature, `changes` is still an earlier one's.
  return db.total_changes() == before ? 0 : db.changes();
}

bool Writer::advance(std::string_view key, const Version& version) {
  engine::Engine& state = *context_.engine;
  engine::Run* const run = state.run;
  require_usable(state, "the key given to advance", key);
  if (run != nullptr && key == run->question.claim.key) {
    throw Exception(Code::bad_call, "a handler cannot advance its rule's own key, " +
                                        std::string(key) +
                                        ": the rule sets it when the handler succeeds");
  }
  const std::optional<StoredWatermark> watermark = context_.storage.watermarks.find(key);
  // A handler that is run again must get the answer that it got the first time.
  if (run != nullptr && run->again && watermark && watermark->holder == run->subject.ordinal &&
      watermark->version == version) {
    return true;
  }
  if (watermark && !watermark->deleted() && !version.empty() &&
      !are_comparable(watermark->version, version)) {
    throw Exception(Code::bad_call,
                    "the watermark of " + std::string(key) + " has " +
                        std::to_string(watermark->version.size()) +
                        " terms, and advance was given " + std::to_string(version.size()) +
                        (version.size() == watermark->version.size() ? " of other kinds" : ""));
  }
  return state.guarded([&] {
    std::optional<engine::Move> move = engine::advance(state, run, key, version);
    if (!move) return false;
    if (run != nullptr) {
      run->moves.push_back(std::move(*move));
    } else {
      engine::note_advance(state, key, version);
      engine::announce(state, *move);
      engine::drain(state);
    }
    return true;
  });
}

void Writer::notify(std::string topic) {
  if (engine::Run* run = context_.engine->run) {
    run->notices.push_back(std::move(topic));
  } else {
    context_.engine->write.notices.insert(std::move(topic));
  }
}

Time Writer::now() const { return context_.engine->now; }

const Event& Transaction::event() const { return context_.engine->run->subject.event; }
Ordinal Transaction::ordinal() const { return context_.engine->run->subject.ordinal; }
Time Transaction::received_at() const { return context_.engine->run->subject.received_at; }
const Claim& Transaction::claim() const { return context_.engine->run->question.claim; }
bool Transaction::timed_out() const { return context_.engine->run->timed_out; }

void Transaction::wait_for(std::string key) { wait_for(std::move(key), Version()); }

void Transaction::wait_for(std::string key, const Version& version) {
  require_usable(*context_.engine, "the key given to wait_for", key);
  context_.engine->run->retry_in.reset();
  context_.engine->run->wait_for = std::move(key);
  context_.engine->run->wait_until = version;
}

void Transaction::retry_in(Duration pause) {
  if (pause <= Duration::zero()) throw Exception(Code::bad_call, "retry_in needs a positive pause");
  context_.engine->run->wait_for.reset();
  context_.engine->run->retry_in = pause;
}

}  // namespace inorder
