#include "check/diagnose.hpp"

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "check/compare.hpp"

namespace inorder::checking {
namespace {

using Fates = std::vector<Fate>;
using Changes = std::vector<Difference>;
using Guess = std::optional<Diagnosis>;

/// Each a table and one of its columns.
using Columns = std::set<std::pair<std::string, std::string>>;

std::vector<Row> column_of(const std::vector<Row>& rows, std::size_t column) {
  std::vector<Row> values;
  values.reserve(rows.size());
  for (const Row& row : rows) values.emplace_back(std::vector{row.cells().at(column)});
  sort_rows(values);
  return values;
}

bool same_column(const std::vector<Row>& a, const std::vector<Row>& b, std::size_t column) {
  return std::ranges::equal(
      column_of(a, column), column_of(b, column),
      [](const Row& x, const Row& y) { return alike(x.cells()[0], y.cells()[0]); });
}

Columns columns_of(const Changes& changes) {
  Columns columns;
  for (const Difference& change : changes) {
    for (std::size_t column = 0; column < change.columns.size(); ++column) {
      if (same_column(change.only_a, change.only_b, column)) continue;
      columns.emplace(change.table, change.columns[column]);
    }
  }
  return columns;
}

bool keeps_row_counts(const Changes& changes) {
  return std::ranges::all_of(changes,
                             [](auto& it) { return it.only_a.size() == it.only_b.size(); });
}

std::string number(std::size_t position) { return "#" + std::to_string(position + 1); }
std::string rule_of(const Fate& fate) { return "rule \"" + fate.rule + "\""; }
std::string who(const Fate& fate) { return number(fate.position) + " (" + rule_of(fate) + ")"; }
std::string key_of(const Fate& fate) { return "the key \"" + fate.key + "\""; }
bool ran(const Fate& fate) { return fate.verdict == Verdict::applied; }

/// One rule's dealings with one event, in both runs.
struct Twin {
  const Fate* a = nullptr;
  const Fate* b = nullptr;
};

/// Each question is asked only if those before it had no answer.
class OrderDoctor {
 public:
  OrderDoctor(const Rules& rules, const AppTables& tables, const Changes& found, Fates a, Fates b)
      : rules_(rules),
        tables_(tables),
        found_(found),
        columns_(columns_of(found)),
        a_(std::move(a)),
        b_(std::move(b)) {
    for (const Fate& fate : a_) {
      const auto other = std::ranges::find_if(b_, [&](const Fate& each) {
        return each.position == fate.position && each.rule == fate.rule;
      });
      if (other != b_.end() && !fate.rule.empty()) twins_.push_back({&fate, &*other});
    }
  }

  [[nodiscard]] Guess diagnose() const {
    for (const auto question : {&OrderDoctor::out_of_turn, &OrderDoctor::delete_is_undone,
                                &OrderDoctor::outlives_tombstone, &OrderDoctor::comes_too_soon,
                                &OrderDoctor::is_beaten, &OrderDoctor::comes_too_late}) {
      for (const Twin& twin : twins_) {
        if (Guess guess = (this->*question)(*twin.a, *twin.b)) return guess;
        if (Guess guess = (this->*question)(*twin.b, *twin.a)) return guess;
      }
    }
    return swapped_writers();
  }

 private:
  [[nodiscard]] const Policy& policy(const Fate& fate) const {
    return std::ranges::find(rules_.list(), fate.rule, &Rule::name)->policy;
  }

  [[nodiscard]] const Fates& run_of(const Fate& fate) const {
    return std::ranges::any_of(a_, [&](const Fate& each) { return &each == &fate; }) ? a_ : b_;
  }

  [[nodiscard]] const Fate* twin_of(const Fate& fate) const {
    for (const Twin& twin : twins_) {
      if (twin.a == &fate) return twin.b;
      if (twin.b == &fate) return twin.a;
    }
    return nullptr;
  }

  /// Its writes to the tables that end differently, or all of them if only what is pending does.
  [[nodiscard]] Changes writes(const Fate& fate) const {
    Changes changes = fate.writes;
    if (!in_app_tables(found_)) return changes;
    std::erase_if(changes, [&](const Difference& change) {
      return std::ranges::find(found_, change.table, &Difference::table) == found_.end();
    });
    return changes;
  }

