#include "storage/clock_records.hpp"

#include <algorithm>

namespace inorder::storage {

std::vector<GracePeriod> ClockRecords::grace() {
  std::vector<GracePeriod> periods;
  db::Rows rows = db_.query("SELECT through, remaining FROM inorder_grace ORDER BY through");
  while (rows.next()) periods.push_back({rows.get<Time>(0), rows.get<Duration>(1)});
  return periods;
}

void ClockRecords::replace_grace(std::span<const GracePeriod> periods) {
  if (std::ranges::equal(periods, grace())) return;
  db_.run("DELETE FROM inorder_grace");
  for (const GracePeriod& period : periods) {
    db_.run("INSERT INTO inorder_grace VALUES (?, ?)", period.through, period.remaining.count());
  }
}

std::vector<ClockJump> ClockRecords::jumps() {
  std::vector<ClockJump> all;
  db::Rows rows =
      db_.query("SELECT ordinal, step, doubted FROM inorder_clock_jumps ORDER BY number");
  while (rows.next()) all.push_back({rows.integer(0), rows.integer(1), rows.get<Duration>(2)});
  return all;
}

void ClockRecords::add(const ClockJump& jump) {
  db_.run("INSERT INTO inorder_clock_jumps VALUES (NULL, ?, ?, ?)", jump.ordinal, jump.step,
          jump.doubted.count());
}

std::vector<ClockDip> ClockRecords::dips() {
  std::vector<ClockDip> all;
  db::Rows rows =
      db_.query("SELECT fell_from, fell_to, ordinal FROM inorder_clock_dips ORDER BY 1");
  while (rows.next()) all.push_back({rows.get<Time>(0), rows.get<Time>(1), rows.integer(2)});
  return all;
}

void ClockRecords::add(const ClockDip& dip) {
  db_.run(
      "INSERT INTO inorder_clock_dips VALUES (?1, ?2, ?3)"
      " ON CONFLICT DO UPDATE SET fell_to = ?2 WHERE fell_to > ?2",
      dip.from, dip.to, dip.ordinal);
}

void ClockRecords::remove(const ClockDip& dip) {
  db_.run("DELETE FROM inorder_clock_dips WHERE fell_from = ?", dip.from);
}

void ClockRecords::copy_from(ClockRecords& other) {
  db_.run("DELETE FROM inorder_clock_jumps");
  db_.run("DELETE FROM inorder_clock_dips");
  for (const ClockJump& jump : other.jumps()) add(jump);
  for (const ClockDip& dip : other.dips()) add(dip);
}

}  // namespace inorder::storage
