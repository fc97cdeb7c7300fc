#pragma once

#include <algorithm>
#include <atomic>

#include "../probe/sink.h"
#include "../probe/uv_internals.h"

namespace uvscope {

// Tells when a program's start-up is over. Loading modules holds nothing up until then.
//
// ES modules are loaded over many iterations, so the start of the loop does not say. Start-up ends
// when the program has something of its own to wait for, such as a timer or a server. One that has
// only files and message ports, as a loader has, is given until its first long sleep.
class Startup {
 public:
  Startup(uv_loop_t* loop, const Entry& now) : loop_(loop) {
    if (now.position.phase != Phase::kMain && HasOwnHandles()) going_ = false;
  }

  bool going() const { return going_; }

  // Returns whether it ends at this entry with the program ready.
  bool OnEntry(const Entry& entry, const Span& before) {
    constexpr uint64_t kMostIterations = 20000;  // each looks through the handles
    const auto [phase, iteration] = entry.position;
    const bool ready = (phase == Phase::kTimers || phase == Phase::kPoll) && HasOwnHandles();
    going_ = !ready && Covers(before) && iteration < kMostIterations;
    return ready;
  }

  // Whether the open visit, which is `visit` so far, is in start-up. Any thread may ask.
  bool Covers(const Span& visit) const {
    constexpr uint64_t kLongSleepNs = 1000000000;
    return going_ && visit.sleptNs < kLongSleepNs;
  }

 private:
  bool HasOwnHandles() const {
    const std::vector<uv_handle_t*> handles = internals::HandlesOf(loop_);
    return std::any_of(handles.begin(), handles.end(), [](uv_handle_t* handle) {
      const bool isChannel =
          handle->type == UV_ASYNC ||
          (handle->type == UV_NAMED_PIPE && reinterpret_cast<uv_pipe_t*>(handle)->ipc);
      return uv_is_active(handle) && uv_has_ref(handle) && !isChannel;
    });
  }

  uv_loop_t* const loop_;
  std::atomic<bool> going_{true};
};

}  // namespace uvscope
