#pragma once

// The design, written as plainly as it can be: everything is in memory, nothing is indexed or
// cached, and every question is answered by a scan. It uses the library's enums and nothing else of
// it. Of a batch that throws, it sees only the opening of the store.

#include <array>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "case.hpp"
#include "state.hpp"

namespace inorder::sim {

class Model {
 public:
  /// The case gives the rules, and must outlive the model.
  explicit Model(const Case& run) : case_(&run) {}

  /// Runs what is due, then the calls, and then ends the waits that are up.
  std::vector<Answer> write(const Write& write);

  /// Whether the last write left work that is due by the clock.
  [[nodiscard]] bool has_more_due() const { return more_due_; }

  /// Of the store that made the last write.
  [[nodiscard]] std::optional<Seconds> next_deadline() const;

  [[nodiscard]] State state() const;

  /// Whether pruning may remove this event, given the age that it must have. `keep` is
  /// `cautious`: it counts only the time that it has reason to believe.
  [[nodiscard]] bool may_prune(Ordinal ordinal, Seconds age, bool cautious) const;

  /// Likewise for a key that is set, by the `expire` of its holder's rule.
  [[nodiscard]] bool may_expire(const std::string& key, bool cautious) const;
  void expire(const std::string& key);

  /// Until it has, ages rise along the log, and so a prune finds all that is old.
  [[nodiscard]] bool has_clock_gone_back() const { return has_clock_gone_back_; }

  /// Pruning has removed these events, and may have forgotten how numbers were passed.
  void prune(const std::vector<Ordinal>& ordinals);

  /// True once a verdict has hung on what pruning may have forgotten. The design leaves that
  /// verdict open, so from then on a store may rightly differ.
  [[nodiscard]] bool has_guessed() const { return has_guessed_; }

  /// The rarer situations that it has been in, by name.
  [[nodiscard]] const std::set<std::string>& situations() const { return situations_; }

  /// True if pruning may have forgotten whether this number was skipped.
  [[nodiscard]] bool may_forget(const std::string& key, std::int64_t number) const;

 private:
  struct Entry : LogRow {
    Message message{};
    Seconds believed_at = 0;
    bool erased = false;
    bool pruned = false;  ///< It has left the log.
    bool forgotten = false;
    bool key_has_expired = false;
    bool reuses_id = false;  ///< It is known by all its content, since its id came before.
    std::set<std::string> mentions{};  ///< Of a conflict, which no rule was asked about.

    [[nodiscard]] bool has_body_of(const Entry& other) const {
      return payload == other.payload && tag == other.tag;
    }
    [[nodiscard]] bool has_content_of(const Entry& other) const {
      return type == other.type && has_body_of(other);
    }
  };

  struct Moment {
    Seconds wall = 0;
    Seconds believed = 0;  ///< See `count_believed_time`.
  };

  struct Timer {
    Seconds start = 0;
    Seconds length = 0;
    std::optional<Seconds> first_start{};  ///< Before the clock went back.
  };

  /// For the deadlines up to each time, how much longer they wait.
  using Grace = std::map<Seconds, Seconds>;

  struct Process {
    bool is_open = false;
    Clocks read{};                 ///< As it opened or last wrote.
    std::optional<Grace> grace{};  ///< Taken from the file when it is first needed.
    bool has_stored_grace = false;
  };

  /// A verdict, and what it remembers from one decision to the next.
  struct Standing {
    Verdict verdict = Verdict::unhandled;
    Reason reason = Reason::none;
    Ordinal beaten_by = 0;
    Terms version{};
    std::optional<std::int64_t> place{};  ///< While it has a number in its sequence's present run.
    std::size_t need = 0;  ///< Which prerequisite it waits for, unless its handler has `asked`.
    std::string asked{};   ///< The key that its handler gave to `wait_for`.
    std::optional<Timer> timer{};
    int failures = 0;
    bool advanced = false;  ///< Its handler moved its key in `advanced_space`.
    bool due = false;
    bool timed_out = false;
    bool lacked_need = false;  ///< What it timed out on was a prerequisite.
    bool released = false;     ///< Its window is over, or a time-out has passed the gap before it.
    bool may_be_late = false;
    bool may_conflict = false;
    bool forgotten = false;  ///< `forget` has removed it, but perhaps not what it advanced.
    bool was_future = false;
    bool overtaken = false;  ///< While it was, an event that never was took its key.
    bool stalls_window =
        false;  ///< It is retried in its turn in a window, or waits for one that is.
    bool lacks_snapshot = false;
    bool of_old_run = false;  ///< It was pending, and left behind, when its sequence began again.
    bool settled_in_old_run = false;
    bool of_new_run = false;  ///< A conflict of ids, to be looked at again after a restart.
  };

