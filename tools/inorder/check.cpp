#include "inorder/check.hpp"

#include <algorithm>
#include <boost/algorithm/hex.hpp>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <numeric>
#include <unordered_map>

#include "ingest_input.hpp"
#include "inorder/check_fields.hpp"
#include "json.hpp"
#include "open.hpp"
#include "os/files.hpp"
#include "output.hpp"
#include "text.hpp"

namespace inorder::cli {

namespace {

namespace fs = std::filesystem;

/// For rules that bring no migrations, and so were written for tables that the store has.
std::string app_schema(Reader& reader) {
  std::string sql;
  for (const Row& row : reader.query(R"(
           SELECT sql FROM sqlite_schema
           WHERE sql IS NOT NULL AND name NOT LIKE 'inorder\_%' ESCAPE '\'
             AND name NOT LIKE 'sqlite\_%' ESCAPE '\'
             AND tbl_name NOT IN (SELECT name FROM pragma_table_list WHERE type = 'shadow')
           ORDER BY rowid)")) {
    sql += row.text(0) + "\n;\n";
  }
  return sql;
}

std::vector<Event> events_from_store(const Call& call, Options& options) {
  constexpr std::int64_t default_limit = 10'000;
  const auto limit = static_cast<std::size_t>(call.number("--limit").value_or(default_limit));
  const Ordinal after = call.number("--after", 0).value_or(0);
  const auto read = [&](Reader& reader) {
    if (options.migrations.empty() && !call.has("--start-from")) {
      if (std::string schema = app_schema(reader); !schema.empty()) options.migrations = {schema};
    }
    return sample_log(reader, limit, after);
  };
  return View::open(file_named(call.text("--from"))).value().read(read).value();
}

std::vector<Event> events_from_files(const Call& call, const RulesFile& file) {
  std::vector<Event> events;
  std::unordered_map<std::string, std::size_t> first_with_id;
  std::vector<bool> is_row;
  const auto add = [&](Piece& piece) {
    const std::size_t first =
        first_with_id.try_emplace(piece.event.id, events.size()).first->second;
    // As in `ingest`, a table's row and an event with its id are one, whatever their content.
    is_row.push_back(piece.is_row);
    const bool repeats = first < events.size() && !piece.event.id.empty() &&
                         (piece.is_row || is_row[first] ||
                          (piece.is_repeat && piece.is_repeat(piece.event, events[first])));
    events.push_back(repeats ? Event(events[first]) : std::move(piece.event));
  };
  for (const std::string& name : input_names(call)) {
    Input input(name);
    read_pieces(call, input, file, [&](Piece& piece) {
      if (piece.fault.empty()) return add(piece);
      warn(input.name() + ":" + std::to_string(piece.line) + ": left out: " + piece.fault);
    });
  }
  return events;
}

/// `--ignore` takes a field in braces, as well as a table or a column.
void note_absent_fields(const Call& call, const fs::path& database,
                        const std::vector<Event>& events, CheckOptions& options) {
  const RulesContext context{database, options_for(call)};
  for (const AbsentField& field : absent_fields(call.text("--rules"), events, context).value()) {
    if (std::ranges::find(options.ignore, field.written) != options.ignore.end()) continue;
    options.absent_fields.push_back(field.explanation + " If the spelling is right, add such an " +
                                    "event, or pass --ignore " + shell_word(field.written) + ".");
  }
  std::erase_if(options.ignore, [](const std::string& name) { return name.starts_with('{'); });
}

void save(const fs::path& name, const std::vector<Delivery>& order) {
  std::ofstream file(name, std::ios::binary);
  // Like the store from which they may come, the events are for their owner alone.
  std::error_code unsupported;
  if (file) fs::permissions(name, fs::perms::owner_read | fs::perms::owner_write, unsupported);
  for (const Delivery& delivery : order) file << delivery.event.payload << '\n';
  file.close();
  if (!file) throw Exception(Code::io, os::utf8(name) + ": " + std::strerror(errno));
}

void save(const fs::path& folder, const Finding& finding) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) throw Exception(Code::io, os::utf8(folder) + ": " + error.message());
  save(folder / "a.jsonl", finding.a);
  save(folder / "b.jsonl", finding.b);
}

