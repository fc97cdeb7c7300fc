// A job is held on the pool thread that runs it, before or after its work. So it occupies that
// thread as a slow job would, and a pool of one thread keeps its order.
//
// The job's function is exchanged while it is still in the pool's queue, whose lock is private. To
// be sure that it is, the queue is first filled with jobs that wait at a gate.

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <unordered_map>

#include "../host/pool_jobs.h"
#include "../probe/uv_internals.h"
#include "hold.h"

namespace uvscope {
namespace {

using Clock = std::chrono::steady_clock;
using Lock = std::unique_lock<std::mutex>;

class Gate {
 public:
  void Open() {
    const Lock lock(mutex_);
    open_ = true;
    opened_.notify_all();
  }

  void Wait(Clock::time_point deadline) {
    Lock lock(mutex_);
    opened_.wait_until(lock, deadline, [&] { return open_; });
  }

 private:
  std::mutex mutex_;
  std::condition_variable opened_;
  bool open_ = false;
};

struct HeldJob {
  bool beforeStart;
  std::chrono::milliseconds limit;
  internals::JobFunction work = nullptr;
  std::atomic<bool> arrived{false};
  Gate gate{};
};

// There is one pool in a process. This is never freed, as its threads outlive static objects.
struct Pool {
  std::mutex mutex;
  // The blockers are on a loop of their own, so that they keep none of Node's alive or waiting.
  uv_loop_t loop;
  const bool hasLoop = internals::InitLoop(&loop) == 0;
  std::unordered_map<uv__work*, std::shared_ptr<HeldJob>> held;

  static Pool& Get() {
    static Pool* pool = new Pool;
    return *pool;
  }
};

struct Blocker {
  uv_work_t request;
  std::shared_ptr<Gate> gate;
  Clock::time_point deadline;
};

// At least as many as the pool has threads, unless the variable has been lowered since it started.
unsigned BlockerCount() { return std::max(internals::PoolSizeInEnvironment(), 8u); }

// Until the result is opened, or the deadline, no job that is submitted from now on can start.
std::shared_ptr<Gate> ShutPool(Clock::time_point deadline) {
  const auto gate = std::make_shared<Gate>();
  Pool& pool = Pool::Get();
  const Lock lock(pool.mutex);
  if (!pool.hasLoop) return gate;
  uv_run(&pool.loop, UV_RUN_NOWAIT);  // frees those of earlier gates
  for (unsigned left = BlockerCount(); left > 0; left--) {
    auto* blocker = new Blocker{{}, gate, deadline};
    blocker->request.data = blocker;
    uv_queue_work(
        &pool.loop, &blocker->request,
        [](uv_work_t* request) {
          const auto* self = static_cast<Blocker*>(request->data);
          self->gate->Wait(self->deadline);
        },
        [](uv_work_t* request, int) { delete static_cast<Blocker*>(request->data); });
  }
  return gate;
}

void RunHeld(uv__work* job) {
  Pool& pool = Pool::Get();
  Lock lock(pool.mutex);
  const std::shared_ptr<HeldJob> held = std::move(pool.held.extract(job).mapped());
  lock.unlock();
  if (!held->beforeStart) held->work(job);
  held->arrived = true;
  internals::WakeLoopOf(job);
  held->gate.Wait(Clock::now() + held->limit);
  if (held->beforeStart) held->work(job);
}

class JobHold : public Hold {
 public:
  JobHold(uv_loop_t* loop, uintptr_t owner, bool beforeStart, std::chrono::milliseconds limit)
      : loop_(loop),
        owner_(owner),
        held_(new HeldJob{beforeStart, limit}),
        queue_(ShutPool(Clock::now() + limit)) {}

  ~JobHold() override {
    queue_->Open();
    held_->gate.Open();
  }

  HoldState Tend() override {
    if (!caught_) caught_ = Catch();
    if (!caught_) return HoldState::kAbsent;
    return held_->arrived ? HoldState::kArrived : HoldState::kSet;
  }

 private:
  bool Catch() {
    const std::vector<PoolJob> jobs = FindPoolJobs(loop_, {owner_});
    if (jobs.empty()) return false;
    Pool& pool = Pool::Get();
    const Lock lock(pool.mutex);
    held_->work = internals::ExchangeFunction(jobs[0].job, RunHeld);
    if (held_->work != nullptr) pool.held[jobs[0].job] = held_;
    queue_->Open();
    return true;
  }

  uv_loop_t* const loop_;
  const uintptr_t owner_;
  const std::shared_ptr<HeldJob> held_;
  const std::shared_ptr<Gate> queue_;
  bool caught_ = false;
};

}  // namespace

std::unique_ptr<Hold> HoldJob(uv_loop_t* loop, uintptr_t owner, bool beforeStart,
                              uint32_t limitMs) {
  return std::make_unique<JobHold>(loop, owner, beforeStart, std::chrono::milliseconds(limitMs));
}

}  // namespace uvscope
