#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <utility>
#include <vector>

#include "support/process.hpp"
#include "support/rows.hpp"
#include "support/temp_dir.hpp"

namespace inorder::test {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;
using Words = std::vector<std::string>;

inline const std::string shop_rules = R"toml(
[events]
id = "{id}"

[database]
migrations = ["""
CREATE TABLE orders (id TEXT PRIMARY KEY, amount INTEGER CHECK (amount > 0), paid INTEGER);
CREATE TABLE prices (item TEXT PRIMARY KEY, price INTEGER);
CREATE TABLE readings (n INTEGER);"""]

[[rule]]
on = "order"
key = "order:{order}"
retry = []
sql = "INSERT INTO orders VALUES ({order}, {amount}, 0)"

[[rule]]
on = "paid"
key = "paid:{order}"
after = "order:{order}"
sql = "UPDATE orders SET paid = 1 WHERE id = {order}"

[[rule]]
on = "price"
key = "price:{item}"
latest = "{at}"
sql = "REPLACE INTO prices VALUES ({item}, {price})"

[[rule]]
on = "reading"
key = "meter:{meter}"
sequence = "{n}"
first = 1
sql = "INSERT INTO readings VALUES ({n})"

[[rule]]
on = "task"
key = "{name}"
after = "{needs?}"
)toml";

/// A folder with `rules.toml`, where the command is run on `app.db` at a time that the test sets.
class Shop : public testing::Test {
 protected:
  Shop() { write_file(dir / "rules.toml", shop_rules); }

  [[nodiscard]] Words call(Words words) const {
    words.insert(words.begin() + 1, {"--now", now});
    words.insert(words.begin(), INORDER_COMMAND);
    return words;
  }

  Finished inorder(Words words, std::string_view input = {}) {
    return run(call(std::move(words)), input, {.folder = dir.path()});
  }

  /// Runs a command that should end with this status, and returns all that it printed.
  std::string say(Words words, int status = 0) {
    const std::string name = words.front();
    const Finished finished = inorder(std::move(words));
    EXPECT_EQ(finished.status, status) << name << ": " << finished.out << finished.err;
    return finished.out + finished.err;
  }

  void ingest(std::string_view events, int status = 0) {
    const Finished finished = inorder({"ingest", "app.db", "--rules", "rules.toml"}, events);
    EXPECT_EQ(finished.status, status) << finished.out << finished.err;
  }

  /// Has a shell run the first line of `output` that suggests `inorder VERB`, as it was printed.
  Finished paste(const std::string& output, const std::string& verb) {
    const std::size_t start = output.find("inorder " + verb + " ");
    if (start == std::string::npos) throw std::runtime_error("no " + verb + " in: " + output);
    const std::string line = output.substr(start, output.find('\n', start) - start);
    return run({"bash", "-c", "inorder() { \"$0\" \"$@\"; }; " + line, INORDER_COMMAND}, {},
               {.folder = dir.path()});
  }

  Lines select(const std::string& sql) { return rows(dir / "app.db", sql); }

  TempDir dir;
  std::string now = "2026-01-01T09:00:00Z";
};

/// The values at these paths of a JSON text, with `|` between them. SQLite is the judge of JSON.
inline std::string at(const std::string& json, const Words& paths) {
  SQLite::Database db(":memory:", SQLite::OPEN_READWRITE);
  std::string values;
  for (const std::string& path : paths) {
    SQLite::Statement query(db, "SELECT coalesce(json_extract(?, '$.' || ?), 'NULL')");
    query.bind(1, json);
    query.bind(2, path);
    query.executeStep();
    values += (values.empty() ? "" : "|") + query.getColumn(0).getString();
  }
  return values;
}

}  // namespace inorder::test