void show_how_to_replay(const Call& call, const EventFormat& format, const Finding& finding) {
  print_line("\nSaved both orders. To see them differ:");
  for (const std::string order : {"a", "b"}) {
    const std::string name = os::utf8(os::path_of(call.text("--save")) / order);
    const std::string store =
        shell_word(name + ".db") + " --rules " + shell_word(call.text("--rules")) + " --now ";
    print_line("  inorder ingest " + store + rfc3339(finding.began) + " " +
               shell_word(name + ".jsonl"));
    if (finding.ended > finding.began) {
      print_line("  inorder tick " + store + rfc3339(finding.ended));
    }
  }
  if (std::ranges::any_of(finding.a, [](const auto& each) { return !each.event.meta.empty(); })) {
    print_line("The files lack the events' meta fields: add them as members, or see --json.");
  }
  const auto loses_its_id = [&](const Delivery& each) {
    const Result<Event> read = format.read(each.event.payload);
    return read && !read.value().id.empty() && read.value().id != each.event.id;
  };
  if (std::ranges::any_of(finding.a, loses_its_id)) {
    print_line("An element's place in its body was part of its id: replay with id = \"content\".");
  }
  if (call.has("--start-from")) print_line("First copy the starting database to a.db and b.db.");
  if (finding.cause == Cause::restart) print_line("Feed b.jsonl a line to each run.");
}

std::string cell_json(const TypedRow& row, std::size_t column) {
  const Row::Cell& cell = row.cells()[column];
  if (row.is_blob(column)) {
    return std::string(Json().add("blob", boost::algorithm::hex_lower(row.text(column))));
  }
  if (const auto* text = std::get_if<std::string>(&cell)) return json_string(*text);
  if (const auto* integer = std::get_if<std::int64_t>(&cell)) return std::to_string(*integer);
  const auto* real = std::get_if<double>(&cell);
  if (real == nullptr) return "null";
  if (std::isinf(*real)) return *real < 0 ? "-9e999" : "9e999";  // As SQLite spells them in JSON.
  return row.text(column);
}

Json finding_json(const Finding& finding) {
  const auto delivery = [](const Delivery& each) {
    Json meta;
    for (const auto& [name, value] : each.event.meta) meta.add(name, value);
    return Json()
        .add("event", each.position + 1)
        .add("restart", each.restart)
        .add("type", each.event.type)
        .add_or_null("id", each.event.id)
        .add("payload", each.event.payload)
        .add("meta", meta);
  };
  const auto row = [](const TypedRow& each) {
    std::vector<std::size_t> columns(each.cells().size());
    std::iota(columns.begin(), columns.end(), 0);
    return json_array(columns, [&](std::size_t column) { return cell_json(each, column); });
  };
  const auto difference = [&](const Difference& each) {
    return Json()
        .add("table", each.table)
        .raw("columns", json_array(each.columns, json_string))
        .raw("only_a", json_array(each.only_a, row))
        .raw("only_b", json_array(each.only_b, row));
  };
  return Json()
      .add("cause", to_string(finding.cause))
      .add_or_null("cure", finding.cure == Cure::none ? "" : to_string(finding.cure))
      .add("advice", finding.advice)
      .add("events", finding.events)
      .add("minimal", finding.minimal)
      .add("in_part", finding.in_part)
      .add("began", finding.began)
      .add("ended", finding.ended)
      .raw("a", json_array(finding.a, delivery))
      .raw("b", json_array(finding.b, delivery))
      .raw("differences", json_array(finding.differences, difference));
}

Json coverage_json(const Coverage& coverage) {
  return Json()
      .add("events", coverage.events)
      .add("left_out", coverage.left_out)
      .add("verdicts", Json().add_counts(coverage.verdicts))
      .add_or_null("first_error", coverage.first_error)
      .raw("row_numbers", json_array(coverage.row_numbers, json_string))
      .add("orders", coverage.orders)
      .add("subsets", coverage.subsets)
      .add("redeliveries", coverage.redeliveries)
      .add("restarts", coverage.restarts)
      .add("pairs", coverage.pairs)
      .add("all_pairs", coverage.all_pairs)
      .add("every_order", coverage.every_order)
      .add("out_of_time", coverage.out_of_time)
      .add("seed", coverage.seed);
}

