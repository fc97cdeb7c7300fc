#include "call_tree.h"

#include <utility>

namespace uvscope {

// Returns the node's index, or -1 for the root, which stands for no function.
int CallTree::Find(const V8Node* node) {
  if (const auto known = inPart_.find(node); known != inPart_.end()) return known->second;
  const CpuProfiling& v8 = CpuProfiling::Get();
  const V8Node* parent = v8.parent(node);
  if (parent == nullptr) return -1;
  const int caller = Find(parent), script = v8.script(node);
  const int line = v8.line(node), column = v8.column(node);
  const auto [entry, isNew] =
      byIdentity_.try_emplace({caller, script, line, column, v8.name(node)}, nodes_.size());
  if (isNew) {
    const bool callback = v8.sourceType(node) == CpuProfiling::kCallback;
    nodes_.push_back({caller, v8.name(node), v8.url(node), script, line, column, callback});
  }
  return inPart_[node] = entry->second;
}

void CallTree::AddInterrupt(const Sampler::Sample& sample) {
  if (const int index = Find(sample.node); index >= 0) nodes_[index].interrupts++;
}

// V8 takes no stack during a collection, so that time is laid at the code that was running around
// it.
void CallTree::AddSample(const Sampler::Sample& sample) {
  if (sample.state == CpuProfiling::kCollecting) {
    (lastInScript_ < 0 ? collectingBefore_ : nodes_[lastInScript_].collecting) += sample.weight;
    return;
  }
  const int index = Find(sample.node);
  if (index < 0) return;
  nodes_[index].samples += sample.weight;
  nodes_[index].weightInPart += sample.weight;
  nodes_[index].samplesInPart++;
  NoteStack(sample);
}

void CallTree::NoteStack(const Sampler::Sample& sample) {
  if (!HasScript(sample)) return;
  lastInScript_ = Find(sample.node);
  nodes_[lastInScript_].collecting += std::exchange(collectingBefore_, 0);
}

bool CallTree::HasScript(const Sampler::Sample& sample) {
  const CpuProfiling& v8 = CpuProfiling::Get();
  const V8Node* node = sample.node;
  while (node != nullptr && v8.script(node) == 0) node = v8.parent(node);
  return node != nullptr;
}

// V8 counts a function's lines for a whole part, which has samples from before this stretch too.
// A line is credited only with the ticks that those cannot account for.
void CallTree::EndPart() {
  for (const auto& [v8Node, index] : std::exchange(inPart_, {})) {
    Node& node = nodes_[index];
    const int own = static_cast<int>(std::exchange(node.samplesInPart, 0));
    const int weight = static_cast<int>(std::exchange(node.weightInPart, 0));
    if (own == 0) continue;
    std::map<int, int> ticks;
    int others = -own;
    for (const auto& [line, count] : CpuProfiling::Get().LineTicks(v8Node)) {
      ticks[line] += count;
      others += count;
    }
    for (const auto& [line, count] : ticks) {
      if (count > others) node.lineTicks[line] += weight * (count - std::max(others, 0)) / own;
    }
  }
}

void CallTree::Write(Json& json) const {
  json.Add("collectingAlone", collectingBefore_);
  json.AddList("nodes", nodes_, [&](const Node& node) {
    json.Add("caller", node.caller).Add("name", node.name).Add("url", node.url);
    json.Add("script", node.script).Add("line", node.line).Add("column", node.column);
    json.Add("callback", node.callback).Add("samples", node.samples);
    json.Add("collecting", node.collecting).Add("interrupts", node.interrupts);
    json.AddList("lineTicks", node.lineTicks, [&](const auto& ticks) {
      json.Add("line", ticks.first).Add("ticks", ticks.second);
    });
  });
}

}  // namespace uvscope
