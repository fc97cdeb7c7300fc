#pragma once

#include <napi.h>

#include <atomic>
#include <mutex>
#include <optional>
#include <thread>

#include "../child/link.h"
#include "../host/host.h"
#include "../stalls/stall_watch.h"
#include "figures.h"

namespace uvscope {

// Sends one thread's figures to uvscope in chunks: after each stall, every few seconds, and at the
// end. lib/child/chunk.ts describes them.
//
// It needs no JavaScript for that, so it can report a script that never yields and a worker that is
// terminated; the last chunk has the findings that JavaScript could not take. A thread of its own
// takes uvscope's orders, and makes the last report if the loop's thread is in a native call.
class Profiler final : StallWatch::Tap {
 public:
  struct Options {
    double shortestNs;  // the shortest span for a timeline; infinite if there is to be none
    bool holdsSignals;
  };

  // `onStopped` is called from poll once uvscope has ordered a stop, if the loop gets there.
  Profiler(Host& host, std::shared_ptr<StallWatch> watch, Link& link, const Options& options,
           Napi::Function onStopped);
  ~Profiler();

  // Says that this much of the visit that has just given a finding was spent loading modules.
  void LeaveOutStartup(double ns);
  // Makes the last report of a thread that is ending by itself.
  void OnExit();

 private:
  enum class Stage : uint8_t { kWatching, kStopWanted, kEnded };

  // These run on the loop's thread.
  void OnEntry(const Entry& entry, const Stretches::Move* move, bool found) override;
  void LeaveOut(uint64_t ns) override;
  void OnInterrupt();
  void OnWake();
  void End(const char* end);
  void AwaitFatalSignal();

  // This runs on the profiler's own.
  void TakeOrders();

  // These need `mutex_`.
  void WantStop();
  void Report(const char* end, bool onLoopsThread);
  void AnnounceSignal();

  Host& host_;
  const std::shared_ptr<StallWatch> watch_;
  Link& link_;
  const int signalNotice_;  // -1 unless this profiler holds signals
  const Napi::FunctionReference onStopped_;
  const Marker<uv_async_t> wake_;
  Interrupter interrupter_{[this] { OnInterrupt(); }};

  std::mutex mutex_;  // guards this group
  Figures figures_;
  Stage stage_ = Stage::kWatching;
  bool found_ = false;  // whether there has been a finding since the last chunk
  uint64_t stopWantedNs_ = 0;
  uint64_t signalAnnouncedNs_ = 0;  // 0 unless uvscope has been told of the signal that is held
  uint64_t chunkNs_;
  uint64_t nextChunkNs_;

  std::atomic<bool> quitting_{false};
  std::thread thread_;
};

}  // namespace uvscope
