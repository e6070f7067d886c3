// A chat client's storage. Standard input stands for the server and the keyboard, and standard
// output for the screen. The main thread is the UI: it never touches the disk.

#include <simdjson.h>

#include <condition_variable>
#include <deque>
#include <functional>
#include <inorder/inorder.hpp>
#include <iostream>
#include <mutex>
#include <thread>

#include "chat/rules.hpp"

namespace {

using inorder::Batch;
using inorder::Committed;
using inorder::Result;

/// What a UI toolkit provides: any thread posts a task, and the UI thread runs it.
class Ui {
 public:
  void post(std::function<void()> task) {
    const std::lock_guard lock(mutex_);
    tasks_.push_back(std::move(task));
    posted_.notify_one();
  }
  void show(std::string text) {
    post([text = std::move(text)] { std::cout << text << std::flush; });
  }
  void quit() { post(nullptr); }

  void run() {
    while (const std::function<void()> task = next()) task();
  }

 private:
  std::function<void()> next() {
    std::unique_lock lock(mutex_);
    posted_.wait(lock, [&] { return !tasks_.empty(); });
    std::function<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    return task;
  }

  std::mutex mutex_;
  std::condition_variable posted_;
  std::deque<std::function<void()>> tasks_;
};

std::string draw_chat_list(inorder::Reader& db) {
  std::string screen = "chats:\n";
  for (const inorder::Row& row :
       db.query("SELECT json_quote(title), json_quote(preview) FROM chat_list "
                "ORDER BY active_at DESC, id LIMIT 20")) {
    screen += "  " + row.text(0) + ": " + row.text(1) + "\n";
  }
  return screen;
}

std::string text(simdjson::dom::element json, const char* name) {
  return std::string(std::string_view(json[name]));
}

inorder::Event event_from(simdjson::dom::element json) {
  return {.type = text(json, "type"), .payload = simdjson::minify(json)};
}

class Client {
 public:
  Client(const char* file, Ui& ui) : ui_(&ui), store_(open(file)), worker_(store_) {}

  /// On the network thread, which may wait: that is what slows a server that sends too fast.
  void receive(const std::string& line) {
    const simdjson::dom::element json = parser_.parse(line);
    const std::string type = text(json, "type");
    if (type == "typed") {
      const chat::Draft draft{text(json, "nonce"), text(json, "chat"), text(json, "text")};
      ui_->post([this, draft] { send(draft); });
    } else if (type == "page") {
      // A page of history commits with its cursor, so a restart asks for the right page.
      const auto backfill = [&](Batch& batch) {
        for (const auto each : simdjson::dom::array(json["events"])) batch.ingest(event_from(each));
        batch.save_position(inorder::key("backfill", text(json, "chat")), text(json, "next"));
      };
      worker_.write(backfill).value();
    } else {
      worker_.ingest(event_from(json)).value();
    }
  }

 private:
  inorder::Store open(const char* file) {
    inorder::Options options = chat::options();
    // Called on the worker's thread, which hands the UI a finished picture.
    options.on_commit = [this](const inorder::Receipt&) {
      ui_->show(store_.read(draw_chat_list).value());
    };
    return inorder::Store::open(file, chat::rules(), options).value();
  }

  /// On the UI thread.
  void send(const chat::Draft& draft) {
    const auto save = [draft](Batch& batch) { chat::add_to_outbox(batch, draft); };
    const auto saved = [ui = ui_, nonce = draft.nonce](const Result<Committed>& result) {
      ui->show(nonce + (result ? ": saved\n" : ": not saved: " + result.error().message + "\n"));
    };
    ui_->show(draft.nonce + ": sending\n");
    if (const Result<> queued = worker_.submit(save, saved); !queued) saved(queued.error());
  }

  Ui* ui_;
  simdjson::dom::parser parser_;
  inorder::Store store_;
  inorder::Worker worker_;
};

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) throw std::runtime_error("usage: chat DB < EVENTS.jsonl");
  Ui ui;
  bool failed = false;
  {
    Client client(argv[1], ui);
    const std::jthread network([&] {
      int number = 0;
      for (std::string line; std::getline(std::cin, line);) {
        ++number;
        const Result<> received = inorder::attempt([&] { client.receive(line); });
        if (received) continue;
        std::cerr << "chat: line " << number << ": " << received.error().message << '\n';
        failed = true;
      }
      ui.quit();
    });
    ui.run();
  }
  ui.quit();
  ui.run();  // Shows what the worker finished as it was destroyed.
  return failed ? 1 : 0;
} catch (const std::exception& error) {
  std::cerr << "chat: " << error.what() << '\n';
  return 1;
}
