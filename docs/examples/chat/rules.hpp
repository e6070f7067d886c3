#pragma once

#include <inorder/batch.hpp>
#include <inorder/options.hpp>
#include <inorder/rules.hpp>
#include <string>

namespace chat {

inorder::Rules rules();
inorder::Options options();

/// A message that the user has written. The server's echo of it carries the same nonce.
struct Draft {
  std::string nonce;
  std::string chat;
  std::string text;
};

/// Keeps a draft in the outbox until its echo comes.
void add_to_outbox(inorder::Batch& batch, const Draft& draft);

}  // namespace chat
