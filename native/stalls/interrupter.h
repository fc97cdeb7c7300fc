#pragma once

#include <atomic>
#include <functional>
#include <unordered_set>

#include "../host/engine.h"

namespace uvscope {

// Has V8 call a function on this thread, in the middle of whatever JavaScript is running. That
// happens at the next entry to a function or turn of a loop, so a native call holds it up. The
// function must run no JavaScript.
class Interrupter {
 public:
  explicit Interrupter(std::function<void()> onInterrupt)
      : isolate_(Engine::Get().found() ? Engine::Get().currentIsolate() : nullptr),
        onInterrupt_(std::move(onInterrupt)) {
    OfThisThread().insert(this);
  }
  ~Interrupter() { OfThisThread().erase(this); }

  // Any thread may ask. Requests are merged while one is pending.
  void Request() {
    if (isolate_ == nullptr || pending_.exchange(true)) return;
    Engine::Get().requestInterrupt(isolate_, Deliver, this);
  }
  bool pending() const { return pending_; }

 private:
  static std::unordered_set<void*>& OfThisThread() {
    static thread_local std::unordered_set<void*> live;
    return live;
  }

  // A request cannot be withdrawn, so its interrupter may have gone.
  static void Deliver(void*, void* data) {
    if (OfThisThread().count(data) == 0) return;
    auto* self = static_cast<Interrupter*>(data);
    self->onInterrupt_();
    self->pending_ = false;
  }

  void* const isolate_;
  const std::function<void()> onInterrupt_;
  std::atomic<bool> pending_{false};
};

}  // namespace uvscope