  struct Mark {
    Terms version{};
    Slot holder{};
    bool deleted = false;
    std::vector<Ordinal> movers{};  ///< All that ran under the key or advanced it. 0 is a batch.
    Moment moved{};
  };

  struct Sequence {
    std::optional<std::int64_t> first_seen{};
    std::map<std::int64_t, Ordinal> applied{};
    std::map<std::int64_t, Ordinal> ran_late{};
    std::vector<Ordinal> before_watermark{};  ///< Those that ran late before the key was set.
    std::set<std::int64_t> skipped{};
    std::int64_t snapshot = INT64_MIN;  ///< The last number that one has covered.
    std::vector<std::pair<std::int64_t, Ordinal>> history{};  ///< Each run's last number and event.
    std::optional<std::int64_t> pruned_through{};
  };

  struct Numbers {
    std::int64_t first = 0;
    std::int64_t last = 0;

    [[nodiscard]] bool empty() const { return last < first; }
    /// An empty range has its turn just before its first number.
    [[nodiscard]] std::int64_t place() const { return 2 * first - (empty() ? 1 : 0); }
  };

  /// What has become of some numbers. With nothing set, they can still run in turn.
  struct Fate {
    Ordinal ran_as = 0;
    bool is_missed = false;
    bool is_covered = false;
  };

  struct Position {
    std::string key{};
    Ordinal ordinal = 0;
    Numbers numbers{};
    bool has_run = false;
    bool is_snapshot = false;
  };

  /// The signs that a sender has begun again.
  struct Restart {
    Ordinal first_again = 0;
    std::int64_t second_number = 0;
    Ordinal second_again = 0;
    Ordinal parked_from = 0;
    Ordinal stale_snapshot = 0;  ///< The first since anything ran under the key.
    bool stale_since = false;
  };

  struct Runs {
    Ordinal ended_at = 0;  ///< The last event in the log when the last run ended.
    std::vector<std::pair<std::int64_t, Ordinal>> earlier{};
    Restart restart{};
  };

  enum class Cause : std::uint8_t { woken, key_set, expired, released };

  struct Work {
    Slot slot;
    Reason reason;  ///< If it has another by its turn, it was dealt with meanwhile.
    Cause cause;
  };

  /// How one event fares against another at an equal version.
  struct Tie {
    bool wins = false;
    Reason reason = Reason::none;
  };

  using Test = std::function<bool(Slot, const Standing&)>;

  // model.cpp: the log and the queue.
  Answer ingest(const Call& call);
  Answer reject(const Call& call);
  void offer(Ordinal ordinal, const Standing& fresh);
  void drain();
  void work_on(const Work& work);
  void wake(Slot slot, Cause cause);
  [[nodiscard]] std::vector<Slot> pending(const Test& test) const;
  [[nodiscard]] bool is_ours(Slot slot) const;
  [[nodiscard]] bool is_taken(Slot slot) const;

  // model_time.cpp
  void open_store(const Write& write);
  void close_store(const Clocks& clocks);
  void begin_grace(Seconds through);
  Grace& grace();
  void count_open_time(const Clocks& clocks);
  bool trim_grace();
  void save_grace();
  void count_believed_time();
  void follow_clock();
  void follow_dips();
  void work_off(const Test& test);
  void run_due();
  void end_waits();
  void close_windows();
  [[nodiscard]] Seconds grace_left(Seconds deadline) const;
  static bool ends_a_wait(const Standing& standing);
  static std::optional<Seconds> deadline(const Standing& standing);

