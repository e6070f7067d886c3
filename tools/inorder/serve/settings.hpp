#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "address.hpp"
#include "inorder/rules_file.hpp"
#include "signature.hpp"
#include "topic.hpp"

namespace inorder::cli::serve {

struct HttpSettings {
  Address address{};
  std::string path{};
  std::map<std::string, std::string> headers{};  ///< From a field's name to its header's.
  Scheme scheme = Scheme::none;
  std::string key{};
  std::size_t max_body = std::size_t{4} << 20;

  /// What messages call it.
  [[nodiscard]] std::string name() const { return address.text() + path; }
};

struct MqttSettings {
  Address broker{};
  bool tls = false;
  Topic topic{};
  std::string client_id{};  ///< If it is empty, `claim_sessions` gives it one.
  std::string username{};
  std::optional<std::string> password{};
  std::string ca_file{};  ///< Empty: the system's authorities.
  std::string cert_file{};
  std::string key_file{};
  bool version_5 = true;  ///< Whether to try MQTT 5 before 3.1.1.

  /// How many unacknowledged messages the broker is known to stop at.
  std::size_t max_inflight = SIZE_MAX;

  /// What messages call it.
  [[nodiscard]] std::string name() const { return broker.text() + '/' + topic.filter(); }
};

struct Sources {
  std::vector<HttpSettings> http{};
  std::vector<MqttSettings> mqtt{};
};

/// Checks the `[[source]]` tables of the rules file at `path`, and reads the secrets that they
/// name. Throws `Code::bad_rules`, with a message that holds no secret.
Sources sources_of(const RulesFile& file, const std::filesystem::path& path);

}  // namespace inorder::cli::serve
