// Streams events into a store. This thread reads and parses, while a `Worker` commits.

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <filesystem>
#include <iterator>
#include <memory>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

#include "action.hpp"
#include "describe.hpp"
#include "event_log.hpp"
#include "ingest_input.hpp"
#include "ingest_summary.hpp"
#include "inorder/worker.hpp"
#include "open.hpp"
#include "os/signals.hpp"
#include "text.hpp"

namespace inorder::cli {

namespace {

using namespace std::chrono_literals;

constexpr std::int64_t default_batch = 4000;

/// A job also ends at this size, counting about what a piece and its verdict take besides.
constexpr std::size_t job_bytes = std::size_t{2} << 20;
constexpr std::size_t bytes_per_piece = 256;

/// A piece keeps its memory for a later job, unless its payload was larger than this.
constexpr std::size_t kept_capacity = 1024;

/// Decides, once a second, whether to go on waiting for a lock that another program holds.
class LockWait {
 public:
  static constexpr Duration one_try = 1s;

  LockWait(EventLog& log, std::optional<Duration> limit) : log_(log), limit_(limit) {}

  bool again() {
    if (waited_ == 0s)
      log_.say("busy", "another program holds the store's write lock: waiting for it");
    waited_ += one_try;
    if (os::stop_signal() != 0 && !std::exchange(signalled_, true)) {
      limit_ = std::min(limit_.value_or(Duration::max()), waited_ + 4s);
    }
    return !limit_ || waited_ < *limit_;
  }

  void got_it() { waited_ = 0s; }

  /// Calls `work` until it gets the lock.
  template <class Work>
  auto patiently(const Work& work) {
    for (;;) {
      auto result = attempt(work);
      if (result) got_it();
      if (result || result.error().code != Code::busy || !again()) return std::move(result).value();
    }
  }

 private:
  EventLog& log_;
  std::optional<Duration> limit_;
  Duration waited_{};
  bool signalled_ = false;
};

/// The pieces of one job, all from one input.
struct Pieces {
  std::vector<Piece> slots;  ///< The first `size.events` are in use.
  JobSize size{.events = 0};
  std::string source;
  std::int64_t bytes_read = 0;

  [[nodiscard]] std::span<Piece> used() { return std::span(slots).first(size.events); }
};

class Ingest {
 public:
  /// `total_bytes` is the size of the input, if it is all files. Those can be read again, so only
  /// for a pipe is the wait for the lock without limit.
  Ingest(const Call& call, RulesFile file, std::optional<std::int64_t> total_bytes)
      : call_(call),
        file_(std::move(file)),
        batch_(
            static_cast<std::size_t>(call.number("--batch", 1, INT32_MAX).value_or(default_batch))),
        ack_(call.has("--ack")),
        total_bytes_(total_bytes.value_or(0)),
        log_(call),
        lock_wait_(log_, total_bytes ? std::optional(file_.options.busy_timeout) : std::nullopt) {}

  /// Returns false if a signal stopped it with input left in a file.
  bool read_all(const std::vector<std::string>& names) {
    const Result<bool> whole = attempt([&] {
      return std::ranges::all_of(names, [&](const std::string& name) { return read(name); });
    });
    if (whole) start();
    submit();
    worker_.reset();
    if (failure_) throw Exception(failure_->code, failure_->message + what_was_lost());
    if (!whole.value()) return false;
    store_->hold_deadlines(false);
    lock_wait_.patiently([&] { catch_up(*store_, [&](const Receipt& each) { note(each); }); });
    return true;
  }

  [[nodiscard]] const Summary& summary() const { return summary_; }

 private:
  bool read(const std::string& name) {
    // Input that was open before the signal came may hold events that exist nowhere else.
    if (os::stop_signal() != 0 && name != "-") return false;
    Input input(name);
    source_ = input.name();
    in_file_ = input.is_file();
    if (worker_) {
      // All of a file is stored before a time-out ends. Its jobs report their own failures.
      if (!in_file_) (void)worker_->flush();
      store_->hold_deadlines(in_file_);
    }
    const auto paused = [&](bool quiet) {
      if (quiet) start();  // Deadlines must run while a pipe is quiet.
      submit();
      if (failed_) throw Exception(Code::failed, "the store has failed");
    };
    const bool whole =
        read_pieces(call_, input, file_, [&](Piece& piece) { add(piece, input); }, paused);
    submit();
    bytes_before_ += input.bytes_read();
    return whole;
  }

