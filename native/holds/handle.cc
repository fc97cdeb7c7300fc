// The holds on handles. The program may close a handle at any time, so each is looked up afresh.

#include <poll.h>
#include <sys/wait.h>

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "../probe/uv_internals.h"
#include "hold.h"

#ifdef __linux__
#include <sys/epoll.h>
#endif

namespace uvscope {
namespace {

class HandleHold : public Hold {
 public:
  HandleHold(uv_loop_t* loop, uintptr_t owner) : loop_(loop), owner_(owner) {}

 protected:
  // The owner's handle, or the handle of its request. Null if that is closing or is not a `type`.
  template <typename T = uv_handle_t>
  T* Find(uv_handle_type type = UV_HANDLE) {
    for (uv_handle_t* handle : internals::HandlesOf(loop_)) {
      if (uv_is_closing(handle) || (type != UV_HANDLE && handle->type != type)) continue;
      std::vector<const uv_req_t*> requests;
      internals::AddRequestsOf(handle, requests);
      const auto isOwners = [&](auto* each) {
        return reinterpret_cast<uintptr_t>(each->data) == owner_;
      };
      if (!isOwners(handle) && std::none_of(requests.begin(), requests.end(), isOwners)) continue;
      owner_ = reinterpret_cast<uintptr_t>(handle->data);  // a request goes before its handle
      return reinterpret_cast<T*>(handle);
    }
    return nullptr;
  }

  uv_loop_t* const loop_;

 private:
  uintptr_t owner_;
};

// How often each handle's callback has been swallowed, while it is exchanged for `Swallow`.
thread_local std::unordered_map<void*, unsigned> swallowed;

template <typename T, typename... Rest>
void Swallow(T* handle, Rest...) {
  swallowed[handle]++;
}

// A port or a signal: its callback is exchanged for one that only counts, and is asked for again.
template <typename T, uv_handle_type kType>
class CallbackHold : public HandleHold {
 public:
  using HandleHold::HandleHold;

  ~CallbackHold() override {
    const unsigned count = swallowed[handle_];
    swallowed.erase(handle_);
    if (handle_ == nullptr || Find<T>(kType) != handle_) return;
    if (internals::CallbackField(handle_) != kSwallow) return;
    internals::CallbackField(handle_) = callback_;
    for (unsigned i = 0; i < count; i++) internals::CallAgain(handle_);
  }

  HoldState Tend() override {
    if (handle_ != nullptr) return swallowed[handle_] > 0 ? HoldState::kArrived : HoldState::kSet;
    T* handle = Find<T>(kType);
    if (handle == nullptr || internals::CallbackField(handle) == kSwallow)
      return HoldState::kAbsent;
    handle_ = handle;
    callback_ = std::exchange(internals::CallbackField(handle), kSwallow);
    return HoldState::kSet;
  }

 private:
  using Callback = std::remove_reference_t<decltype(internals::CallbackField(std::declval<T*>()))>;
  static constexpr Callback kSwallow = Swallow;

  T* handle_ = nullptr;
  Callback callback_ = nullptr;
};

// A child is left out of those that libuv waits for, and so stays a zombie.
class ExitHold : public HandleHold {
 public:
  using HandleHold::HandleHold;

  ~ExitHold() override {
    auto* child = onChildSignal_ == nullptr ? nullptr : Find<uv_process_t>(UV_PROCESS);
    if (child != nullptr) internals::WaitAgain(child, onChildSignal_);
  }

  HoldState Tend() override {
    auto* child = Find<uv_process_t>(UV_PROCESS);
    if (child == nullptr) return HoldState::kAbsent;
    if (onChildSignal_ == nullptr) onChildSignal_ = internals::StopWaiting(child);
    siginfo_t info{};
    waitid(P_PID, child->pid, &info, WEXITED | WNOHANG | WNOWAIT);
    return info.si_pid == 0 ? HoldState::kSet : HoldState::kArrived;
  }

 private:
  uv_signal_cb onChildSignal_ = nullptr;
};

// A descriptor is taken out of the kernel's set, but for the events that are not held.
class DescriptorHold : public HandleHold {
 public:
  DescriptorHold(uv_loop_t* loop, uintptr_t owner, unsigned held)
      : HandleHold(loop, owner), held_(held) {}

  ~DescriptorHold() override {
    if (watcher_ == nullptr) return;
    if (watcher_ == internals::SharedWatcher(loop_) || watcher_ == internals::WatcherOf(Find())) {
      internals::Register(loop_, watcher_);
    }
  }

  HoldState Tend() override {
    uv__io_t* watcher = internals::WatcherOf(Find());
    if (watcher == nullptr || watcher->fd < 0) return HoldState::kAbsent;
    watcher_ = watcher;
    const unsigned wanted = internals::WantedEvents(watcher);
    Narrow(watcher->fd, wanted & ~held_);
    internals::NoteRegistered(watcher, wanted & ~held_);
    pollfd asked{watcher->fd, static_cast<short>(wanted & held_), 0};
    return asked.events != 0 && poll(&asked, 1, 0) > 0 ? HoldState::kArrived : HoldState::kSet;
  }

 private:
  void Narrow([[maybe_unused]] int fd, [[maybe_unused]] unsigned events) const {
#ifdef __linux__
    epoll_event event{};
    event.events = events;
    event.data.fd = fd;
    epoll_ctl(uv_backend_fd(loop_), EPOLL_CTL_DEL, fd, &event);
    if (events != 0) epoll_ctl(uv_backend_fd(loop_), EPOLL_CTL_ADD, fd, &event);
#endif
  }

  const unsigned held_;
  uv__io_t* watcher_ = nullptr;
};

}  // namespace

bool CanHold([[maybe_unused]] HoldKind kind) {
#ifdef __linux__
  return true;
#else
  return kind != HoldKind::kRead && kind != HoldKind::kConnect && kind != HoldKind::kExit;
#endif
}

std::unique_ptr<Hold> HoldHandle(uv_loop_t* loop, uintptr_t owner, HoldKind kind) {
  switch (kind) {
    case HoldKind::kMessage:
      return std::make_unique<CallbackHold<uv_async_t, UV_ASYNC>>(loop, owner);
    case HoldKind::kSignal:
      return std::make_unique<CallbackHold<uv_signal_t, UV_SIGNAL>>(loop, owner);
    case HoldKind::kExit: return std::make_unique<ExitHold>(loop, owner);
    case HoldKind::kRead: return std::make_unique<DescriptorHold>(loop, owner, ~unsigned{POLLOUT});
    default: return std::make_unique<DescriptorHold>(loop, owner, ~0u);
  }
}

}  // namespace uvscope
