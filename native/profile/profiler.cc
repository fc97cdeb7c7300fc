#include "profiler.h"

#include <poll.h>

#include <cmath>
#include <string_view>

#include "../caller.h"
#include "../host/alive.h"
#include "held_signal.h"

namespace uvscope {
namespace {

constexpr uint64_t kMs = 1000000;
// Early chunks are short, in case the program dies without warning. They double up to the longest.
constexpr uint64_t kFirstChunkNs = 1000 * kMs, kLongestChunkNs = 10000 * kMs;
constexpr size_t kMostSpansInChunk = 10000;
// After this long with no report from the loop's thread, it is taken to be in a native call.
constexpr uint64_t kPatienceNs = 1000 * kMs;
// A signal is not held for longer than this, whatever uvscope is doing.
constexpr uint64_t kLongestHoldNs = 3000 * kMs;

}  // namespace

Profiler::Profiler(Host& host, std::shared_ptr<StallWatch> watch, Link& link,
                   const Options& options, Napi::Function onStopped)
    : host_(host),
      watch_(std::move(watch)),
      link_(link),
      signalNotice_(options.holdsSignals ? held_signal::Start() : -1),
      onStopped_(Napi::Persistent(onStopped)),
      wake_(this, uv_async_init, host.uv(), &CallOwner<Profiler, &Profiler::OnWake, uv_async_t>),
      figures_(host.uv(), options.shortestNs, watch_->Now()),
      chunkNs_(kFirstChunkNs),
      nextChunkNs_(NowNs() + kFirstChunkNs) {
  watch_->set_tap(this);
  thread_ = std::thread(&Profiler::TakeOrders, this);
}

Profiler::~Profiler() {
  End("terminated");
  watch_->set_tap(nullptr);
  quitting_ = true;
  link_.StopListening();
  thread_.join();
}

void Profiler::OnEntry(const Entry& entry, const Stretches::Move* move, bool found) {
  const std::lock_guard lock(mutex_);
  if (stage_ == Stage::kEnded) return;
  if (const uint64_t ns = watch_->TakeBetweenTasksNs()) figures_.LeaveOut(ns);
  figures_.OnEntry(entry, move, found);
  found_ = found_ || found;
  if (found || (entry.timeNs < nextChunkNs_ && figures_.spanCount() < kMostSpansInChunk)) return;
  Report(nullptr, true);
}

void Profiler::LeaveOutStartup(double ns) {
  const std::lock_guard lock(mutex_);
  figures_.LeaveOutOfLast(static_cast<uint64_t>(ns));
}

// The agent has just sent the findings, if there were any. The figures that hold them follow.
void Profiler::LeaveOut(uint64_t ns) {
  const std::lock_guard lock(mutex_);
  figures_.LeaveOut(ns);
  if (found_ && stage_ != Stage::kEnded) Report(nullptr, true);
}

// `end` says why this is the last chunk, and is null if it is not.
void Profiler::Report(const char* end, bool onLoopsThread) {
  const uint64_t fromNs = NowNs();
  Json json;
  json.Add("type", "chunk").Add("exact", host_.IsExact());
  if (end != nullptr) watch_->Finish(std::string_view(end) != "exit", onLoopsThread);
  const Entry now = watch_->Now();
  if (onLoopsThread) figures_.Refresh(now);
  if (end != nullptr) {
    // If the loop never comes round, this is all that can be known of what keeps it alive.
    if (onLoopsThread && stage_ == Stage::kStopWanted) {
      json.AddObject("alive", [&] { WriteAlive(host_.uv(), {}, true, json); });
    }
    stage_ = Stage::kEnded;
    if (signalNotice_ >= 0) held_signal::Stop();
    AnnounceSignal();
    json.Add("end", end).AddJson("findings", watch_->TakeLast());
    figures_.LeaveOut(watch_->TakeBetweenTasksNs());
    figures_.OnEntry({{Phase::kUnknown, now.position.iteration}, now.timeNs, now.sleptNs}, nullptr,
                     false);
  }
  json.Add("atNs", now.timeNs).Add("startedNs", watch_->startedNs());
  json.Add("suspendedNs", watch_->suspendedNs());
  figures_.Take(json);
  link_.Send(json.Finish());
  found_ = false;
  chunkNs_ = std::min(2 * chunkNs_, kLongestChunkNs);
  nextChunkNs_ = now.timeNs + chunkNs_;
  figures_.LeaveOut(NowNs() - fromNs);
  if (onLoopsThread) host_.probe().ExpectEmpty(0);
}

void Profiler::End(const char* end) {
  const std::lock_guard lock(mutex_);
  if (stage_ != Stage::kEnded) Report(end, true);
}

void Profiler::OnExit() {
  End("exit");
  AwaitFatalSignal();
}

void Profiler::OnWake() {
  End("stopped");
  const Napi::HandleScope scope(onStopped_.Env());
  Caller(onStopped_.Env(), onStopped_.Value(), false)();
  AwaitFatalSignal();
}

// Had the signal not been held the process would be dead, so it must run no more of its script.
void Profiler::AwaitFatalSignal() {
  while (signalNotice_ >= 0 && held_signal::Current().fatal) uv_sleep(1);
}

// After an order to stop, a phase that is stuck is reported without waiting for its end.
void Profiler::OnInterrupt() {
  if (watch_->OpenWorkNs() < std::min(watch_->thresholdNs(), Stretches::kStuckNs)) return;
  End("stopped");
  AwaitFatalSignal();
}

void Profiler::TakeOrders() {
  constexpr int kBusyTimeoutMs = 4;
  pollfd sources[] = {{link_.descriptor(), POLLIN, 0}, {signalNotice_, POLLIN, 0}};
  auto& [orders, signals] = sources;
  for (bool busy = false; !quitting_;) {
    if (poll(sources, 2, busy ? kBusyTimeoutMs : -1) < 0) continue;
    std::optional<AgentOrder> order;
    if (orders.revents != 0 && !(order = link_.AwaitOrder())) orders.fd = -1;
    const bool abandoned = orders.fd < 0;

    const std::lock_guard lock(mutex_);
    const uint64_t nowNs = NowNs();
    AnnounceSignal();
    const bool holds = signalAnnouncedNs_ != 0;
    if (abandoned || order == AgentOrder::kStop || (holds && held_signal::Current().fatal))
      WantStop();
    if (holds && (abandoned || order == AgentOrder::kCarryOn ||
                  nowNs > signalAnnouncedNs_ + kLongestHoldNs)) {
      held_signal::Release();
      signalAnnouncedNs_ = 0;
    }
    signals.fd = signalAnnouncedNs_ == 0 ? signalNotice_ : -1;

    if (stage_ == Stage::kEnded) {
      // All that is left to do is to release a signal that came before the end.
      if (signalAnnouncedNs_ == 0) return;
    } else if (stage_ == Stage::kStopWanted && nowNs > stopWantedNs_ + kPatienceNs) {
      Report("blocked", false);
    } else if (stage_ == Stage::kStopWanted && std::isfinite(watch_->thresholdNs())) {
      interrupter_.Request();
    }
    busy = stage_ != Stage::kWatching || signalAnnouncedNs_ != 0;
  }
}

// A loop that is turning will stop in OnWake(), and one that is not, in OnInterrupt().
void Profiler::WantStop() {
  if (stage_ != Stage::kWatching) return;
  stage_ = Stage::kStopWanted;
  stopWantedNs_ = NowNs();
  uv_async_send(wake_.get());
}

void Profiler::AnnounceSignal() {
  if (signalNotice_ < 0 || signalAnnouncedNs_ != 0) return;
  const auto [number, fatal] = held_signal::Current();
  if (number == 0) return;
  signalAnnouncedNs_ = NowNs();
  link_.Send(Json().Add("type", "signal").Add("number", number).Add("fatal", fatal).Finish());
}

}  // namespace uvscope
