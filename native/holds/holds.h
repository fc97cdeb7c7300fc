#pragma once

#include <poll.h>

#include <map>

#include "../owned.h"
#include "../probe/uv_internals.h"
#include "hold.h"

namespace uvscope {

// The holds of one steered run, and the timer that wakes the loop to look after them.
class Holds {
 public:
  explicit Holds(uv_loop_t* loop) : loop_(loop), alarm_(this, uv_timer_init, loop) {}

  // Returns its number.
  uint32_t Open(uint32_t kindIndex, double owner, uint32_t limitMs) {
    const auto kind = static_cast<HoldKind>(kindIndex);
    const auto address = static_cast<uintptr_t>(owner);
    const bool beforeStart = kind == HoldKind::kStart;
    holds_[++lastId_] = beforeStart || kind == HoldKind::kFinish
                            ? HoldJob(loop_, address, beforeStart, limitMs)
                            : HoldHandle(loop_, address, kind);
    return lastId_;
  }

  int Tend(uint32_t id) {
    const auto found = holds_.find(id);
    return static_cast<int>(found == holds_.end() ? HoldState::kAbsent : found->second->Tend());
  }

  void Release(uint32_t id) { holds_.erase(id); }

  // Replaces any earlier call, and a negative time only cancels it. It repeats until then, since a
  // loop whose last timer has run may end without another phase.
  void WakeIn(double ms, bool keepsAlive) {
    uv_timer_stop(alarm_.get());
    if (ms < 0) return;
    (keepsAlive ? uv_ref : uv_unref)(AsHandle(alarm_.get()));
    uv_update_time(loop_);
    uv_timer_start(
        alarm_.get(), [](uv_timer_t*) {}, static_cast<uint64_t>(ms), 1);
  }

  unsigned Requests() { return internals::ActiveRequests(loop_); }

  bool HasSignal() {
    pollfd asked{internals::SignalDescriptor(loop_), POLLIN, 0};
    return poll(&asked, 1, 0) > 0;
  }

 private:
  uv_loop_t* const loop_;
  Owned<uv_timer_t> alarm_;
  std::map<uint32_t, std::unique_ptr<Hold>> holds_;
  uint32_t lastId_ = 0;
};

}  // namespace uvscope
