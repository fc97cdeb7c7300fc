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

bool Sampler::Part::OpensBy(uint64_t timeNs) const {
  const std::vector<Sample> samples = Since(0);
  return !samples.empty() && samples.front().timeNs <= timeNs + kRoundingNs;
}

bool Sampler::Available() {
  return Engine::Get().found() && CpuProfiling::Get().found() && StackSampling::Get().found();
}

Sampler::Sampler(Napi::Env env, uv_loop_t* loop, uint64_t intervalNs, bool rescuable)
    : env_(env),
      loop_(loop),
      profiler_(CpuProfiling::Get().New(Engine::Get().currentIsolate())),
      intervalNs_(intervalNs),
      rescuable_(rescuable) {
  // The profiler's signal would end every sleep, and libuv would then count none of that time.
  if (samplersOfThread++ == 0) addedFlags = internals::BlockWhileAsleep(loop, SIGPROF);
  Begin(1);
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

// V8 takes a new interval up as it starts a profile.
void Sampler::Begin(unsigned weight) {
  weight_ = weight;
  CpuProfiling::Get().setIntervalUs(profiler_, static_cast<int>(weight * intervalNs_ / 1000));
  part_ = Start(true);
  begunNs_ = NowNs();
  if (rescuable_) spare_ = Start(false);
}

// Under load V8's sampling thread can lose its place in the queue of samples that were asked for.
// It then uses a whole core, and keeps every later one for good. Each part begins with such a
// sample, so their absence shows it. Stopping all profiles makes V8 start afresh, but that is not
// done every time: it is slower, and breaks up the allocator's memory.
Sampler::Part Sampler::Take(bool alert) {
  constexpr uint64_t kJammedNs = 2000000000;
  const CpuProfiling::Id ended = part_, spare = spare_;
  const unsigned weight = weight_, nextWeight = alert ? 1 : kCalmWeight;
  const uint64_t begunNs = begunNs_;
  const bool jammed = missedSinceNs_ && NowNs() > *missedSinceNs_ + kJammedNs;
  if (!jammed) Begin(nextWeight);
  Stop(spare, 0);
  Part part = Stop(ended, weight);
  if (jammed) Begin(nextWeight);
  if (jammed || part.OpensBy(begunNs)) {
    missedSinceNs_.reset();
  } else if (!missedSinceNs_ && begunNs_ > begunNs + 3 * weight * intervalNs_) {
    missedSinceNs_ = begunNs_;
  }
  return part;
}

Sampler::Part Sampler::TakeLast() { return Stop(std::exchange(part_, 0), weight_); }

}  // namespace uvscope
