#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <string>

#include "../../exports.h"

namespace uvscope {
namespace {

// libuv aborts if a descriptor that it polls is closed, or is polled twice. So each handle polls a
// duplicate of its own.
struct Poll final : HandleOf<Poll, uv_poll_t> {
  static constexpr uv_handle_type kType = UV_POLL;

  void Close(uv_close_cb onClosed) override {
    uv_close(base(), onClosed);
    close(duplicate);
  }

  int duplicate = -1;
};

// It also aborts if two loops come to poll each other.
bool IsEventLoop([[maybe_unused]] int fd) {
#ifdef __linux__
  char target[32];
  const ssize_t length =
      readlink(("/proc/self/fd/" + std::to_string(fd)).c_str(), target, sizeof target);
  return length > 0 && std::string(target, length) == "anon_inode:[eventpoll]";
#else
  return false;
#endif
}

int Init(Loop& loop, uint32_t id, uint32_t fd) {
  return loop.handles().Open<Poll>(id, [&](Poll& poll) {
    poll.duplicate = fcntl(static_cast<int>(fd), F_DUPFD_CLOEXEC, 3);
    if (poll.duplicate < 0) return -errno;
    const int flags = fcntl(poll.duplicate, F_GETFL);
    const int status =
        IsEventLoop(poll.duplicate) ? UV_ELOOP : uv_poll_init(loop.uv(), &poll.uv, poll.duplicate);
    // libuv has made it non-blocking, for everyone who shares it. Polling does not need that.
    fcntl(poll.duplicate, F_SETFL, flags);
    if (status != 0) close(poll.duplicate);
    return status;
  });
}

// An event comes again in the next pass if it is not dealt with, but an error stops the handle.
void OnReady(uv_poll_t* uv, int status, int events) {
  Loop& loop = Loop::Of(uv->loop);
  if (status == 0) return void(loop.Dispatch(Phase::kPoll, Poll::Of(uv), status, events));
  loop.DispatchOnce(Phase::kPoll,
                    [&loop, id = Poll::Of(uv).id, status] { loop.Call(id, status, 0); });
}

void Start(Loop& loop, uint32_t id, uint32_t events) {
  constexpr int kAll = UV_READABLE | UV_WRITABLE | UV_DISCONNECT | UV_PRIORITIZED;
  if (Poll* poll = loop.handles().Find<Poll>(id)) uv_poll_start(&poll->uv, events & kAll, OnReady);
}

void Stop(Loop& loop, uint32_t id) {
  if (Poll* poll = loop.handles().Find<Poll>(id)) uv_poll_stop(&poll->uv);
}

const Exports::Part kExports([](Exports& exports) {
  exports.Add<OnLoop, Init>("pollInit");
  exports.Add<OnLoop, Start>("pollStart");
  exports.Add<OnLoop, Stop>("pollStop");
});

}  // namespace
}  // namespace uvscope
