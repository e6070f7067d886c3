#pragma once

#include <atomic>
#include <chrono>
#include <string>
#include <thread>

#include "inbox.hpp"
#include "mqtt_batch.hpp"
#include "mqtt_client.hpp"
#include "settings.hpp"
#include "socket_watch.hpp"

namespace inorder::cli::serve {

/// One subscription, on a thread of its own: it reads, commits, acknowledges, and reconnects.
class MqttSource {
 public:
  MqttSource(MqttSettings settings, Inbox& inbox, EventLog& log, Meters& meters);
  MqttSource(const MqttSource&) = delete;
  MqttSource& operator=(const MqttSource&) = delete;

  /// Commits and acknowledges what it has read, and leaves its session with the broker.
  ~MqttSource();

 private:
  using Clock = std::chrono::steady_clock;

  void run();
  void run_connection();
  bool connect(MqttClient& client);
  void receive(MqttClient& client);
  void commit();
  void note_subscription(int granted);
  void note_progress(bool got_messages);

  std::optional<std::string> recall(const std::string& name);
  void remember(const std::string& name, const std::string& value);
  void say(std::string_view kind, std::string_view message);

  const MqttSettings settings_;
  Inbox& inbox_;
  EventLog& log_;
  Meters& meters_;
  SocketWatch watch_;
  MqttBatch batch_;

  bool version_5_;              ///< Of the next attempt.
  bool has_version_5_ = false;  ///< The broker has taken it, so a hang-up has another cause.
  bool connected_ = false;
  bool subscribed_ = false;
  bool behind_ = true;  ///< The broker may hold messages that we have not read.
  Duration backoff_{};
  std::string last_failure_;
  Clock::time_point subscribed_at_;
  Clock::time_point busy_at_;

  std::atomic<bool> stop_ = false;
  std::thread thread_;
};

}  // namespace inorder::cli::serve