  [[nodiscard]] bool removes_rows(const Fate& fate) const {
    return std::ranges::any_of(writes(fate),
                               [](auto& it) { return it.only_a.size() > it.only_b.size(); });
  }

  [[nodiscard]] bool leaves_a_differing_row(const Changes& changes) const {
    return std::ranges::any_of(changes, [&](const Difference& change) {
      const auto found = std::ranges::find(found_, change.table, &Difference::table);
      const auto has = [&](const std::vector<Row>& rows) {
        return std::ranges::find_first_of(rows, change.only_b, {}, &Row::cells, &Row::cells) !=
               rows.end();
      };
      return found != found_.end() && (has(found->only_a) || has(found->only_b));
    });
  }

  /// Its handler was called, and failed or changed nothing.
  [[nodiscard]] bool is_futile(const Fate& fate) const {
    return fate.reason == Reason::error || (ran(fate) && writes(fate).empty());
  }

  /// Another event that has written before `first` runs, and has not before `second` does. Fates
  /// are in the order applied, so their addresses are.
  [[nodiscard]] const Fate* only_before(const Fate& first, const Fate& second) const {
    const Fate* best = nullptr;
    for (const Fate& each : run_of(first)) {
      if (each.position == first.position || each.writes.empty()) continue;
      const Fate* twin = twin_of(each);
      const bool before_first = !ran(first) || &each < &first;
      const bool before_second = twin != nullptr && ran(*twin) && ran(second) && twin < &second;
      if (before_first && !before_second && (best == nullptr || !writes(each).empty()))
        best = &each;
    }
    return best;
  }

  // In each question, `here` and `there` are one event and rule in the two runs.

  [[nodiscard]] Guess out_of_turn(const Fate& here, const Fate& there) const {
    if (here.reason == there.reason) return {};
    if (here.reason == Reason::conflict) {
      return {{Cure::narrower_key,
               who(here) + " has the same number as another event under " + key_of(here) +
                   ", and whichever comes second is parked. If the sender starts counting again, "
                   "put its boot number in the key."}};
    }
    if (here.reason != Reason::late) return {};
    if (policy(here).order != Order::sequence) {
      return {{Cure::sequence, who(here) +
                                   " misses its window in one order. If every event counts, "
                                   "number them and use `sequence`."}};
    }
    return {{Cure::sequence, who(here) + " is late if a higher number under " + key_of(here) +
                                 " comes first. Give the sequence its real `first` number."}};
  }

  [[nodiscard]] Guess outlives_tombstone(const Fate& here, const Fate& there) const {
    if (here.reason != Reason::deleted || !ran(there)) return {};
    return {{Cure::tombstone,
             who(here) + " runs only if it comes before the delete, and the two ways end " +
                 "differently. Make the tombstone's handler undo just what has run, and give all " +
                 "that depends on the deleted key that key in `after`."}};
  }

  [[nodiscard]] Guess delete_is_undone(const Fate& here, const Fate& there) const {
    if (!removes_rows(here) || removes_rows(there) || !ran(there)) return {};
    const Fate* writer = only_before(here, there);
    const Fate* late = writer == nullptr ? nullptr : twin_of(*writer);
    if (late == nullptr || !ran(*late)) return {};
    const std::string fault =
        who(here) + " deletes a row, and " + who(*writer) + " puts it back if it comes later. ";
    if (policy(here).tombstone) {
      return {{Cure::tombstone, fault + "The tombstone covers only " + key_of(here) + ": give " +
                                    rule_of(*writer) + " that key, or list it in `after`."}};
    }
    return {{Cure::tombstone,
             fault + "Make " + rule_of(here) + " a `tombstone`, under the key that " +
                 rule_of(*writer) +
                 " sets or waits for. If the row may come back, give both one key with `latest`."}};
  }

  [[nodiscard]] Guess comes_too_soon(const Fate& here, const Fate& there) const {
    if (!is_futile(here) || writes(there).empty()) return {};
    const Fate* needed = only_before(there, here);
    if (needed == nullptr) return {};
    const std::string cure =
        needed->key.empty() ? "Give " + rule_of(*needed) + " a `key`, and list it in `after` of "
        : needed->key == here.key
            ? "Keep " + key_of(*needed) + " for the first, and put it in `after`, not `key`, of "
            : "List " + key_of(*needed) + " in `after` of ";
    return {{Cure::after, who(here) + (ran(here) ? " changes nothing" : " fails") + " unless " +
                              who(*needed) + " has run. " + cure + rule_of(here) + "."}};
  }

