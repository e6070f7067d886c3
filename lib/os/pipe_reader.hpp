#pragma once

namespace inorder::os {

bool output_is_pipe();

/// Waits until the reader of that pipe has taken all that was written to it. False if the reader
/// has gone first, or a signal has asked to stop and the reader has taken over a second.
bool wait_for_pipe_reader();

}  // namespace inorder::os
