#pragma once

#include <napi.h>

#include <vector>

#include "../host/engine.h"
#include "../json.h"
#include "spans.h"

namespace uvscope {

// V8's CPU profiler, taken in parts so that memory stays bounded. It runs no JavaScript, so it can
// be used in an interrupt and while a worker is being terminated, but only on the isolate's thread.
class Stacks {
 public:
  static bool Available() { return Engine::Get().found() && CpuProfiling::Get().found(); }

  Stacks(Napi::Env env, uint64_t intervalNs);
  ~Stacks();
  Stacks(const Stacks&) = delete;
  Stacks& operator=(const Stacks&) = delete;

  // Writes the samples since the last call that fall within `stalls`, and the functions in them.
  // After the `last` part only the destructor may be called.
  void Take(const std::vector<Spans::Kept>& stalls, bool last, Json& json);

 private:
  napi_value Title(unsigned part) const;

  const Napi::Env env_;
  CpuProfiling::Profiler* const profiler_;
  unsigned part_ = 0;
  bool running_ = true;
};

}  // namespace uvscope
