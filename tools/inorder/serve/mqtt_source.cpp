#include "mqtt_source.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <random>
#include <utility>

namespace inorder::cli::serve {

namespace {

using namespace std::chrono_literals;

constexpr Duration first_backoff = 100ms;
constexpr Duration longest_backoff = 30s;

/// A connection that commits something, or lasts this long, starts the backoff afresh. Two clients
/// with one id take the session from each other at once, and must not do so at full speed.
constexpr Duration steady_connection = 10s;

/// A broker with a backlog answers each acknowledgement with more. So the backlog is over after a
/// silence, or, where messages never pause, after this long connected.
constexpr Duration silence_after_backlog = 1s;
constexpr Duration longest_backlog = 5min;

constexpr Duration longest_poll = 500ms;

/// No ping can be sent while messages are unacknowledged, so a linger must fit well within it.
constexpr int lingers_in_keep_alive = 3;

std::chrono::seconds keep_alive_for(Duration linger) {
  return std::clamp<std::chrono::seconds>(
      lingers_in_keep_alive * std::chrono::ceil<std::chrono::seconds>(linger), 60s, 20min);
}

/// The store has a position of this name once the broker has had the subscription.
std::string session_name(const MqttSettings& settings) {
  return fmt::format("mqtt session {} {}", settings.name(), settings.client_id);
}

/// Between half of it and all of it, so that a fleet does not come back in step.
Duration jittered(Duration pause) {
  std::random_device random;
  return Duration(std::uniform_int_distribution(pause.count() / 2, pause.count())(random));
}

}  // namespace

MqttSource::MqttSource(MqttSettings settings, Inbox& inbox, EventLog& log, Meters& meters)
    : settings_(std::move(settings)),
      inbox_(inbox),
      log_(log),
      meters_(meters),
      batch_(inbox, settings_, log, watch_),
      version_5_(settings_.version_5),
      thread_([this] { run(); }) {}

MqttSource::~MqttSource() {
  stop_ = true;
  watch_.wake();
  thread_.join();
  if (!behind_) inbox_.fell_behind();
  meters_.forget_connection(settings_.name());
}

void MqttSource::run() {
  meters_.set_connected(settings_.name(), false);
  while (!stop_) {
    const Result<> ran = attempt([&] { run_connection(); });
    if (ran) continue;
    if (!std::exchange(behind_, true)) inbox_.fell_behind();
    // Whatever came at QoS 0 would not come again.
    if (!batch_.is_empty()) {
      const Result<> committed = batch_.commit();
      if (!committed) say("error", committed.error().message);
    }
    const std::string failure =
        (connected_ ? "lost the connection: " : "cannot connect: ") + ran.error().message;
    if (std::exchange(last_failure_, failure) != failure) say("disconnected", failure);

    if (subscribed_ && Clock::now() - subscribed_at_ > steady_connection) backoff_ = {};
    backoff_ = std::clamp(2 * backoff_, first_backoff, longest_backoff);
    meters_.set_connected(settings_.name(), false);
    const Clock::time_point until = Clock::now() + jittered(backoff_);
    while (!stop_ && Clock::now() < until) watch_.sleep(until - Clock::now());
  }
}

void MqttSource::run_connection() {
  connected_ = false;
  subscribed_ = false;
  MqttClient client(
      settings_, {settings_.client_id, version_5_, keep_alive_for(inbox_.linger())}, watch_,
      [this](std::string_view topic, std::string_view payload) { batch_.add(topic, payload); });
  if (!connect(client)) return;
  connected_ = true;
  if (!client.had_session() && recall(session_name(settings_))) {
    say("session-lost", "the broker lost the session, and whatever it held for it");
  }
  client.subscribe();  // A session can exist without it, if we were stopped just here.
  receive(client);
}

/// Returns false if it should not go on with this client.
bool MqttSource::connect(MqttClient& client) {
  const Result<bool> connected = attempt([&] { return client.connect(stop_); });
  has_version_5_ = has_version_5_ || (connected && version_5_);
  const bool try_older = !connected && version_5_ && !has_version_5_ && client.version_in_doubt();
  version_5_ = settings_.version_5 && !try_older;
  return !try_older && connected.value();
}

void MqttSource::receive(MqttClient& client) {
  while (!stop_) {
    if (batch_.is_empty()) client.flush();
    const bool got_messages = batch_.gather(client);
    if (!subscribed_ && client.granted()) note_subscription(*client.granted());

    Duration patience = longest_poll;
    if (!batch_.is_empty()) {
      // The subscription is sent with the acknowledgements, so it must not wait for a linger.
      const Duration longest =
          subscribed_ ? Duration(client.keep_alive()) / lingers_in_keep_alive : 0s;
      patience = std::min(patience, batch_.due(longest) - Clock::now());
      if (patience <= 0s) {
        commit();
        note_progress(true);
        continue;
      }
      batch_.offer();
    }
    note_progress(got_messages);
    client.wait(patience);
  }
  if (!batch_.is_empty()) commit();
  client.flush();
  client.hang_up();
}

void MqttSource::commit() {
  const Result<> committed = batch_.commit();
  if (committed) {
    backoff_ = {};
    return;
  }
  throw Exception(
      committed.error().code,
      "a commit failed, so its messages were not acknowledged: " + committed.error().message);
}

void MqttSource::note_subscription(int granted) {
  if (granted > 2) throw Exception(Code::io, "the broker refused the subscription");
  if (granted == 0) say("warning", "the broker grants only QoS 0, so a crash can lose messages");
  if (!recall(session_name(settings_))) remember(session_name(settings_), "subscribed");
  subscribed_ = true;
  subscribed_at_ = busy_at_ = Clock::now();
  last_failure_.clear();
  meters_.set_connected(settings_.name(), true);
  say("connected", "subscribed");
}

void MqttSource::note_progress(bool got_messages) {
  if (!behind_ || !subscribed_) return;
  const Clock::time_point now = Clock::now();
  if (got_messages) busy_at_ = now;
  if (now - busy_at_ < silence_after_backlog && now - subscribed_at_ < longest_backlog) return;
  behind_ = false;
  inbox_.caught_up();
  say("caught-up", "caught up with the broker");
}

std::optional<std::string> MqttSource::recall(const std::string& name) {
  return inbox_.store().read([&](Reader& reader) { return reader.position(name); }).value();
}

void MqttSource::remember(const std::string& name, const std::string& value) {
  const auto save = [&](Batch& batch) { batch.save_position(name, value); };
  // Not through the worker, where it would linger.
  log_.changes(inbox_.store().write(save).value(), inbox_.store());
}

void MqttSource::say(std::string_view kind, std::string_view message) {
  log_.say(kind, fmt::format("{}: {}", settings_.name(), message));
}

}  // namespace inorder::cli::serve
