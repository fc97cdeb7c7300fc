#pragma once

#include <napi.h>

#include <atomic>
#include <mutex>
#include <optional>
#include <thread>

#include "../child/link.h"
#include "../host/host.h"
#include "figures.h"
#include "stacks.h"

namespace uvscope {

// Profiles one thread's loop, and sends what it finds to uvscope in chunks: after each stall, every
// few seconds, and at the end. lib/profile/messages.ts describes them.
//
// It needs no JavaScript for that, so it can report a script that never yields and a worker that is
// terminated. A thread of its own, the watchdog, takes uvscope's orders, asks V8 for interrupts,
// and makes the last report if the loop's thread is blocked in a native call.
class Profiler final : Sink {
 public:
  struct Options {
    double stallNs;     // infinite if stalls are not wanted
    double shortestNs;  // the shortest span for a timeline; infinite if there is to be none
    bool holdsSignals;
  };

  // `onStopped` is called from poll once uvscope has ordered a stop, if the loop gets there.
  Profiler(Host& host, Link& link, const Options& options, Napi::Function onStopped);
  ~Profiler() override;

  // Makes the last report of a thread that is ending by itself.
  void OnExit();

 private:
  enum class Stage : uint8_t { kWatching, kStopWanted, kEnded };

  // These run on the loop's thread.
  void OnEntry(Position position, uint64_t timeNs, uint64_t sleptNs) override;
  void OnInterrupt(void* isolate);
  void OnWake();
  void End(const char* end);
  void AwaitFatalSignal();

  // These run on the watchdog's.
  void Watch(void* isolate);
  void WantStop();
  void ReportBlocked();

  // These need `mutex_`.
  void Report(const char* end, bool onLoopsThread);
  void AnnounceSignal();
  Entry Now();

  Host& host_;
  Link& link_;
  const Options options_;
  const uint64_t intervalNs_;
  const int signalNotice_;  // -1 unless this profiler holds signals
  const Napi::FunctionReference onStopped_;
  const Marker<uv_async_t> wake_;
  std::optional<Stacks> stacks_;  // for the loop's thread only

  std::mutex mutex_;  // guards this group
  Figures figures_;
  Stage stage_ = Stage::kWatching;
  uint64_t stopWantedNs_ = 0;
  uint64_t signalAnnouncedNs_ = 0;  // 0 unless uvscope has been told of the signal that is held
  uint64_t chunkNs_;
  uint64_t nextChunkNs_;

  std::atomic<bool> interruptWaiting_{false};
  std::atomic<bool> quitting_{false};
  std::thread watchdog_;
};

}  // namespace uvscope