  [[nodiscard]] Guess is_beaten(const Fate& here, const Fate& there) const {
    if (here.verdict != Verdict::stale || here.reason == Reason::deleted) return {};
    if (writes(there).empty()) return {};
    const Fates& both = run_of(there);
    const auto winner = std::ranges::find_if(both, [&](const Fate& each) {
      return each.position == here.beaten_by && each.key == here.key;
    });
    if (winner == both.end()) return {};
    const std::string pair = who(here) + " and " + who(*winner) + " share " + key_of(here);
    const Changes last = writes(*winner);
    const bool same_rows = (last.empty() || leaves_a_differing_row(last)) &&
                           keeps_row_counts(found_) &&
                           std::ranges::none_of(columns_, [&](const auto& column) {
                             return tables_.is_primary_key(column.first, column.second);
                           });

    if (policy(here).order == Order::none && same_rows) {
      return {{Cure::latest, pair + ", which runs once, so the first to come wins. Add `latest` or "
                                    "`highest`; if they are different things, narrow the key."}};
    }
    if (same_rows && keeps_row_counts(last) && std::ranges::includes(columns_of(last), columns_)) {
      return {{Cure::sequence,
               pair + ", so the older is dropped if it comes second, yet the newer builds on it. "
                      "Use `sequence`; or no key, if their order makes no difference."}};
    }
    return {{Cure::narrower_key,
             pair + ", so one is dropped if it comes second, yet they write different " +
                 (same_rows ? "columns. Give each field a rule and a key of its own."
                            : "rows. Put in the key all that tells the rows apart.")}};
  }

  [[nodiscard]] Guess comes_too_late(const Fate& here, const Fate& there) const {
    if (!is_futile(here) || writes(there).empty()) return {};
    const Fate* first = only_before(here, there);
    if (first == nullptr) return {};
    const std::string fault = who(here) + (ran(here) ? " changes nothing" : " fails") + " once " +
                              who(*first) + " has run, so the first to come wins. ";
    const Fate* twin = twin_of(*first);
    if (first->rule != here.rule && twin != nullptr && !is_futile(*twin)) {
      return {{Cure::after, fault + "Make " + rule_of(*first) + " wait for it, with `after`."}};
    }
    return {{Cure::latest, fault + "Give them one key with `latest` or `highest`, and let the "
                                   "handler replace the row."}};
  }

  /// True if it leaves the same values in the columns that differ, whatever was there before.
  [[nodiscard]] bool overwrites(const Twin& twin) const {
    return std::ranges::equal(writes(*twin.a), writes(*twin.b), [&](auto& x, auto& y) {
      for (std::size_t column = 0; x.table == y.table && column < x.columns.size(); ++column) {
        const bool differs = columns_.contains({x.table, x.columns[column]});
        if (differs && !same_column(x.only_b, y.only_b, column)) return false;
      }
      return x.table == y.table;
    });
  }

  /// Two handlers that run in both orders, and do not commute.
  [[nodiscard]] Guess swapped_writers() const {
    for (const Twin& twin : twins_) {
      if (writes(*twin.a).empty() || !ran(*twin.b)) continue;
      const Fate* earlier = only_before(*twin.a, *twin.b);
      if (earlier == nullptr || twin_of(*earlier) == nullptr) continue;
      const Fate& later = *twin.a;
      const bool earlier_overwrites = overwrites({earlier, twin_of(*earlier)});
      const std::string pair = who(*earlier) + " and " + who(later);
      if (policy(later).ties == Ties::arrival && earlier->key == later.key &&
          earlier->version == later.version) {
        return {{Cure::ties,
                 pair + " have the same version, so `ties = \"arrival\"` lets the last " +
                     "to come win. Leave `ties` out, or add a term that tells them apart."}};
      }
      if (earlier_overwrites && overwrites(twin)) {
        const bool have_keys = !earlier->key.empty() && !later.key.empty();
        return {{Cure::latest, pair + " overwrite each other, so the last to come wins. " +
                                   (have_keys && earlier->key != later.key
                                        ? "Their keys differ, \"" + earlier->key + "\" and \"" +
                                              later.key + "\": give"
                                        : "Give") +
                                   " them one key, with `latest` or `highest`."}};
      }
      if (earlier->rule != later.rule && earlier_overwrites) {
        return {{Cure::after, who(later) + " reads what " + who(*earlier) + " writes. Make " +
                                  rule_of(later) + " wait for it, with `after`."}};
      }
      return {{Cure::sequence, pair + " each build on what the other left. Number them and use "
                                      "`sequence`, or give their key `latest` with a `window`."}};
    }
    return {};
  }

