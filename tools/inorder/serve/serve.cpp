// Runs the sources of a rules file until it is told to stop.

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <list>
#include <memory>
#include <optional>
#include <thread>
#include <tuple>
#include <utility>

#include "../command.hpp"
#include "../event_log.hpp"
#include "../open.hpp"
#include "http_source.hpp"
#include "metrics_page.hpp"
#include "mqtt_source.hpp"
#include "os/heap.hpp"
#include "os/signals.hpp"
#include "sessions.hpp"

namespace inorder::cli {

namespace serve {
namespace {

using namespace std::chrono_literals;

/// How long requests that have begun may take to end, once it is told to stop.
constexpr std::chrono::seconds time_to_drain = 10s;

HttpLimits limits_of(const Call& call) {
  HttpLimits limits;
  limits.connections = call.number("--max-connections").value_or(limits.connections);
  limits.timeout = std::min<Duration>(call.duration("--timeout").value_or(limits.timeout), 24h);
  if (limits.timeout == 0s) refuse("--timeout must be more than zero");
  return limits;
}

std::optional<Address> metrics_address(const Call& call) {
  if (!call.has("--metrics")) return std::nullopt;
  std::optional<Address> address = parse_address(call.text("--metrics"));
  if (!address || !can_listen_on(*address)) {
    refuse("--metrics must be an IP address and a port, as in 127.0.0.1:9464");
  }
  return address;
}

class Service {
 public:
  explicit Service(const Call& call)
      : call_(call),
        log_(call),
        webhooks_(log_, meters_),
        server_(webhooks_, limits_of(call), log_) {}

  ~Service() { close(); }

  void start() {
    const std::optional<Address> metrics = metrics_address(call_);
    load();
    if (metrics) {
      // On its own thread, so that reading a large store holds no webhook up.
      metrics_server_.emplace(metrics_page_.emplace(call_, meters_), HttpLimits{.connections = 16},
                              log_);
      log_.say("listening", "metrics on " + metrics_server_->listen(*metrics).text());
    }
    log_.say("ready", "ready");
    start_brokers();
  }

  void reload() {
    const Result<> loaded = attempt([&] { load(); });
    if (loaded) {
      log_.say("reloaded", "reloaded the rules");
    } else {
      log_.say("error", "keeping the old rules: " + loaded.error().message);
      listen_only_for(sources_);
    }
    if (brokers_.empty()) start_brokers();
  }

  /// Answers and acknowledges all that it has taken.
  void drain() {
    server_.wind_down();
    brokers_.clear();
    const auto until = std::chrono::steady_clock::now() + time_to_drain;
    do {
      end_linger();
    } while (!server_.wait_until_closed(100ms) && std::chrono::steady_clock::now() < until);
    close();
    server_.wait_until_closed(1s);
  }

 private:
  /// Whatever is likely to fail comes before anything is stopped. Sockets that stay in use stay
  /// open, since not every sender of webhooks tries again.
  void load() {
    const RulesFile file = rules_for(call_, file_named(call_.text("DB")));
    Sources sources = sources_of(file, call_.text("--rules"));
    std::vector<std::string> endpoints;
    endpoints.reserve(sources.http.size());
    std::unique_ptr<Inbox> inbox;
    for (const HttpSettings& source : sources.http) {
      endpoints.push_back(server_.listen(source.address).text() + source.path);
    }

    brokers_.clear();
    webhooks_.switch_to(sources.http, [&]() -> Inbox& {
      if (inbox_) end_linger();
      inbox = std::make_unique<Inbox>(call_, file, sources.mqtt.size(), log_, meters_);
      claim_sessions(call_, inbox->store(), log_, sources.mqtt);
      return *inbox;
    });
    inbox_ = std::move(inbox);
    sources_ = std::move(sources);
    listen_only_for(sources_);
    for (const std::string& endpoint : endpoints) log_.say("listening", "listening on " + endpoint);
  }

  void listen_only_for(const Sources& sources) {
    std::vector<Address> addresses(sources.http.size());
    std::ranges::transform(sources.http, addresses.begin(), &HttpSettings::address);
    server_.keep_only(addresses);
  }

  void start_brokers() {
    for (const MqttSettings& source : sources_.mqtt) {
      brokers_.emplace_back(source, *inbox_, log_, meters_);
    }
  }

  /// If the commit fails, each sender in it is told.
  void end_linger() { std::ignore = inbox_->worker().flush(); }

  /// The worker's last callbacks need the server, and the server must no longer use the worker.
  void close() {
    brokers_.clear();
    webhooks_.close();
    inbox_.reset();
  }

  const Call& call_;
  EventLog log_;
  Meters meters_;
  Webhooks webhooks_;
  HttpServer server_;
  Sources sources_;
  std::unique_ptr<Inbox> inbox_;
  std::list<MqttSource> brokers_;
  std::optional<MetricsPage> metrics_page_;
  std::optional<HttpServer> metrics_server_;
};

Exit run_service(const Call& call) {
  os::catch_stop_signals();
  os::catch_reload_signal();
  os::return_large_blocks();
  Service service(call);
  service.start();
  while (os::stop_signal() == 0) {
    std::this_thread::sleep_for(50ms);
    if (os::take_reload_request()) service.reload();
  }
  service.drain();
  return Exit::done;
}

}  // namespace
}  // namespace serve

Command serve_command() {
  return {
      .name = "serve",
      .summary = "Take events by webhook and MQTT, and acknowledge them once on disk",
      .details =
          "It runs the [[source]] tables of the rules file, and answers each sender only\n"
          "after its events are committed. It speaks plain HTTP: put a reverse proxy in\n"
          "front of it for TLS. SIGHUP reloads the rules, and keeps the old ones if the new\n"
          "are wrong. SIGTERM and SIGINT finish what was taken, and end with status 0.",
      .examples = {"inorder serve app.db --rules rules.toml",
                   "inorder serve app.db --rules rules.toml --metrics 127.0.0.1:9464 --log json"},
      .arguments = {db_argument(),
                    rules_argument(true),
                    {"--metrics", "ADDRESS", "Serve Prometheus metrics there, at /metrics"},
                    {"--timeout", "DURATION", "Cut off an idle or slow HTTP client (default 30s)"},
                    {"--max-connections", "N", "The most HTTP connections (default 512)"},
                    serve::session_argument(),
                    log_argument()},
      .run = serve::run_service};
}

}  // namespace inorder::cli
