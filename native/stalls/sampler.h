#pragma once

#include <napi.h>
#include <uv.h>

#include <optional>
#include <utility>
#include <vector>

#include "../host/engine.h"

namespace uvscope {

// V8's CPU profiler, taken in parts so that memory stays bounded. It runs no JavaScript, so it can
// be used in an interrupt and while a worker is being terminated.
//
// It is the only way to see what called a native function that is still running: an interrupt
// waits for that to return. So it must always run, but each sample wakes a thread and signals
// another. It samples seldom until it is told to be alert.
class Sampler {
 public:
  // How far a sample's time may be out, since V8's are in whole microseconds.
  static constexpr uint64_t kRoundingNs = 2000;

  struct Sample {
    const CpuProfiling::Node* node;
    uint64_t timeNs;
    uint16_t state;   // one of CpuProfiling's
    unsigned weight;  // how many of the alert intervals it stands for
  };

  // The samples of one stretch of time. Their nodes last as long as it does.
  class Part {
   public:
    Part() = default;
    Part(CpuProfiling::Profile* profile, int64_t offsetNs, unsigned weight)
        : profile_(profile), offsetNs_(offsetNs), weight_(weight) {}
    ~Part();
    Part(Part&& other)
        : profile_(std::exchange(other.profile_, nullptr)),
          offsetNs_(other.offsetNs_),
          weight_(other.weight_) {}

    // In order of time.
    std::vector<Sample> Since(uint64_t fromNs) const;
    bool OpensBy(uint64_t timeNs) const;

   private:
    CpuProfiling::Profile* profile_ = nullptr;
    const int64_t offsetNs_ = 0;  // what V8's clock lacks of ours
    const unsigned weight_ = 1;
  };

  static bool Available();

  // `intervalNs` is the alert one. Starting walks the whole heap. With `rescuable`, TakeLast() may
  // be called from another thread.
  Sampler(Napi::Env env, uv_loop_t* loop, uint64_t intervalNs, bool rescuable);
  ~Sampler();
  Sampler(const Sampler&) = delete;
  Sampler& operator=(const Sampler&) = delete;

  // Ends the running part and starts the next.
  Part Take(bool alert);
  bool alert() const { return weight_ == 1; }
  // After this only the destructor may be called.
  Part TakeLast();

 private:
  CpuProfiling::Id Start(bool keepsSamples);
  Part Stop(CpuProfiling::Id id, unsigned weight);
  void Begin(unsigned weight);

  const Napi::Env env_;
  uv_loop_t* const loop_;
  CpuProfiling::Profiler* const profiler_;
  const uint64_t intervalNs_;
  const bool rescuable_;
  unsigned weight_ = 1;
  unsigned starts_ = 0;
  uint64_t begunNs_ = 0;
  std::optional<uint64_t> missedSinceNs_;  // the end of the first part to lack its opening sample
  CpuProfiling::Id part_ = 0;
  // Stopping the only running profile changes the isolate, which only its own thread may do. While
  // this one runs too, stopping the other touches nothing but V8's list of profiles, under its
  // lock.
  CpuProfiling::Id spare_ = 0;
};

}  // namespace uvscope
