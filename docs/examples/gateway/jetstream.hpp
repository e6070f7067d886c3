#pragma once

#include <nats/nats.h>

#include <memory>
#include <stdexcept>
#include <string>

namespace gateway {

inline constexpr const char* stream_name = "READINGS";

inline void require(natsStatus status, const std::string& doing) {
  if (status != NATS_OK) throw std::runtime_error(doing + ": " + natsStatus_GetText(status));
}

/// Owns an object of the NATS client.
template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

/// Calls one of the client's functions that give a new object through their first argument.
template <class T, class Make, class... Args>
Owned<T> make(const std::string& doing, void (*destroy)(T*), Make function, Args... args) {
  T* made = nullptr;
  require(function(&made, args...), doing);
  return {made, destroy};
}

/// A connection that comes back by itself whenever the server does.
class JetStream {
 public:
  explicit JetStream(const std::string& url)
      : connection_(connect(url)),
        context_(make("opening JetStream", jsCtx_Destroy, natsConnection_JetStream,
                      connection_.get(), nullptr)) {}

  [[nodiscard]] jsCtx* get() const { return context_.get(); }

 private:
  static Owned<natsConnection> connect(const std::string& url) {
    const auto options = make("connecting", natsOptions_Destroy, natsOptions_Create);
    require(natsOptions_SetURL(options.get(), url.c_str()), "reading " + url);
    natsOptions_SetMaxReconnect(options.get(), -1);
    natsOptions_SetReconnectWait(options.get(), 250);
    return make("connecting to " + url, natsConnection_Destroy, natsConnection_Connect,
                options.get());
  }

  Owned<natsConnection> connection_;
  Owned<jsCtx> context_;
};

}  // namespace gateway
