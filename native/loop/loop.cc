#include "loop.h"

#include <dlfcn.h>
#include <poll.h>

#include <algorithm>
#include <utility>

#include "../probe/survey.h"
#include "../probe/uv_internals.h"

namespace uvscope {

int Loop::Open(uv_loop_t* host) {
  const Survey* survey = nullptr;
  int status = Survey::Get(&survey);
  if (status == 0) status = internals::InitLoop(&loop_);
  if (status != 0) return status;
  loop_.data = this;
  host_ = host;

  // One empty pass registers libuv's own descriptors. Until then uv_backend_timeout is always 0 and
  // the backend descriptor reports nothing. The handle that is closed here gives the pass a reason.
  Owned<uv_idle_t>(nullptr, uv_idle_init, &loop_);
  uv_run(&loop_, UV_RUN_NOWAIT);

  probe_.emplace(&loop_, static_cast<Probe::Owner&>(*this), survey->timersOpenPass);
  sinks_.emplace(*probe_);
  // Every callback comes through here, so a phase is empty unless NoteWork() says otherwise.
  probe_->AlwaysExpectEmpty(Bit(Phase::kTimers) | Bit(Phase::kIdle) | Bit(Phase::kPrepare) |
                            Bit(Phase::kCheck) | Bit(Phase::kClose));
  probe_->Start<Loop>();
  return 0;
}

Loop::~Loop() {
  if (!probe_) return;
  pump_.reset();  // before the descriptor that it polls is closed
  requests_.CancelAll();
  handles_.CloseAll();
  sinks_.reset();
  probe_.reset();
  // A uv_stop from between runs makes the first of these do nothing.
  while (uv_loop_close(&loop_) != 0) uv_run(&loop_, UV_RUN_DEFAULT);
}

bool Loop::Run(uv_run_mode mode, Caller& caller, bool onePass) {
  caller_ = &caller;
  const double outerRun = orders_.BeginRun();
  mode_ = mode;
  onePass_ = onePass;
  cutOff_ = false;
  for (; !owed_.empty() && !cutOff_; owed_.pop_front()) owed_.front()();
  MarkNextTimers();

  const bool alive = uv_run(&loop_, mode) != 0;

  probe_->UnmarkNextTimers();
  probe_->set_timersAreLate(false);
  probe_->Enter(Phase::kOutside);
  timers_.OnRunEnded();
  orders_.EndRun(outerRun);
  wasStopped_ = std::exchange(stopRequested_, false);
  caller_ = nullptr;
  return alive;
}

int Loop::RunAsync(Napi::Function dispatcher) {
  pump_ = std::make_unique<Pump>(*this, host_, dispatcher);
  const int status = pump_->status();
  if (status != 0) EndAsync();
  return status;
}

void Loop::Stop() {
  stopRequested_ = true;
  uv_stop(&loop_);
}

void Loop::Announce(const Entry& entry) {
  Call(uvscope::Dispatch::kPhaseEntered, entry.position.Packed(), ToCell(entry.timeNs),
       ToCell(entry.sleptNs));
}

void Loop::BeforeSleep() {
  timers_.ResumePostponed();
  probe_->set_timersAreLate(mode_ == UV_RUN_ONCE);
  if (onePass_) uv_stop(&loop_);
  const bool maySleep = mode_ == UV_RUN_DEFAULT || (mode_ == UV_RUN_ONCE && !probe_->passWasBusy());
  if (maySleep && !internals::HasIdleHandles(&loop_) && internals::SleepMs(&loop_) != 0) Sleep();
}

// Waits as an embedder does, on libuv's descriptor and by libuv's timeout, so that libuv's own poll
// then finds its events ready. Waiting in libuv would have three faults: nothing could end it when
// a worker is terminated or a `vm` script times out; `once` would oversleep by a stale clock; and a
// signal would lose idle time. A heartbeat timer would mend the first, but would add passes.
__attribute__((noinline)) void Loop::Sleep() {
  constexpr int kSliceMs = 50;
  // libuv's descriptor knows nothing of those that its poll has yet to register.
  std::vector<pollfd> sources = internals::UnregisteredWatchers(&loop_);
  sources.push_back({uv_backend_fd(&loop_), POLLIN, 0});
  uv_update_time(&loop_);
  for (int timeoutMs; (timeoutMs = internals::SleepMs(&loop_)) != 0;) {
    const uint64_t fromNs = uv_hrtime();
    const int ready = poll(sources.data(), sources.size(),
                           timeoutMs < 0 ? kSliceMs : std::min(timeoutMs, kSliceMs));
    sleptNs_ += uv_hrtime() - fromNs;
    uv_update_time(&loop_);
    if (ready > 0) return;
    // V8 acts on a termination only when JavaScript is entered. If it does, the call stops the run.
    if (timeoutMs < 0 || timeoutMs > kSliceMs) Call(uvscope::Dispatch::kStillAsleep);
  }
}

bool Loop::IsCloseEmpty() { return probe_->watched() && !internals::HasClosingHandles(&loop_); }

void Loop::MarkNextTimers() {
  if (probe_->watched()) probe_->MarkNextTimers();
}

// An unwatched loop does not mark its next timers pass after check, so that is made up for here.
void Loop::OnWatched() {
  probe_->MarkCloses<Loop>();
  if (probe_->position().phase == Phase::kClose) probe_->MarkNextTimers();
}

int Loop::BackendTimeoutMs() {
  const bool marked = probe_->marksNextTimers();
  probe_->UnmarkNextTimers();
  const int timeoutMs = timers_.hasPostponed() ? 0 : uv_backend_timeout(&loop_);
  if (marked) probe_->MarkNextTimers();
  return timeoutMs;
}

void Loop::ReadMetrics(Napi::Float64Array cells) {
  // uv_metrics_t and its function arrived in 1.45; linking to it would kill older processes.
  struct Counts {
    uint64_t loopCount, events, rest[14];
  } counts{};
  static const auto read =
      reinterpret_cast<int (*)(uv_loop_t*, Counts*)>(dlsym(RTLD_DEFAULT, "uv_metrics_info"));
  Metrics* metrics = CellsAs<Metrics>(cells);
  if (metrics == nullptr) return;
  *metrics = {ToCell(sleptNs_), -1, -1};
  if (read == nullptr || read(&loop_, &counts) != 0) return;
  metrics->loopCount = ToCell(counts.loopCount - 1);  // less the pass in Open()
  metrics->events = ToCell(counts.events);
}

}  // namespace uvscope