CheckOptions options_of(const Call& call) {
  CheckOptions options{.ignore = call.texts("--ignore"),
                       .queries = call.texts("--query"),
                       .subsets = !call.has("--whole")};
  if (call.has("--start-from")) options.start_from = file_named(call.text("--start-from"));
  if (const auto seed = call.number("--seed", 0)) options.seed = *seed;
  if (const auto shuffles = call.number("--shuffles", 0)) options.shuffles = *shuffles;
  if (const auto budget = call.duration("--budget")) options.budget = *budget;
  return options;
}

/// An app that made its tables itself has no migrations to make them in memory.
RulesFile rules_to_check(const Call& call, const fs::path& database) {
  Result<RulesFile> file = attempt([&] { return rules_for(call, database); });
  if (!file && database.empty() &&
      file.error().message.find("no such table") != std::string::npos) {
    file.error().message += "\nIf a database has the table already, add --start-from DB.";
  }
  return std::move(file).value();
}

Exit run_check(const Call& call) {
  const bool live = call.has("--from");
  if (live && call.has("FILE")) refuse("give either files or --from, not both");
  if (!live && (call.has("--limit") || call.has("--after"))) {
    refuse("--limit and --after choose from a store's log: add --from DB");
  }
  if (call.has("--save") && call.text("--save").empty()) refuse("--save needs a folder's name");
  CheckOptions options = options_of(call);
  if (call.has("--start-from") && !fs::is_regular_file(options.start_from)) {
    throw Exception(Code::not_found, "there is no database " + call.text("--start-from"));
  }
  const bool tables_of_log = live && options.start_from.empty();
  const fs::path database = tables_of_log ? file_named(call.text("--from")) : options.start_from;
  const RulesFile file = rules_to_check(call, database);
  options.store = file.options;
  const std::vector<Event> events =
      live ? events_from_store(call, options.store) : events_from_files(call, file);
  note_absent_fields(call, database, events, options);

  const CheckReport report = check(file.rules, events, options).value();
  if (call.json()) {
    Json json;
    json.raw("finding", report.finding ? std::string(finding_json(*report.finding)) : "null");
    print_line(json.add("coverage", coverage_json(report.coverage)));
  } else {
    print(to_string(report));
  }
  if (!report.finding) return Exit::done;
  if (call.has("--save") && !report.finding->a.empty()) {
    save(os::path_of(call.text("--save")), *report.finding);
    if (!call.json()) show_how_to_replay(call, file.events, *report.finding);
  }
  return Exit::attention;
}

}  // namespace

Command check_command() {
  return {
      .name = "check",
      .summary = "Find an order of arrival that changes the result",
      .details =
          "Runs the rules on stores in memory, with the events reordered, sent again and\n"
          "split by restarts. On a fault it shows the fewest events that cause it, the rows\n"
          "that differ and a cure, if one that it tried works, and exits with 1. Events that are\n"
          "never applied, a stalled sequence and a misspelt field are faults too.",
      .examples = {"inorder check --rules rules.toml events.jsonl --save fault",
                   "inorder check --rules rules.toml --from app.db --ignore orders.received_at"},
      .arguments = {{"FILE", "", "Events in the order expected; standard input if none", false,
                     true},
                    rules_argument(true),
                    csv_argument(),
                    {"--from", "DB", "Take the events from this store's log, which is only read"},
                    {"--limit", "N", "With --from: how many events (10000)"},
                    {"--after", "ORDINAL", "With --from: start above this one (0)"},
                    {"--start-from", "DB", "Start each run from a copy of this database"},
                    {"--ignore", "NAME", "Leave out a table, a table.column or a {field}", false,
                     true},
                    {"--query", "SQL", "Compare its result instead of the tables", false, true},
                    {"--whole", "", "Do not look for faults in parts of the sample"},
                    {"--save", "DIR", "On a fault, write its two orders as a.jsonl and b.jsonl"},
                    {"--budget", "DURATION", "Stop searching after this long (10s)"},
                    {"--shuffles", "N", "How many shuffles to try (64)"},
                    {"--seed", "N", "Another seed tries other shuffles (1)"}},
      .run = run_check};
}

}  // namespace inorder::cli
