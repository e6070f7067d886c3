#include <fmt/core.h>

#include <chrono>
#include <functional>
#include <future>
#include <optional>
#include <vector>

#include "describe.hpp"
#include "open.hpp"
#include "os/pipe_reader.hpp"
#include "os/signals.hpp"
#include "os/streams.hpp"

namespace inorder::cli {

namespace {

constexpr std::size_t page_size = 8000;
constexpr const char* pipe_was_closed = "cannot write the output: the pipe was closed";

/// Waits a moment. With nothing to write, only this can tell that the pipe's reader has gone.
void pause_for_more() {
  if (os::output_closes_within(std::chrono::milliseconds(50))) {
    throw Exception(Code::io, pipe_was_closed);
  }
}

struct Fetched {
  Page page;
  std::vector<bool> is_object;
};

Fetched fetch(View& view, Step after, const std::string& rule) {
  const auto read = [&](Reader& reader) {
    Fetched fetched{reader.applied(after, page_size, rule), {}};
    for (Applied& applied : fetched.page.events) {
      fetched.is_object.push_back(compact_payload(applied.event, reader));
    }
    return fetched;
  };
  return view.read(read).value();
}

/// Moves `delivered` past what is out. With `line_by_line`, a line is out once the pipe's reader
/// has taken it, and it is given no more than one: a reader that stops early loses what it has
/// buffered.
void print_page(const Fetched& fetched, bool line_by_line, Step& delivered) {
  for (std::size_t at = 0; at < fetched.is_object.size(); ++at) {
    const Applied& applied = fetched.page.events[at];
    Json json;
    json.add("step", applied.step)
        .add("rule", applied.rule)
        .add_or_null("key", applied.key)
        .add_or_null("reason", to_string(applied.reason))
        .add("applied_at", applied.applied_at);
    print_line(add_event(json, applied.event, fetched.is_object[at]));
    if (!line_by_line) continue;
    flush_output();
    if (!os::wait_for_pipe_reader()) {
      throw Exception(Code::io, os::stop_signal() != 0
                                    ? "cannot write the output: the pipe is not being read"
                                    : pipe_was_closed);
    }
    delivered = applied.step;
    if (os::stop_signal() != 0) return;
  }
  flush_output();
  delivered = fetched.page.next;
}

Exit forget(const Call& call) {
  if (!call.has("--cursor")) refuse("--forget needs --cursor NAME");
  open_store(call).write([&](Batch& batch) { batch.forget_reader(call.text("--cursor")); }).value();
  return Exit::done;
}

/// A cursor that was saved past the end would pass over the events that come until then.
void require_step(View& view, Step after, Time now) {
  const Step last =
      view.read([&](Reader& reader) { return reader.status(now, 0).last_step; }).value();
  if (after > last) refuse(fmt::format("--after: {} is past the last step, {}", after, last));
}

Exit run_tail(const Call& call) {
  if (call.has("--forget")) return forget(call);
  const std::string cursor = call.text("--cursor");
  const std::string rule = call.text("--rule");
  const std::optional<Step> after = call.number("--after", 0);
  View view = open_view(call);
  std::optional<Store> store;
  Step step = after.value_or(0);
  if (!cursor.empty()) {
    store = open_store(call);
    if (!after) {
      step = view.read([&](Reader& reader) { return reader.read_through(cursor); }).value();
    }
  }
  // The line or page in hand is then finished, and its place saved.
  if (store || call.has("--follow")) os::catch_stop_signals(os::StuckWrite::fails);

  std::future<Fetched> ahead;  // The next page is read while this one is printed.
  for (bool first = true; os::stop_signal() == 0; first = false) {
    const Fetched fetched = ahead.valid() ? ahead.get() : fetch(view, step, rule);
    const Page& page = fetched.page;
    if (first && page.events.empty()) {
      require_known_rule(call);
      if (after > 0) require_step(view, step, call.now());
    }
    if (page.events.size() == page_size) {
      ahead = std::async(std::launch::async, fetch, std::ref(view), page.next, rule);
    }
    // The place is saved only once the lines are out, so a crash repeats and never loses them.
    const Step before = step;
    const Result<> printed =
        attempt([&] { print_page(fetched, store && os::output_is_pipe(), step); });
    if (store && (step != before || first)) {
      store->write([&](Batch& batch) { batch.mark_read(cursor, step); }).value();
    }
    printed.value();
    if (!page.events.empty()) continue;
    if (!call.has("--follow")) break;
    pause_for_more();
  }
  return Exit::done;
}

}  // namespace

Command tail_command() {
  return {.name = "tail",
          .summary = "Print applied events in the order applied, as JSON Lines",
          .details =
              "A cursor's place is kept in the store, and prune keeps what it has not read.\n"
              "After a crash its last lines may come again. Without one, tail only looks.",
          .examples = {"inorder tail app.db --follow",
                       "inorder tail app.db --rule outcome --cursor receipts"},
          .arguments = {db_argument(),
                        {"--follow", "", "Go on as more is applied, until interrupted"},
                        {"--cursor", "NAME", "Start where this name stopped, and save its place"},
                        {"--forget", "", "Remove that cursor, and print nothing"},
                        {"--rule", "NAME", "Only this rule's events"},
                        {"--after", "STEP", "Start above this step"}},
          .run = run_tail};
}

}  // namespace inorder::cli
