// Plays a recording of payment events, one `Delivery` a line in JSON, and prints a receipt for each
// payment that succeeds. The clock follows the recording, so the delays at the end are exact.

#include <google/protobuf/util/json_util.h>

#include <algorithm>
#include <inorder/inorder.hpp>
#include <iostream>

#include "payments/rules.hpp"

namespace {

/// Printing in a handler could announce a payment that is then rolled back, and printing in
/// `on_commit` could be lost to a crash. A named reader goes on from where it last got to.
void print_receipts(inorder::Store& store) {
  const auto print = [&](const inorder::Applied& applied) {
    if (applied.event.type != "PaymentSucceeded") return;
    payments::PaymentSucceeded succeeded;
    succeeded.ParseFromString(applied.event.payload);
    const auto find = [&](inorder::Reader& db) {
      return db.query("SELECT amount, currency FROM payments WHERE way = 'ordered-log' AND id = ?",
                      succeeded.id());
    };
    const inorder::Row paid = store.read(find).value().at(0);
    std::cout << "receipt " << succeeded.id() << ": " << paid.integer(0) << ' ' << paid.text(1)
              << '\n';
    if (!std::cout.flush()) throw std::runtime_error("cannot print a receipt");
  };
  store.consume("receipts", "ordered-log", print).value();
}

void print_delays(inorder::Reader& db) {
  for (const inorder::Row& row : db.query(
           "SELECT printf('%-16s  mean delay %.1f s, longest %.1f s', rule,"
           "              avg(applied_at - received_at) / 1e9, max(applied_at - received_at) / 1e9)"
           " FROM inorder_applied JOIN inorder_log USING (ordinal)"
           " WHERE type != 'PaymentCreated' GROUP BY rule ORDER BY rule DESC")) {
    std::cout << row.text(0) << '\n';
  }
}

/// What an event loop does with a timer: wakes at each deadline before `until`.
void pass_time(inorder::Store& store, inorder::Time& now, inorder::Time until) {
  while (const auto deadline = store.next_deadline().value()) {
    if (*deadline > until) break;
    now = std::max(now, *deadline);
    store.tick().value();
  }
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) throw std::runtime_error("usage: payments DB < DELIVERIES.jsonl");
  inorder::Time now{};
  inorder::Options options = payments::options();
  options.clock = [&] { return now; };
  auto store = inorder::Store::open(argv[1], payments::rules(), options).value();
  const auto last_arrival = [](inorder::Reader& db) {
    return db.query("SELECT coalesce(max(received_at), 0) FROM inorder_log").at(0).integer(0);
  };
  now += inorder::Duration(store.read(last_arrival).value());
  print_receipts(store);  // Those that a crash kept back.

  for (std::string line; std::getline(std::cin, line);) {
    payments::Delivery delivery;
    const auto status = google::protobuf::util::JsonStringToMessage(line, &delivery);
    if (!status.ok()) throw std::runtime_error(status.ToString());
    const inorder::Time arrival = payments::time_from(delivery.arrived_at());
    pass_time(store, now, arrival);
    now = std::max(now, arrival);
    store.ingest(payments::event_from(delivery)).value();
    print_receipts(store);
  }
  pass_time(store, now, inorder::Time::max());
  print_receipts(store);
  store.read(print_delays).value();
} catch (const std::exception& error) {
  std::cerr << "payments: " << error.what() << '\n';
  return 1;
}
