#pragma once

#include <napi.h>
#include <uv.h>

#include <vector>

#include "../host/engine.h"

namespace uvscope {

// V8's CPU profiler, taken in parts so that memory stays bounded. It runs no JavaScript, so it can
// be used in an interrupt and while a worker is being terminated.
//
// It is the only way to see what called a native function that is still running: an interrupt
// waits for that to return.
class Sampler {
 public:
  struct Sample {
    const CpuProfiling::Node* node;
    uint64_t timeNs;
    uint16_t state;  // one of CpuProfiling's
  };

  // The samples of one stretch of time. Their nodes last as long as it does.
  class Part {
   public:
    Part(CpuProfiling::Profile* profile, int64_t offsetNs)
        : profile_(profile), offsetNs_(offsetNs) {}
    ~Part();
    Part(const Part&) = delete;
    Part& operator=(const Part&) = delete;

    // In order of time.
    std::vector<Sample> Since(uint64_t fromNs) const;

   private:
    CpuProfiling::Profile* const profile_;
    const int64_t offsetNs_;  // what V8's clock lacks of ours
  };

  static bool Available();

  // Starting walks the whole heap. With `rescuable`, TakeLast() may be called from another thread.
  Sampler(Napi::Env env, uv_loop_t* loop, uint64_t intervalNs, bool rescuable);
  ~Sampler();
  Sampler(const Sampler&) = delete;
  Sampler& operator=(const Sampler&) = delete;

  // Ends the running part and starts the next.
  Part Take();
  // After this only the destructor may be called.
  Part TakeLast();

 private:
  CpuProfiling::Id Start(bool keepsSamples);
  Part Stop(CpuProfiling::Id id);

  const Napi::Env env_;
  uv_loop_t* const loop_;
  CpuProfiling::Profiler* const profiler_;
  unsigned starts_ = 0;
  CpuProfiling::Id part_ = 0;
  // Stopping the only running profile changes the isolate, which only its own thread may do. While
  // this one runs too, stopping the other touches nothing but V8's list of profiles, under its
  // lock.
  CpuProfiling::Id spare_ = 0;
};

}  // namespace uvscope