  /// Not before the input has begun well, so that a wrong file leaves no new store behind.
  void start() {
    if (worker_ || failed_) return;
    Options options = file_.options;
    options.create = true;
    options.busy_timeout = LockWait::one_try;
    Result<Store> opened = attempt([&] {
      return lock_wait_.patiently([&] { return open_upgrading(call_, file_.rules, options); });
    });
    if (!opened) return fail(opened.error());
    store_.emplace(std::move(opened).value());
    store_->hold_deadlines(in_file_);
    worker_.emplace(
        *store_,
        WorkerOptions{.queue_events = std::max<std::size_t>(batch_, 64),
                      .queue_bytes = job_bytes,
                      .group_events = batch_,
                      .linger = file_.linger.value_or(Duration::zero()),
                      // Due work that met a lock stays due, and is tried again.
                      .on_error =
                          [this](const Error& error) {
                            if (error.code != Code::busy) fail(error);
                          },
                      .on_commit = [this](const Receipt& receipt, Duration) { note(receipt); },
                      .on_busy = [this] { return !failed_ && lock_wait_.again(); },
                      .most_events = batch_});
  }

  void add(Piece& piece, const Input& input) {
    if (!filling_) filling_ = spare_pieces();
    Pieces& job = *filling_;
    if (job.size.events == job.slots.size()) job.slots.emplace_back();
    job.size.bytes += piece.event.payload.size() + bytes_per_piece;
    const bool mid_message = ack_ && piece.more;
    std::swap(job.slots[job.size.events++], piece);
    job.bytes_read = bytes_before_ + input.bytes_read();
    if ((job.size.events < batch_ || mid_message) && job.size.bytes < job_bytes) return;
    submit();
    if (failed_) throw Exception(Code::failed, "the store has failed");
  }

  void submit() {
    const std::shared_ptr<Pieces> job = std::move(filling_);
    if (!job) return;
    job->source = source_;
    start();
    if (!worker_) return lose(*job);
    const auto body = [this, job](Batch& batch) {
      // What follows a lost event is not stored either, so that one line says where to go on.
      if (failed_) throw Exception(Code::failed, "an earlier commit failed");
      for (const Piece& piece : job->used()) piece.add_to(batch);
    };
    const auto done = [this, job](const Result<Committed>& committed) {
      if (!committed) {
        fail(committed.error());
        return lose(*job);
      }
      report(*job, committed.value().events);
      recycle(job);
    };
    worker_->wait_for_room(job->size).value();
    const JobSize size = job->size;
    worker_->submit(body, done, size).value();
    // Beside a huge event, there is no memory to spare for the next.
    if (size.bytes > 2 * job_bytes) worker_->wait_for_room(size).value();
  }

  std::shared_ptr<Pieces> spare_pieces() {
    const std::lock_guard lock(mutex_);
    return spare_ ? std::move(spare_) : std::make_shared<Pieces>();
  }

  void recycle(const std::shared_ptr<Pieces>& job) {
    for (Piece& piece : job->used()) {
      // Assigning would keep the memory.
      if (piece.event.payload.capacity() > kept_capacity) std::exchange(piece, {});
    }
    job->size = {.events = 0};
    const std::lock_guard lock(mutex_);
    spare_ = job;
  }

  void fail(const Error& error) {
    if (failed_) return;
    failure_ = error;
    failed_ = true;
  }

  void lose(Pieces& job) {
    if (lost_ == 0) lost_from_ = fmt::format("{}:{}", job.source, job.used().front().line);
    lost_ += std::ssize(job.used());
  }

  [[nodiscard]] std::string what_was_lost() const {
    if (lost_ == 0) return "";
    return fmt::format("\nnot stored: {} that had been read, and all else from {} on",
                       counted(lost_, "event"), lost_from_);
  }

  void note(const Receipt& receipt) {
    lock_wait_.got_it();
    summary_.add(receipt);
    log_.changes(receipt, *store_);
  }

