// Streams JSON events into a store, a batch at a time.

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <span>
#include <utility>
#include <vector>

#include "command.hpp"
#include "ingest_input.hpp"
#include "ingest_summary.hpp"
#include "inorder/json_input.hpp"
#include "inorder/store.hpp"
#include "open.hpp"
#include "output.hpp"

namespace inorder::cli {

namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

constexpr std::int64_t default_batch = 4000;
constexpr std::size_t chunk_bytes = std::size_t{64} << 10;

/// A batch also ends at this size, counting about what a piece and its verdict take besides.
constexpr std::size_t batch_bytes = std::size_t{6} << 20;
constexpr std::size_t bytes_per_piece = 256;

/// A piece keeps its memory for the next batch, unless its payload was larger than this.
constexpr std::size_t kept_capacity = 1024;

/// On a pipe: how long a silence is a pause, so that a writer's short breaths cost no sync each;
/// how long an event may wait for its commit while input trickles; how long a silence ends a line;
/// and how often to look for work that another process or a change of the clock has made due.
constexpr milliseconds pause_length = 2ms;
constexpr milliseconds longest_batch = 100ms;
constexpr milliseconds line_patience = 50ms;
constexpr milliseconds longest_sleep = 500ms;

constexpr std::int64_t most_warnings_on_terminal = 20;

class Ingest {
 public:
  Ingest(Store store, const RulesFile& file, std::size_t batch, std::int64_t total_bytes)
      : store_(std::move(store)), file_(file), batch_(batch), total_bytes_(total_bytes) {}

  /// Returns false if a signal stopped it with input left in a file.
  bool read_all(const std::vector<std::string>& names) {
    ProgressLine progress("Ingesting");
    progress_ = &progress;
    bool whole = true;
    for (const std::string& name : names) {
      // Input that was open before the signal came may hold events that exist nowhere else.
      whole = (stop_signal() == 0 || name == "-") && read(name);
      if (!whole) break;
    }
    if (held_ > 0 || !committed_) commit();
    return whole;
  }

  [[nodiscard]] const Summary& summary() const { return summary_; }

 private:
  struct Held {
    Piece piece{};
    std::size_t input = 0;
  };

  bool read(const std::string& name) {
    try {
      Input input(name);
      inputs_.push_back(input.name());
      if (input.is_terminal()) warn("reading events from the terminal: end with Ctrl-D");
      EventSplitter splitter(file_.events, [this](Piece& piece) { hold(piece); });
      const bool ended = input.is_file() ? read_file(input, splitter) : read_pipe(input, splitter);
      // Half an event is logged as cut short, unless it is still there for the next run.
      if (ended || (!input.is_file() && splitter.is_mid_event())) check(input, splitter.finish());
      return ended || !input.is_file();
    } catch (const Exception&) {
      if (!store_failed_ && held_ > 0) commit();
      throw;
    }
  }

  bool read_file(Input& input, EventSplitter& splitter) {
    while (stop_signal() == 0) {
      const std::optional<std::string_view> bytes = input.read(buffer_, 0ms);
      if (bytes && bytes->empty()) return true;
      if (bytes) feed(input, splitter, *bytes);
    }
    return false;
  }

  bool read_pipe(Input& input, EventSplitter& splitter) {
    bool paused = true;
    while (stop_signal() == 0) {
      const bool in_line = !paused && splitter.is_mid_event();
      const auto bytes = input.read(buffer_, held_ > 0 ? pause_length : idle_time(in_line));
      if (bytes && bytes->empty()) return true;
      if (bytes) {
        feed(input, splitter, *bytes);
        paused = false;
      } else if (held_ == 0 && in_line) {
        check(input, splitter.pause());
        paused = true;
      }
      const bool overdue = !bytes || Clock::now() - batch_began_ > longest_batch;
      if (held_ > 0 ? overdue : is_due()) commit();
    }
    return drain(input, splitter);
  }

  /// After a signal: takes what the pipe already holds, and the rest of an event that it has begun.
  bool drain(Input& input, EventSplitter& splitter) {
    std::optional<std::string_view> bytes = input.read(buffer_, 0ms);
    const Clock::time_point until = Clock::now() + 1s;
    do {
      if (bytes && bytes->empty()) return true;
      if (bytes) feed(input, splitter, *bytes);
      if (!splitter.is_mid_event() || Clock::now() > until) break;
      bytes = input.read(std::span(buffer_).first(1), line_patience);
    } while (bytes);
    return false;
  }

  milliseconds idle_time(bool in_line) {
    const milliseconds most = in_line ? line_patience : longest_sleep;
    deadline_ = store_.next_deadline().value();
    const Time now = store_.now();
    if (!deadline_ || *deadline_ > now + most) return most;
    // Work can stay due, as an erasure does behind a reader, and must not make us spin.
    if (*deadline_ <= now) return 10ms;
    return std::chrono::ceil<milliseconds>(*deadline_ - now);
  }

  [[nodiscard]] bool is_due() const { return deadline_ && *deadline_ <= store_.now(); }

  void feed(const Input& input, EventSplitter& splitter, std::string_view bytes) {
    bytes_read_ += std::ssize(bytes);
    check(input, splitter.feed(bytes));
  }

  void check(const Input& input, const Result<>& split) const {
    if (!split && !store_failed_) input.fail(split.error().message);
    split.value();
  }

