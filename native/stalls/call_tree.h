#pragma once

#include <map>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "../json.h"
#include "sampler.h"

namespace uvscope {

// The stacks that were sampled in one stretch of time, over any number of the sampler's parts. It
// is written as `StackNode`s, which lib/loop/findings.ts describes.
class CallTree {
 public:
  static bool HasScript(const Sampler::Sample& sample);

  void AddSample(const Sampler::Sample& sample);
  // For a sample that an interrupt asked for.
  void AddInterrupt(const Sampler::Sample& sample);
  // For a sample that only says which code a collection is about to interrupt.
  void NoteStack(const Sampler::Sample& sample);
  // Must be called before the part that the samples came from is destroyed.
  void EndPart();

  void Write(Json& json) const;

 private:
  using V8Node = CpuProfiling::Node;

  struct Node {
    int caller;
    std::string name, url;
    int script, line, column;
    bool callback;
    unsigned samples = 0, collecting = 0, interrupts = 0;
    unsigned samplesInPart = 0, weightInPart = 0;
    std::map<int, int> lineTicks{};
  };

  int Find(const V8Node* node);

  std::vector<Node> nodes_;  // each after its caller
  std::map<std::tuple<int, int, int, int, std::string>, int> byIdentity_;
  std::unordered_map<const V8Node*, int> inPart_;
  int lastInScript_ = -1;          // the latest sample that had JavaScript on its stack
  unsigned collectingBefore_ = 0;  // the collector's samples before the first such
};

}  // namespace uvscope