  void report(Pieces& job, const std::vector<Arrival>& arrivals) {
    for (std::size_t at = 0; at < arrivals.size(); ++at) {
      const Piece& piece = job.slots[at];
      const Arrival& arrival = arrivals[at];
      log_.arrival(arrival, job.source, piece.line);
      const auto lists_type = [&](const Rule& rule) {
        return type_position(rule, piece.event.type).has_value();
      };
      if (std::ranges::count(arrival.decisions, Verdict::unhandled, &Decision::verdict) > 0 &&
          piece.event.type != type_without_elements &&
          std::ranges::none_of(file_.rules.list(), lists_type)) {
        summary_.add_unknown(piece.event.type);
      }
      if (ack_) acknowledge(piece, arrival);
    }
    if (ack_) flush_output();
    progress_.update(total_bytes_ > 0 ? job.bytes_read : summary_.events(), total_bytes_);
  }

  /// The elements of a body get one line together.
  void acknowledge(const Piece& piece, const Arrival& arrival) {
    if (!body_) body_ = {.ordinal = arrival.ordinal, .duplicate = true};
    body_->duplicate = body_->duplicate && arrival.duplicate;
    std::ranges::copy(arrival.decisions, std::back_inserter(body_->decisions));
    if (!piece.more) print_line(cli::json_of(*std::exchange(body_, {})).add("line", piece.line));
  }

  const Call& call_;
  const RulesFile file_;
  const std::size_t batch_;
  const bool ack_;
  const std::int64_t total_bytes_;
  EventLog log_;
  std::atomic<bool> failed_ = false;

  // Used by the reading thread.
  std::string source_;
  bool in_file_ = false;
  std::int64_t bytes_before_ = 0;  ///< Of the inputs before this one.
  std::shared_ptr<Pieces> filling_;

  // Used by the worker's thread, while there is one.
  LockWait lock_wait_;
  Summary summary_;
  std::optional<Arrival> body_;  ///< What is committed of the value to acknowledge next.
  ProgressLine progress_{"Ingesting"};
  std::optional<Error> failure_;
  std::int64_t lost_ = 0;
  std::string lost_from_;

  std::mutex mutex_;
  std::shared_ptr<Pieces> spare_;

  std::optional<Store> store_;
  std::optional<Worker> worker_;
};

Exit ingest(const Call& call) {
  const std::filesystem::path database = file_named(call.text("DB"));
  const std::vector<std::string> names = input_names(call);
  RulesFile file = rules_for(call, database);
  const std::optional<std::int64_t> total_bytes = os::check_inputs(names);
  for (const std::string& name : names) {
    std::error_code absent;
    if (std::filesystem::equivalent(file_named(name), database, absent)) {
      refuse(name + " is the store itself: name the store first, then the files of events");
    }
  }

  os::catch_stop_signals();
  std::optional<Ingest> run(std::in_place, call, std::move(file), total_bytes);
  const Result<bool> whole = attempt([&] { return run->read_all(names); });
  const Summary summary = run->summary();
  run.reset();
  if (!call.has("--ack") && (whole || summary.events() > 0)) summary.print(call);
  if (whole.value()) return summary.status();
  flush_output();
  warn("stopped before the end of the input: what was read is committed");
  os::end_by_stop_signal();
}

}  // namespace

Command ingest_command() {
  return {
      .name = "ingest",
      .summary = "Log events from JSON or a table, and run their rules",
      .details =
          "Input is JSON Lines, objects one after another, or an array. On a pipe it commits\n"
          "when input pauses, and runs deadlines while idle. SIGINT and SIGTERM commit what\n"
          "was read, then stop. It creates the store if there is none.",
      .examples = {"inorder ingest app.db --rules rules.toml events.jsonl",
                   "tail -F events.jsonl | inorder ingest app.db --rules rules.toml"},
      .arguments =
          {db_argument(),
           {.name = "FILE", .help = "Files of events; - or none for standard input", .many = true},
           rules_argument(true),
           {"--batch", "N", fmt::format("The most events in a commit (default {})", default_batch)},
           csv_argument(),
           {"--ack", "", "Print a JSON line for each value once it is committed"},
           log_argument()},
      .run = ingest};
}

}  // namespace inorder::cli
