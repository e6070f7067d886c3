#include "hand_made.hpp"

namespace inorder::bench {
namespace {

std::string key_of(const char* prefix, const Message& message) {
  return std::string(prefix) += message.thing;
}

void latest(Storage& storage, const Event& event, const Message& message) {
  const std::string key = key_of("status:", message);
  const bool wins = storage.watermark(key) < message.number;
  const auto ordinal = storage.append(event, key, wins ? "applied" : "stale");
  if (ordinal && wins) storage.apply(event, message, *ordinal, key);
}

void created(Storage& storage, const Event& event, const Message& message) {
  const std::string key = key_of("payment:", message);
  const bool is_first = !storage.watermark(key);
  const auto ordinal = storage.append(event, key, is_first ? "applied" : "stale");
  if (!ordinal || !is_first) return;
  storage.apply(event, message, *ordinal, key);
  if (const auto early = storage.release(key, 0))
    storage.apply(*early, decode(*early), early->ordinal, "");
}

void paid(Storage& storage, const Event& event, const Message& message) {
  const std::string key = key_of("payment:", message);
  const bool ready = storage.watermark(key).has_value();
  const auto ordinal = storage.append(event, key, ready ? "applied" : "waiting");
  if (ordinal && ready) storage.apply(event, message, *ordinal, "");
  if (ordinal && !ready) storage.hold(key, 0, *ordinal);
}

void reading(Storage& storage, const Event& event, const Message& message) {
  const std::string key = key_of("stream:", message);
  std::int64_t next = storage.watermark(key).value_or(0) + 1;
  const auto ordinal = storage.append(event, key,
                                      message.number == next  ? "applied"
                                      : message.number > next ? "waiting"
                                                              : "stale");
  if (!ordinal || message.number < next) return;
  if (message.number > next) return storage.hold(key, message.number, *ordinal);
  storage.apply(event, message, *ordinal, key);
  while (const auto early = storage.release(key, ++next))
    storage.apply(*early, decode(*early), early->ordinal, key);
}

}  // namespace

void ingest_by_hand(Storage& storage, std::span<const Event> events) {
  storage.begin();
  for (const Event& event : events) {
    const std::string& type = event.type;
    const auto take = type == "status"    ? latest
                      : type == "created" ? created
                      : type == "paid"    ? paid
                                          : reading;
    take(storage, event, decode(event));
  }
  storage.commit();
}

}  // namespace inorder::bench
