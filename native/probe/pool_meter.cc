#include "pool_meter.h"

#include <algorithm>
#include <climits>

#include "clock.h"

namespace uvscope {
namespace {

// A sample is taken sooner than this only if more requests are out than at the last one.
constexpr uint64_t kPeriodNs = 10000000;

}  // namespace

std::shared_ptr<PoolMeter> PoolMeter::OfThisThread(uv_loop_t* measured) {
  static thread_local std::weak_ptr<PoolMeter> shared;
  std::shared_ptr<PoolMeter> meter = shared.lock();
  if (!meter) shared = meter = std::make_shared<PoolMeter>(measured);
  return meter;
}

PoolMeter::~PoolMeter() {
  if (!loop_) return;
  for (Job& job : jobs_) {
    if (job.inUse) uv_cancel(reinterpret_cast<uv_req_t*>(&job.request));
  }
  uv_run(loop_.get(), UV_RUN_DEFAULT);
  uv_loop_close(loop_.get());
}

void PoolMeter::Collect() {
  for (; read_ != sent_; read_++) {
    const Job& job = jobs_[read_ % kMostInFlight];
    const uint64_t startedNs = job.startedNs;
    if (startedNs == 0) return;
    waitsNs_[read_ % waitsNs_.size()] = startedNs - job.sentNs;
  }
}

uint64_t PoolMeter::WaitingNs() const {
  return sent_ == read_ ? 0 : NowNs() - jobs_[read_ % kMostInFlight].sentNs;
}

// Returns 0 until the program has been seen to use the pool. The first job fixes the pool's size,
// and a program may set UV_THREADPOOL_SIZE at any time before its own first.
unsigned PoolMeter::PoolSize(unsigned requests, uint64_t nowNs) {
  static std::atomic<unsigned> size{0};
  if (size != 0) return size;
  std::vector<const uv_req_t*> onHandles;
  for (uv_handle_t* handle : internals::HandlesOf(measured_)) {
    internals::AddRequestsOf(handle, onHandles);
  }
  if (requests > onHandles.size()) return size = internals::PoolSizeInEnvironment();
  // With thousands of sockets that took long, so it is held to a thousandth of the time.
  constexpr uint64_t kLongNs = 100000;
  const uint64_t tookNs = std::max(NowNs(), nowNs) - nowNs;
  if (tookNs > kLongNs) requestsAtLastSample_ = UINT_MAX;
  nextNs_ = std::max(nextNs_, nowNs + std::min(1000 * tookNs, 100 * kPeriodNs));
  return 0;
}

void PoolMeter::Send(unsigned requests, uint64_t nowNs) {
  nextNs_ = nowNs + kPeriodNs;
  requestsAtLastSample_ = requests;
  // With a request for each thread and no more, the empty job would be the only one to wait.
  const unsigned size = PoolSize(requests, nowNs);
  if (size == 0 || requests == size || sent_ - read_ == kMostInFlight) return;
  if (!loop_) {
    loop_ = std::make_unique<uv_loop_t>();
    if (internals::InitLoop(loop_.get()) != 0) return loop_.reset();
  }
  Job& job = jobs_[sent_ % kMostInFlight];
  if (job.inUse) uv_run(loop_.get(), UV_RUN_NOWAIT);
  if (job.inUse) return;
  job.inUse = true;
  job.startedNs = 0;
  job.sentNs = NowNs();
  job.request.data = &job;
  sent_++;
  uv_queue_work(
      loop_.get(), &job.request,
      [](uv_work_t* request) { static_cast<Job*>(request->data)->startedNs = NowNs(); },
      [](uv_work_t* request, int) { static_cast<Job*>(request->data)->inUse = false; });
}

}  // namespace uvscope
