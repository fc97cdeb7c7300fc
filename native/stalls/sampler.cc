#include "sampler.h"

#include <algorithm>
#include <csignal>
#include <string>
#include <utility>

#include "../probe/clock.h"
#include "../probe/uv_internals.h"

namespace uvscope {
namespace {

// A part ends every second, unless the thread is held in a native call. This bounds such a part.
constexpr unsigned kMostSamples = 1 << 16;

constexpr unsigned kCalmWeight = 4;

thread_local unsigned samplersOfThread = 0;
thread_local unsigned long addedFlags = 0;

}  // namespace

Sampler::Part::~Part() {
  if (profile_ != nullptr) CpuProfiling::Get().deleteProfile(profile_);
}

std::vector<Sampler::Sample> Sampler::Part::Since(uint64_t fromNs) const {
  const CpuProfiling& v8 = CpuProfiling::Get();
  std::vector<Sample> samples;
  for (int i = 0, count = profile_ == nullptr ? 0 : v8.sampleCount(profile_); i < count; i++) {
    const uint64_t timeNs = 1000 * v8.sampleTimeUs(profile_, i) + offsetNs_;
    if (timeNs >= fromNs) {
      samples.push_back({v8.sample(profile_, i), timeNs, v8.sampleState(profile_, i), weight_});
    }
  }
  std::stable_sort(samples.begin(), samples.end(),
                   [](const Sample& a, const Sample& b) { return a.timeNs < b.timeNs; });
  return samples;
}

bool Sampler::Available() {
  return Engine::Get().found() && CpuProfiling::Get().found() && StackSampling::Get().found();
}

Sampler::Sampler(Napi::Env env, uv_loop_t* loop, uint64_t intervalNs, bool rescuable)
    : env_(env),
      loop_(loop),
      profiler_(CpuProfiling::Get().New(Engine::Get().currentIsolate())),
      intervalNs_(intervalNs) {
  // The profiler's signal would end every sleep, and libuv would then count none of that time.
  if (samplersOfThread++ == 0) addedFlags = internals::BlockWhileAsleep(loop, SIGPROF);
  SetPace(weight_);
  part_ = Start(true);
  if (rescuable) spare_ = Start(false);
}

Sampler::~Sampler() {
  for (const CpuProfiling::Id id : {part_, spare_}) Stop(id, 0);
  CpuProfiling::Get().dispose(profiler_);
  if (--samplersOfThread == 0) internals::ClearFlags(loop_, addedFlags);
}

CpuProfiling::Id Sampler::Start(bool keepsSamples) {
  const Napi::HandleScope scope(env_);
  // Profiles that run at once need different titles, and V8 keeps every title for good.
  napi_value title = nullptr;
  napi_create_string_latin1(env_, std::to_string(starts_++ % 4).c_str(), NAPI_AUTO_LENGTH, &title);
  return CpuProfiling::Get()
      .start(profiler_, title, CpuProfiling::kLeafLines, keepsSamples, kMostSamples)
      .id;
}

Sampler::Part Sampler::Stop(CpuProfiling::Id id, unsigned weight) {
  const CpuProfiling& v8 = CpuProfiling::Get();
  const uint64_t beforeNs = NowNs();
  CpuProfiling::Profile* profile = id == 0 ? nullptr : v8.stop(profiler_, id);
  if (profile == nullptr) return {};
  // V8's clock is uv_hrtime's in whole microseconds, except that on macOS it stops while the
  // machine sleeps. The profile's end, which was a moment ago, shows by how much they differ.
  const int64_t endNs = 1000 * v8.endTimeUs(profile);
  const auto trueEndNs = std::clamp<int64_t>(endNs - kEpochNs, beforeNs, NowNs());
  return {profile, trueEndNs - endNs, weight};
}

// V8 takes the interval up as it starts a profile, by starting its sampling thread afresh.
void Sampler::SetPace(unsigned weight) {
  CpuProfiling::Get().setIntervalUs(profiler_, static_cast<int>(weight * intervalNs_ / 1000));
}

Sampler::Part Sampler::Take(bool alert) {
  const unsigned weight = alert ? 1 : kCalmWeight;
  SetPace(weight);
  // Starting a profiler that has nothing running walks the whole heap again, which is a stall of
  // its own. So the next part starts before this one stops.
  const CpuProfiling::Id ended = std::exchange(part_, Start(true));
  if (spare_ != 0) Stop(std::exchange(spare_, Start(false)), 0);
  return Stop(ended, std::exchange(weight_, weight));
}

Sampler::Part Sampler::TakeLast() { return Stop(std::exchange(part_, 0), weight_); }

}  // namespace uvscope
