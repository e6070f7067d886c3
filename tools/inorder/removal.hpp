#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "action.hpp"

// What `erase` and `forget` share.
namespace inorder::cli {

Argument prefix_argument();

/// Whether the store has had `KEY` or, with `--prefix`, a key that starts so.
bool has_key(const Call& call, Reader& reader);

/// Ends the command, with the stored key that was most likely meant.
[[noreturn]] void refuse_unknown_key(const Call& call, Reader& reader, std::string_view verb);

/// Like `act`, and then names the copies beside the store, which still hold what was removed.
/// With `by_key`, it also names the events that have no key but may be about this one.
Exit act_and_name_copies(const Call& call, Store& store, bool by_key,
                         const std::function<Outcome(Batch&)>& action);

}  // namespace inorder::cli
