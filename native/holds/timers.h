#pragma once

#include <uv.h>

#include "../probe/uv_internals.h"

namespace uvscope {

// Puts every timer far into the future, or gives the held ones their deadlines back. None becomes
// earlier than it was.
inline void HoldTimers(uv_loop_t* loop, bool hold) {
  uv_walk(
      loop,
      [](uv_handle_t* handle, void* data) {
        constexpr uint64_t kFarMs = uint64_t{1} << 52;
        if (handle->type != UV_TIMER || !uv_is_active(handle)) return;
        auto* timer = reinterpret_cast<uv_timer_t*>(handle);
        const uint64_t deadlineMs = internals::DeadlineMs(timer);
        const bool hold = *static_cast<bool*>(data);
        // A deadline of 0 is a probe's marker.
        if (deadlineMs == 0 || deadlineMs / kFarMs != (hold ? 0 : 1)) return;
        internals::MoveTimerTo(timer, hold ? deadlineMs + kFarMs : deadlineMs - kFarMs);
      },
      &hold);
}

}  // namespace uvscope