  void hold(Piece& piece) {
    if (held_ == 0) batch_began_ = Clock::now();
    if (held_ == pieces_.size()) pieces_.emplace_back();
    held_bytes_ += piece.event.payload.size() + bytes_per_piece;
    Held& slot = pieces_[held_++];
    std::swap(slot.piece, piece);
    slot.input = inputs_.size() - 1;
    if (held_ >= batch_ || held_bytes_ >= batch_bytes) commit();
  }

  void commit() {
    const std::span<Held> batch = std::span(pieces_).first(held_);
    const Result<Receipt> receipt = store_.write([&](Batch& write) {
      for (const Held& held : batch) held.piece.add_to(write);
    });
    store_failed_ = !receipt;
    summary_.add(receipt.value());
    for (std::size_t i = 0; i < batch.size(); ++i) {
      for (const Decision& decision : receipt.value().events[i].decisions) {
        report(batch[i], receipt.value().events[i].ordinal, decision);
      }
      if (batch[i].piece.event.payload.capacity() > kept_capacity) {
        std::exchange(batch[i].piece, {});  // Assigning would keep the memory.
      }
    }
    held_ = 0;
    held_bytes_ = 0;
    committed_ = true;
    progress_->update(total_bytes_ > 0 ? bytes_read_ : summary_.events(), total_bytes_);
  }

  void report(const Held& held, Ordinal ordinal, const Decision& decision) {
    const std::string& type = held.piece.event.type;
    const auto lists_type = [&](const Rule& rule) { return type_position(rule, type).has_value(); };
    if (decision.verdict == Verdict::unhandled &&
        std::ranges::none_of(file_.rules.list(), lists_type)) {
      summary_.add_unknown(type);
    }
    if (decision.verdict != Verdict::parked && decision.reason != Reason::retry) return;
    if (errors_on_terminal_ && ++warnings_ > most_warnings_on_terminal) {
      if (warnings_ == most_warnings_on_terminal + 1) warn("`inorder status` shows the rest");
      return;
    }
    std::string line =
        fmt::format("{}:{}: event {} is {} ({})", inputs_[held.input], held.piece.line, ordinal,
                    to_string(decision.verdict), to_string(decision.reason));
    if (!decision.rule.empty()) line += fmt::format(" for rule \"{}\"", decision.rule);
    if (!decision.detail.empty()) {
      line += ": " + decision.detail;
    } else if (decision.beaten_by != 0) {
      line += fmt::format(": see event {}", decision.beaten_by);
    }
    warn(line);
  }

  Store store_;
  const RulesFile& file_;
  std::size_t batch_;
  std::int64_t total_bytes_;
  std::int64_t bytes_read_ = 0;
  std::vector<char> buffer_ = std::vector<char>(chunk_bytes);
  std::vector<std::string> inputs_;
  std::vector<Held> pieces_;  ///< The first `held_` are the batch.
  std::size_t held_ = 0;
  std::size_t held_bytes_ = 0;
  Clock::time_point batch_began_;
  std::optional<Time> deadline_;
  bool committed_ = false;
  bool store_failed_ = false;
  Summary summary_;
  ProgressLine* progress_ = nullptr;
  bool errors_on_terminal_ = isatty(STDERR_FILENO) == 1;
  std::int64_t warnings_ = 0;
};

Exit ingest(const Call& call) {
  const auto batch = static_cast<std::size_t>(call.number("--batch").value_or(default_batch));
  const std::filesystem::path database = file_named(call.text("DB"));
  const std::vector<std::string> names =
      call.has("FILE") ? call.texts("FILE") : std::vector<std::string>{"-"};
  RulesFile file = rules_for(call, database);
  const std::int64_t total_bytes = check_inputs(names);
  for (const std::string& name : names) {
    std::error_code absent;
    if (std::filesystem::equivalent(name, database, absent)) {
      refuse(name + " is the store itself: name the store first, then the files of events");
    }
  }

  catch_stop_signals();
  file.options.create = true;
  std::optional<Ingest> run(std::in_place, Store::open(database, file.rules, file.options).value(),
                            file, batch, total_bytes);
  const Result<bool> whole = attempt([&] { return run->read_all(names); });
  const Summary summary = run->summary();
  run.reset();
  if (whole || summary.events() > 0) summary.print(call);
  if (whole.value()) return summary.status();
  flush_output();
  warn("stopped before the end of the input: what was read is committed");
  end_by_stop_signal();
}

}  // namespace

Command ingest_command() {
  return {.name = "ingest",
          .summary = "Log JSON events, and run their rules",
          .details =
              "Input is JSON Lines, objects one after another, or an array. On a pipe it commits\n"
              "when input pauses, and runs deadlines while idle. SIGINT and SIGTERM commit what\n"
              "was read, then stop. It creates the store if there is none.",
          .examples = {"inorder ingest app.db --rules rules.toml events.jsonl",
                       "tail -F events.jsonl | inorder ingest app.db --rules rules.toml"},
          .arguments = {db_argument(),
                        {.name = "FILE",
                         .help = "Files of events; - or none for standard input",
                         .many = true},
                        rules_argument(true),
                        {"--batch", "N",
                         fmt::format("The most events in a commit (default {})", default_batch)}},
          .run = ingest};
}

}  // namespace inorder::cli
