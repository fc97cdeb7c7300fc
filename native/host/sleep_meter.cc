#include "sleep_meter.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "../probe/uv_internals.h"

namespace uvscope {

SleepMeter::~SleepMeter() {
  signals_.reset();
  if (descriptor_ >= 0) close(descriptor_);
}

void SleepMeter::WatchSignals() {
  if (descriptor_ >= 0) return;
  descriptor_ = fcntl(internals::SignalDescriptor(loop_), F_DUPFD_CLOEXEC, 3);
  if (descriptor_ < 0) return;
  signals_.emplace(this, uv_poll_init, loop_, descriptor_);
  if (signals_->status() != 0) return;
  uv_poll_start(signals_->get(), UV_READABLE, [](uv_poll_t* handle, int, int) {
    static_cast<SleepMeter*>(handle->data)->OnSignal();
  });
}

uint64_t SleepMeter::Sample() {
  // Reading the meter races with the end of a sleep, which can make it fall by a few microseconds.
  constexpr uint64_t kJitterNs = 500000;
  const std::lock_guard lock(sampling_);
  const uint64_t meteredNs = uv_metrics_idle_time(loop_);
  if (meteredNs < lastMeteredNs_) forgottenNs_ += lastMeteredNs_ - meteredNs;
  if (meteredNs + kJitterNs < lastMeteredNs_) lastFallNs_ = NowNs();
  lastMeteredNs_ = meteredNs;
  return meteredNs + forgottenNs_;
}

// libuv calls this before the signal's own callbacks, straight after the interrupted sleep.
void SleepMeter::OnSignal() {
  const Entry& poll = probe_.lastEntry();
  if (!probe_.watched() || poll.position.phase != Phase::kPoll) return;
  // After an interruption libuv meters only its second try, which returns at once. It meters
  // nothing if it never meant to sleep.
  constexpr uint64_t kMs = 1000000;
  const uint64_t meteredNs = SleptNs() - poll.sleptNs;
  const bool interrupted = (meteredNs > 0 && meteredNs < kMs) || lastFallNs_ > poll.timeNs;
  const uint64_t wokeNs = std::min(uv_hrtime(), (uv_now(loop_) + 1) * kMs) - kEpochNs;
  if (interrupted && wokeNs > poll.timeNs + meteredNs) {
    forgottenNs_ += wokeNs - poll.timeNs - meteredNs;
  }
}

}  // namespace uvscope
