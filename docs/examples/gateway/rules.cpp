#include "gateway/rules.hpp"

#include <simdjson.h>

#include <chrono>
#include <cstdint>
#include <inorder/transaction.hpp>
#include <string>

namespace gateway {
namespace {

struct Reading {
  std::string sensor;
  std::int64_t boot;
  std::int64_t number;
  std::int64_t energy;  // Used since the reading before.
};

Reading read_reading(const inorder::Event& event) {
  simdjson::dom::parser parser;
  const simdjson::dom::object json = parser.parse(event.payload);
  return {std::string(std::string_view(json["sensor"])), json["boot"], json["number"],
          json["energy"]};
}

/// The running total is right only if each reading runs once, and in its turn.
void add_reading(inorder::Transaction& tx, const Reading& r) {
  const auto last = tx.query(
      "SELECT total FROM readings WHERE sensor = ? AND boot = ? ORDER BY number DESC LIMIT 1",
      r.sensor, r.boot);
  tx.exec("INSERT INTO readings VALUES (?, ?, ?, ?, ? + ?)", r.sensor, r.boot, r.number, r.energy,
          r.energy, last.empty() ? 0 : last[0].integer(0));
}

}  // namespace

inorder::Rules rules() {
  inorder::Rules rules;
  rules.identify_by_content();  // The broker and the sensor may both send a reading again.

  // A sensor counts from 1 again when it reboots, so each boot is a sequence of its own.
  rules.on<Reading>("reading", read_reading)
      .key([](const Reading& r) { return inorder::key("sensor", r.sensor, r.boot); })
      .sequence(&Reading::number, 1)
      .timeout(std::chrono::hours(1))
      .apply(add_reading);
  return rules;
}

inorder::Options options() {
  return {.migrations = {"CREATE TABLE readings (sensor TEXT, boot INTEGER, number INTEGER,"
                         " energy INTEGER, total INTEGER, PRIMARY KEY (sensor, boot, number))"}};
}

}  // namespace gateway