  // model_decide.cpp: how a rule decides, as far as the order.
  void decide(Slot slot, Cause cause);
  bool rule_on(Slot slot, Cause cause);
  [[nodiscard]] bool is_unreadable(Slot slot) const;
  [[nodiscard]] bool is_invalid(Slot slot) const;
  bool is_future(Slot slot);
  bool is_deleted(Slot slot, const std::vector<std::string>& keys);
  bool must_wait(Slot slot, Cause cause);
  bool waits_on(Slot slot);
  void give_up(Slot slot);
  void record(Slot slot, Verdict verdict, Reason reason, Ordinal beaten_by = 0);
  void put_off(Slot slot, Verdict verdict, Reason reason, Seconds length);
  [[nodiscard]] std::string waits_for(Slot slot) const;

  // model_order.cpp: versions, ties and windows.
  void decide_version(Slot slot, Cause cause);
  bool decide_window(Slot slot, Cause cause);
  bool decide_late(Slot slot, Cause cause);
  bool release_below(Slot slot);
  void follow_window(Slot slot, const Standing& before);
  [[nodiscard]] bool sorts_before(Slot one, Slot other) const;
  [[nodiscard]] bool has_retry_below(Slot slot) const;
  [[nodiscard]] Tie contend(Slot slot, const Terms& version, const Mark* held) const;
  [[nodiscard]] Tie tie(Slot one, Slot other) const;
  [[nodiscard]] Terms unwrapped(Slot slot) const;

  // model_sequence.cpp
  void decide_number(Slot slot, Cause cause);
  void decide_turn(Slot slot, Cause cause);
  void decide_number_again(Slot slot, Ordinal first_time, Cause cause);
  void decide_number_ahead(Slot slot, Cause cause);
  void decide_snapshot(Slot slot, Cause cause);
  void pass_numbers(Slot slot);
  void note_late(Slot slot);
  void cover(const std::string& key, std::int64_t through);
  [[nodiscard]] Fate fate_of(const std::string& key, Numbers numbers) const;
  [[nodiscard]] bool is_past_max_gap(Slot slot) const;
  [[nodiscard]] const Sequence& sequence_of(const std::string& key) const;
  [[nodiscard]] Numbers numbers_of(Slot slot) const;
  [[nodiscard]] std::int64_t first_number(const std::string& key) const;
  [[nodiscard]] std::int64_t next_number(const std::string& key) const;

  // model_gaps.cpp
  void carry_on(const std::string& key);
  Answer skip_lowest_gap(const std::string& key);
  void skip(const std::string& key, Numbers numbers);
  void give_numbers_up(Slot slot, Reason was);
  [[nodiscard]] std::vector<Slot> numbered(const std::string& key) const;
  [[nodiscard]] std::optional<std::int64_t> least_live_number(const std::string& key,
                                                              std::int64_t from) const;
  void add_gaps(const std::string& key, State& state) const;

  // model_restart.cpp
  std::vector<Position> positions_of(Ordinal ordinal);
  std::vector<std::pair<Slot, Position>> pending_positions(const std::string& key);
  Ordinal parked_run_from(const std::string& key);
  Ordinal restarted_from(const std::string& key);
  bool parks_with_new_run(Slot slot);
  Ordinal copy_in_earlier_runs(Slot slot);
  bool reuses_retired_id(Ordinal ordinal, Ordinal first_with_id);
  void note_conflict_of_ids(Ordinal ordinal);
  void decide_in_new_run(Slot slot);
  void note_stale(Slot slot);
  void look_for_restart(const Position& repeated);
  void begin_new_run(const std::string& key, Ordinal second);
  void leave_in_old_run(Slot slot);
  void end_run(const std::string& key);
  std::vector<Slot> forget_watermark(const std::string& key, Ordinal from, bool ends_run);
  Answer reset(const std::string& key, Ordinal from);
  [[nodiscard]] std::optional<std::int64_t> start_of_count(const std::string& key) const;
  [[nodiscard]] bool is_conflict(Ordinal ordinal) const;
  [[nodiscard]] bool may_pick(Slot slot, Ordinal from) const;