  const Rules& rules_;
  const AppTables& tables_;
  const Changes& found_;
  Columns columns_;
  Fates a_;
  Fates b_;
  std::vector<Twin> twins_;
};

Guess shared_id(const Sample& sample, const Positions& events) {
  for (const std::size_t first : events) {
    for (const std::size_t second : events) {
      const Event& event = sample[first];
      if (event.id.empty() || event.id != sample[second].id || event == sample[second]) continue;
      return {{Cure::id, number(first) + " and " + number(second) + " differ but share the id \"" +
                             event.id + "\", so only the first to come runs. Build the id from " +
                             "all that tells events apart."}};
    }
  }
  return {};
}

Guess records_arrival(Lab& lab, const Fault& fault) {
  const Columns columns = columns_of(fault.differences);
  if (!keeps_row_counts(fault.differences)) return {};
  Columns moved = columns_of(lab.traces_of_arrival(fault.plan));
  // Ordinals that change places leave the same values in their column, and it is missed above.
  std::erase_if(moved, [&](const auto& column) {
    return std::ranges::find(fault.differences, column.first, &Difference::table) ==
           fault.differences.end();
  });
  if (!moved.empty() && std::ranges::includes(moved, columns)) {
    std::string names;
    for (const auto& [table, column] : moved) {
      names.append(names.empty() ? "" : ", ").append(table).append(".").append(column);
    }
    return {{Cure::ignore, "What differs is the ordinal or the time of arrival, in " + names +
                               ". If that is meant, ignore it and check again."}};
  }
  for (const Difference& change : fault.differences) {
    const auto row_number = std::ranges::find_if(change.columns, [&](const std::string& column) {
      return lab.tables().is_row_number(change.table, column);
    });
    if (!columns.empty() || row_number == change.columns.end()) continue;
    return {{Cure::sequence, "The rows are the same, but " + change.table + "." + *row_number +
                                 " numbers them as they come. If their order matters, use "
                                 "`sequence`; if not, ignore that column and check again."}};
  }
  return {};
}

}  // namespace

Diagnosis diagnose(Lab& lab, const Rules& rules, const Sample& sample, const Fault& fault) {
  const Positions events = events_of(fault.plan);
  const Plan given = plan_of(events);
  if (fault.plan == given) {
    return {Cure::deterministic,
            "A handler uses something that is in neither the event nor the tables: a random "
            "number, the system's clock, or memory that outlives the store. Take it from the "
            "event, or ignore the column that holds it.",
            Cause::chance};
  }
  if (has_restart(fault.plan)) {
    return {Cure::stored_state,
            "A handler keeps something in memory or in a temporary table, and a restart loses it. "
            "Keep it in a table, or read it from the log.",
            Cause::restart};
  }
  if (has_redelivery(fault.plan)) {
    return {Cure::id,
            "An event with no id is handled again each time that it comes. Give events an id, or "
            "identify them by content, or give the rule a key that runs once.",
            Cause::redelivery};
  }

  constexpr std::size_t most_traced = 200;
  if (events.size() <= most_traced) {
    if (Guess guess = shared_id(sample, events)) return *guess;
    if (Guess guess = records_arrival(lab, fault)) return *guess;
    Fates a = lab.trace(given);
    const OrderDoctor doctor(rules, lab.tables(), fault.differences, std::move(a),
                             lab.trace(fault.plan));
    if (Guess guess = doctor.diagnose()) return *guess;
  }
  return {Cure::sequence,
          "No one pair of handlers explains it. If every event counts, number them and use "
          "`sequence`; if some need others, say so with `after`."};
}

}  // namespace inorder::checking
