#include "stacks.h"

#include <algorithm>
#include <unordered_map>

#include "../probe/clock.h"

namespace uvscope {
namespace {

using Node = CpuProfiling::Node;

// The functions that some samples were in, each after its caller.
class Tree {
 public:
  // Returns the node's index, or -1 for the root, which stands for no function.
  int Add(const Node* node) {
    if (const auto known = indexes_.find(node); known != indexes_.end()) return known->second;
    const Node* caller = v8_.parent(node);
    if (caller == nullptr) return -1;
    const int callerIndex = Add(caller);
    nodes_.push_back({node, callerIndex});
    return indexes_[node] = static_cast<int>(nodes_.size() - 1);
  }

  void Write(Json& json) const {
    json.AddList("nodes", nodes_, [&](const Called& called) {
      const Node* node = called.node;
      json.Add("caller", called.caller).Add("name", v8_.name(node)).Add("url", v8_.url(node));
      json.Add("line", v8_.line(node)).Add("column", v8_.column(node));
      json.AddList("lineTicks", v8_.LineTicks(node), [&](const CpuProfiling::LineTick& tick) {
        json.Add("line", tick.line).Add("ticks", tick.ticks);
      });
    });
  }

 private:
  struct Called {
    const Node* node;
    int caller;
  };

  const CpuProfiling& v8_ = CpuProfiling::Get();
  std::unordered_map<const Node*, int> indexes_;
  std::vector<Called> nodes_;
};

}  // namespace

Stacks::Stacks(Napi::Env env, uint64_t intervalNs)
    : env_(env), profiler_(CpuProfiling::Get().New(Engine::Get().currentIsolate())) {
  const CpuProfiling& v8 = CpuProfiling::Get();
  v8.setIntervalUs(profiler_, static_cast<int>(intervalNs / 1000));
  v8.start(profiler_, Title(part_), true);
}

Stacks::~Stacks() {
  const Napi::HandleScope scope(env_);
  // V8 frees the profiles that have been stopped, but must not be left running one.
  if (running_) CpuProfiling::Get().stop(profiler_, Title(part_));
  CpuProfiling::Get().dispose(profiler_);
}

napi_value Stacks::Title(unsigned part) const {
  napi_value title = nullptr;
  napi_create_string_latin1(env_, part % 2 == 0 ? "even" : "odd", NAPI_AUTO_LENGTH, &title);
  return title;
}

void Stacks::Take(const std::vector<Spans::Kept>& stalls, bool last, Json& json) {
  const CpuProfiling& v8 = CpuProfiling::Get();
  const Napi::HandleScope scope(env_);
  // Starting a profiler that has no part running walks the whole heap, which is a stall of its own.
  // So the next part starts before this one stops.
  running_ = !last;
  if (running_) v8.start(profiler_, Title(part_ + 1), true);
  CpuProfiling::Profile* profile = v8.stop(profiler_, Title(part_++));
  if (profile == nullptr) return;

  struct Sample {
    int node;
    uint64_t timeNs;
    bool waiting;
  };
  std::vector<Sample> samples;
  Tree tree;
  for (int i = 0, count = stalls.empty() ? 0 : v8.sampleCount(profile); i < count; i++) {
    const uint64_t timeNs = 1000 * v8.sampleTimeUs(profile, i) - kEpochNs;
    const auto holds = [&](const Spans::Kept& in) { return timeNs - in.fromNs <= in.lengthNs; };
    if (std::none_of(stalls.begin(), stalls.end(), holds)) continue;
    if (const int node = tree.Add(v8.sample(profile, i)); node >= 0) {
      samples.push_back({node, timeNs, v8.sampleState(profile, i) == CpuProfiling::kInAtomicsWait});
    }
  }
  json.AddObject("stacks", [&] {
    tree.Write(json);
    json.AddList("samples", samples, [&](const Sample& sample) {
      json.Add("node", sample.node).Add("timeNs", sample.timeNs).Add("waiting", sample.waiting);
    });
  });
  v8.deleteProfile(profile);
}

}  // namespace uvscope