  // model_handler.cpp: the handler of subject.cpp, and the keys that it sets.
  bool run(Slot slot, Reason reason, Cause cause, bool moves_key);
  void fail(Slot slot);
  void ask_to_wait(Slot slot, Cause cause);
  [[nodiscard]] std::vector<Ordinal> history_of(const std::string& key) const;
  [[nodiscard]] HandlerRow seen_by_handler(Slot slot) const;
  bool advance(const std::string& key, const Terms& version, Slot by);
  void take_key(Slot slot);
  void note_history(const std::string& key, Ordinal mover);
  [[nodiscard]] bool has_reached(const Message& content) const;
  void set_key(const std::string& key, const Mark& mark);

  // model_upkeep.cpp
  Answer forget(const std::string& key);
  void forget_event(Ordinal ordinal);
  void remove_key(const std::string& key);
  void cut_history(const std::string& key);
  [[nodiscard]] bool has_age(Moment moment, Seconds age, bool cautious) const;

  // model_actions.cpp
  Answer call(const Call& call);
  Answer retry(const Call& which);
  Answer replay(const Call& call);
  Answer erase_on_request(std::set<Ordinal> ordinals);
  [[nodiscard]] bool is_unseen(Slot slot) const;
  std::int64_t discard(const std::vector<Slot>& slots);
  std::int64_t erase(const std::set<Ordinal>& ordinals);
  void erase_under_tombstones();
  [[nodiscard]] std::vector<Slot> selected(const Call& which) const;
  [[nodiscard]] std::set<Ordinal> mentioning(const std::string& key) const;
  [[nodiscard]] bool mentions(Slot slot, const std::string& key) const;

  Process& process() { return processes_.at(second_ ? 1 : 0); }
  Entry& event(Ordinal ordinal) { return log_.at(ordinal - 1); }
  [[nodiscard]] const Entry& event(Ordinal ordinal) const { return log_.at(ordinal - 1); }
  [[nodiscard]] const Message& message(Slot slot) const { return event(slot.first).message; }
  [[nodiscard]] const RuleSpec& rule(Slot slot) const { return case_->rules.at(slot.second); }
  [[nodiscard]] Space ordering(Slot slot) const { return case_->ordering(rule(slot)); }
  [[nodiscard]] std::string key_of(Slot slot) const;
  [[nodiscard]] std::vector<std::string> needs_of(Slot slot) const;
  [[nodiscard]] const Mark* mark(const std::string& key) const;

  const Case* case_;
  Clocks clocks_;
  std::array<Process, 2> processes_{Process{.is_open = true}, Process{}};
  bool second_opened_last_ = false;  ///< Then the rules that it lacks count as gone.
  Grace stored_grace_;
  Seconds believed_ = 0;
  bool has_clock_gone_back_ = false;
  struct Dip {
    Seconds to;
    Ordinal last;
  };
  std::map<Seconds, Dip> dips_;  ///< By the time that the clock fell from.

  // Of the write in progress, or else the last:
  Seconds now_ = 0;
  bool second_ = false;
  bool storm_ = false;
  bool holds_ = false;
  bool more_due_ = false;
  std::size_t arrivals_ = 0;

  std::vector<Entry> log_;
  std::map<Slot, Standing> verdicts_;
  std::map<std::string, Mark> marks_;
  std::map<std::string, std::vector<Ordinal>> histories_;
  std::map<std::string, Sequence> sequences_;
  std::map<std::string, Runs> runs_;
  std::map<char, Terms> greatest_expired_;  ///< In each space of `latest`.
  std::vector<Position> repeated_;  ///< Conflicts that may show a restart, not yet looked at.
  std::vector<HandlerRow> handled_;
  std::optional<std::size_t> read_through_;  ///< How many of those the named reader has read.
  std::deque<Work> queue_;
  bool has_guessed_ = false;
  std::set<std::string> situations_;
};

}  // namespace inorder::sim
