#pragma once

#include <uv.h>

#include <memory>

#include "../layout.h"

namespace uvscope {

// Keeps one event from its loop for as long as it exists. libuv then delivers the event itself, in
// the phase in which it always does.
class Hold {
 public:
  virtual ~Hold() = default;
  // Takes hold, or keeps it. It is called at least at each entry to poll.
  virtual HoldState Tend() = 0;
};

// `owner` is the address of the native object of Node's that has the job or the handle.
// A job lets itself go after `limitMs`, since the loop's thread may be blocked on it.
std::unique_ptr<Hold> HoldJob(uv_loop_t* loop, uintptr_t owner, bool beforeStart, uint32_t limitMs);
std::unique_ptr<Hold> HoldHandle(uv_loop_t* loop, uintptr_t owner, HoldKind kind);

// Whether this system has such holds.
bool CanHold(HoldKind kind);

}  // namespace uvscope
