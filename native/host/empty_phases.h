#pragma once

#include <uv.h>

#include <utility>

#include "../probe/stack.h"
#include "../probe/uv_internals.h"

namespace uvscope {

// Says whether libuv has anything to call between check and poll. In most iterations it has not,
// and marking and timing each of those phases would be most of what watching costs.
class EmptyPhases {
 public:
  explicit EmptyPhases(uv_loop_t* loop) : loop_(loop) {}

  // Asked at the end of check: whether there is nothing, unless a timer comes due. `first` and
  // `last` are the probe's own prepare handles.
  bool AllButTimers(const uv_prepare_t* first, const uv_prepare_t* last) {
    // A run that ends here is followed by V8's tasks, which may go on to start another.
    bool empty = internals::WillGoOn(loop_) && !internals::HasClosingHandles(loop_) &&
                 !internals::HasPending(loop_);
    internals::ForEachIdle(loop_, [&](uv_idle_t* idle) { empty = empty && idle_.Is(idle); });
    internals::ForEachPrepare(loop_, [&](uv_prepare_t* prepare) {
      empty = empty && (prepare == first || prepare == last || prepare_.Is(prepare));
    });
    nextTimerMs_ = empty ? internals::NextDeadlineMs(loop_) : 0;
    return empty;
  }

  // Asked at the start of prepare: whether that was so, and no timer did come due.
  bool AllWere() { return std::exchange(nextTimerMs_, 0) > internals::NowMs(loop_); }

 private:
  // Node has one idle handle, which keeps poll awake for immediates, and one prepare handle, which
  // sets a flag for V8's profiler. Neither does any work.
  class NodesOwn {
   public:
    template <typename Handle>
    bool Is(const Handle* handle) {
      void* callback = internals::CallbackOf(handle);
      if (callback == own_) return true;
      if (own_ != nullptr || callback == other_) return false;
      (IsInAddon(reinterpret_cast<uintptr_t>(callback)) ? other_ : own_) = callback;
      return callback == own_;
    }

   private:
    void* own_ = nullptr;
    void* other_ = nullptr;  // the last that proved not to be, since that is slow to find out
  };

  uv_loop_t* const loop_;
  uint64_t nextTimerMs_ = 0;
  NodesOwn idle_, prepare_;
};

}  // namespace uvscope
