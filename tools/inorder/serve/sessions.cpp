#include "sessions.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <map>
#include <optional>
#include <random>
#include <sstream>
#include <string>

#include "../open.hpp"
#include "os/files.hpp"
#include "os/machine.hpp"

namespace inorder::cli::serve {

namespace {

/// Where a store is. Any one of the three changes in ordinary life: a container gets a new name, a
/// FAT card new file numbers, and a file is renamed. A copy differs in at least two.
struct Home {
  std::string machine;
  std::string file_number;
  std::string path;

  static Home of(const std::filesystem::path& file) {
    return {os::machine_name(), std::to_string(os::id_of(file).value_or(os::FileId()).number),
            os::utf8(std::filesystem::canonical(file))};
  }

  static Home read(const std::string& text) {
    Home home;
    std::istringstream lines(text);
    std::getline(std::getline(std::getline(lines, home.machine), home.file_number), home.path,
                 '\0');
    return home;
  }

  [[nodiscard]] std::string text() const { return machine + '\n' + file_number + '\n' + path; }

  [[nodiscard]] bool is_copy_of(const Home& other) const {
    return int{machine != other.machine} + int{file_number != other.file_number} +
               int{path != other.path} >
           1;
  }
};

/// Every broker must take 23 letters and digits.
std::string random_client_id() {
  std::random_device random;
  return fmt::format("inorder{:08x}{:08x}", random(), random());
}

using Positions = std::map<std::string, std::string>;

/// Returns the client id, and adds to `changes` what the store does not yet have.
std::string claim(const MqttSettings& source, const Home& here, const std::string& choice,
                  Reader& store, Positions& changes) {
  // It belongs to the topic and not the address, so a broker can move and keep the session.
  const std::string id_name = "mqtt client " + source.topic.filter();
  const bool is_ours = source.client_id.empty();
  std::string id = is_ours ? store.position(id_name).value_or("") : source.client_id;
  const std::optional<std::string> stored = store.position("mqtt home " + id);
  if (const Home was = stored ? Home::read(*stored) : here;
      here.is_copy_of(was) && choice != "take") {
    if (choice != "new" || !is_ours) {
      refuse(fmt::format(
          "the MQTT session of {} belongs to {} on {}, and this store is a copy of that or was "
          "moved. If it replaces that store, give --session take. To run beside it, {}",
          source.name(), was.path, was.machine,
          is_ours ? "give --session new" : "change `client_id`"));
    }
    id.clear();
  }
  if (id.empty()) id = changes.try_emplace(id_name, random_client_id()).first->second;
  if (stored != here.text()) changes["mqtt home " + id] = here.text();
  return id;
}

}  // namespace

Argument session_argument() {
  return {"--session", "take|new", "On a copy: take the original's MQTT sessions, or start new"};
}

void claim_sessions(const Call& call, Store& store, EventLog& log,
                    std::vector<MqttSettings>& sources) {
  const std::string choice = call.text("--session");
  if (call.has("--session") && choice != "take" && choice != "new")
    refuse("--session must be take or new");
  const Home here = Home::of(file_named(call.text("DB")));
  Positions changes;
  const auto claim_all = [&](Reader& reader) {
    for (MqttSettings& source : sources)
      source.client_id = claim(source, here, choice, reader, changes);
  };
  store.read(claim_all).value();
  if (changes.empty()) return;
  const auto save = [&](Batch& batch) {
    for (const auto& [name, value] : changes) batch.save_position(name, value);
  };
  log.changes(store.write(save).value(), store);
}

}  // namespace inorder::cli::serve
