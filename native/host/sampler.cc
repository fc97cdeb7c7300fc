#include "sampler.h"

#include <chrono>
#include <utility>

#include "../caller.h"
#include "engine.h"
#include "host.h"

namespace uvscope {

thread_local Sampler* Sampler::current_ = nullptr;

Sampler::Sampler(Host& host, Napi::Float64Array cells, uint64_t intervalNs, Napi::Function stop)
    : host_(host),
      keep_(Napi::Persistent(cells)),
      cells_(cells.Data()),
      size_(cells.ElementLength()),
      intervalNs_(intervalNs),
      stop_(Napi::Persistent(stop)) {
  if (!Engine::Get().found() || size_ < kList) return;
  current_ = this;
  thread_ = std::thread(&Sampler::Run, this, Engine::Get().currentIsolate());
}

Sampler::~Sampler() {
  current_ = nullptr;
  stopping_ = true;
  if (thread_.joinable()) thread_.join();
}

void Sampler::Run(void* isolate) {
  while (!stopping_) {
    std::this_thread::sleep_for(std::chrono::nanoseconds(intervalNs_));
    cells_[kPhaseNow] = Index(host_.PhaseFromAnotherThread());
    cells_[kSleptNow] = ToCell(host_.sleep().SleptNs());
    if (requested_.exchange(true)) continue;
    Engine::Get().requestInterrupt(
        isolate,
        [](void* interrupted, void*) {
          if (current_ != nullptr) current_->Sample(interrupted);
        },
        nullptr);
  }
}

// A native call holds an interrupt up until it returns, so a sample stands for all the time since
// the one before it in the same span.
void Sampler::Sample(void* isolate) {
  const uint64_t nowNs = uv_hrtime();
  requested_ = false;
  if (std::exchange(cells_[kStopWanted], 0) != 0) {
    // The way into a script that never yields; the inspector runs JavaScript from an interrupt too.
    const Napi::HandleScope scope(stop_.Env());
    Caller(stop_.Env(), stop_.Value(), false)(0);  // destroys this
    return;
  }
  const Entry& open = host_.probe().lastEntry();
  const uint64_t workFromNs = open.timeNs + (host_.sleep().SleptNs() - open.sleptNs);
  if (nowNs < workFromNs + intervalNs_) return;

  const Engine& engine = Engine::Get();
  const double position = host_.Where();
  const double job = engine.runsMicrotasks(isolate) ? kMicrotask : engine.executionAsyncId(isolate);
  double* next = cells_ + kList + 4 * static_cast<size_t>(cells_[kCount]);
  const bool continues = next > cells_ + kList && next[-3] >= ToCell(workFromNs);
  if (continues && next[-2] == position && next[-1] == job) {
    next[-3] = ToCell(nowNs);
  } else if (next + 4 <= cells_ + size_) {
    next[0] = continues ? next[-3] : ToCell(workFromNs);
    next[1] = ToCell(nowNs);
    next[2] = position;
    next[3] = job;
    cells_[kCount] += 1;
  }
}

}  // namespace uvscope
