#include "json.hpp"
#include "open.hpp"
#include "output.hpp"
#include "text.hpp"

namespace inorder::cli {

namespace {

Exit run_verify(const Call& call) {
  View view = open_view(call);
  ProgressLine progress("Verifying");
  const std::vector<std::string> faults =
      view.read([&](Reader& reader) { return reader.verify(progress.callback()); }).value();
  const std::string name = printable(call.text("DB"));
  if (call.json()) {
    print_line(Json().add("ok", faults.empty()).raw("faults", json_array(faults, json_string)));
  } else if (faults.empty()) {
    print_line(name + ": " + paint(Style::green, "ok"));
  } else {
    const std::string count = counted(std::ssize(faults), "fault");
    print_line(name + ": " + paint(Style::red, faults.size() < 100 ? count : "at least " + count));
    for (const std::string& fault : faults) print_line("  " + printable(fault));
    print_line("Restore a backup, or rebuild from the log: " +
               paint(Style::cyan, call.suggest("replay", "--rules FILE --into NEW")));
  }
  return faults.empty() ? Exit::done : Exit::attention;
}

}  // namespace

Command verify_command() {
  return {.name = "verify",
          .summary = "Check the file, and every promise that it can show",
          .details =
              "It reads the whole store and changes nothing. The exit status is 1 if it finds\n"
              "a fault.",
          .examples = {"inorder verify app.db"},
          .arguments = {db_argument()},
          .run = run_verify};
}

}  // namespace inorder::cli
