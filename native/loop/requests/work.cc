#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <unordered_set>

#include "../../exports.h"

namespace uvscope {
namespace {

// Occupies a pool thread without using the CPU. libuv cannot cancel a job that is running, and
// waits for it as a loop closes or the process exits. So it waits on something that Cancel()
// releases.
struct Work final : Request {
  static std::unordered_set<Work*>& OfThisThread() {
    static thread_local std::unordered_set<Work*> all;
    return all;
  }

  void Run() {
    startedNs = NowNs();
    std::unique_lock lock(mutex);
    const auto until = std::chrono::steady_clock::now() + duration;
    // Even a wait that is already over would be a system call.
    if (duration.count() > 0) released.wait_until(lock, until, [&] { return cancelled; });
    if (cancelled) status = UV_ECANCELED;
    ranNs = NowNs() - startedNs;
  }

  void Cancel() override {
    const std::lock_guard lock(mutex);
    // A second uv_cancel would move it in the loop's list of finished jobs.
    if (std::exchange(cancelled, true)) return;
    uv_cancel(reinterpret_cast<uv_req_t*>(&request));
    released.notify_one();
  }

  uv_work_t request{};
  std::chrono::nanoseconds duration{};
  const uint64_t queuedNs = NowNs();
  uint64_t startedNs = 0, ranNs = 0;
  int status = 0;

  std::mutex mutex;
  std::condition_variable released;
  bool cancelled = false;
};

void OnDone(uv_work_t* request, int status) {
  Loop& loop = Loop::Of(request->loop);
  const std::shared_ptr<Work> done = loop.requests().Remove(*static_cast<Work*>(request->data));
  Work::OfThisThread().erase(done.get());
  if (status != 0) {
    done->status = status;
    done->startedNs = NowNs();
  }
  loop.DispatchOnce(Phase::kPoll, [&loop, done] {
    loop.Call(done->id, done->status, ToCell(done->startedNs - done->queuedNs),
              ToCell(done->ranNs));
  });
}

int Queue(Loop& loop, uint32_t id, double durationMs) {
  constexpr double kCenturyNs = 3e18;
  Work& work = loop.requests().Add<Work>(id);
  work.request.data = &work;
  work.duration =
      std::chrono::nanoseconds(static_cast<int64_t>(std::min(durationMs * 1e6, kCenturyNs)));
  Work::OfThisThread().insert(&work);
  return uv_queue_work(
      loop.uv(), &work.request,
      [](uv_work_t* request) { static_cast<Work*>(request->data)->Run(); }, OnDone);
}

void Cancel(Loop& loop, uint32_t id) { loop.requests().Cancel(id); }

void CancelAll(State&) {
  for (Work* work : Work::OfThisThread()) work->Cancel();
}

const Exports::Part kExports([](Exports& exports) {
  exports.Add<OnLoop, Queue>("work");
  exports.Add<OnLoop, Cancel>("cancelWork");
  exports.Add<OnState, CancelAll>("cancelAllWork");
});

}  // namespace
}  // namespace uvscope
