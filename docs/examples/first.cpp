#include <inorder/inorder.hpp>
#include <iostream>

using inorder::Event, inorder::Transaction;

int main() try {
  const auto order = [](const Event& e) { return inorder::key("order", e.payload); };

  inorder::Rules rules;
  rules.on("placed").key(order).apply([](Transaction& tx, const Event& e) {
    tx.exec("INSERT INTO orders VALUES (?, 'placed')", e.payload);
  });
  rules.on("paid").after(order).apply([](Transaction& tx, const Event& e) {
    tx.exec("UPDATE orders SET state = 'paid' WHERE id = ?", e.payload);
  });

  const inorder::Options options{.migrations = {"CREATE TABLE orders (id PRIMARY KEY, state)"}};
  auto store = inorder::Store::open("shop.db", rules, options).value();

  store.ingest({.type = "paid", .payload = "17", .id = "e2"}).value();    // Early: it waits.
  store.ingest({.type = "placed", .payload = "17", .id = "e1"}).value();  // Both run, in order.
  store.ingest({.type = "placed", .payload = "17", .id = "e1"}).value();  // Again: nothing runs.

  const auto rows =
      store.read([](inorder::Reader& db) { return db.query("SELECT * FROM orders"); });
  for (const inorder::Row& row : rows.value()) {
    std::cout << "order " << row.text(0) << " is " << row.text(1) << '\n';  // order 17 is paid
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
