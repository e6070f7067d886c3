// Rules from a file, one of them with a handler in C++.

#include <inorder/inorder.hpp>
#include <inorder/rules_file.hpp>
#include <iostream>

int main() try {
  auto file = inorder::load_rules("rules.toml").value();
  const auto pay = [](inorder::Transaction& tx) { tx.exec("UPDATE orders SET state = 'settled'"); };
  file.rules.handle("paid", pay).value();

  auto store = inorder::Store::open("shop.db", file.rules, file.options).value();
  for (std::string line; std::getline(std::cin, line);) {
    store.ingest(file.events.read(line).value()).value();
  }
  const auto state = [](inorder::Reader& db) { return db.query("SELECT state FROM orders"); };
  std::cout << store.read(state).value().at(0).text(0) << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
