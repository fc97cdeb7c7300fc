#include "stretches.h"

#include <cmath>
#include <string_view>

namespace uvscope {
namespace {

// A pool's worker waits for its next task in Atomics.wait, with only the pool's code on its stack.
bool IsWaitForTask(const Sampler::Sample& sample) {
  if (sample.state != CpuProfiling::kInAtomicsWait) return false;
  const CpuProfiling& v8 = CpuProfiling::Get();
  for (const CpuProfiling::Node* node = sample.node; node != nullptr; node = v8.parent(node)) {
    const std::string_view url = v8.url(node);
    if (!url.empty() && url.rfind("node:", 0) != 0 && url.find("/node_modules/") == url.npos) {
      return false;
    }
  }
  return true;
}

}  // namespace

void Stretches::Collect(const Visit& visit, const Sampler::Part& part, uint64_t sinceNs,
                        Ending ending) {
  if (std::exchange(entryNs_, visit.entry.timeNs) != visit.entry.timeNs) {
    position_ = visit.entry.position;
    moved_ = waiting_ = waited_ = false;
    stacks_ = {};
    collectorSteps_ = 0;
    workedUntilNs_ = longestNs_ = 0;
  }
  // The signal that was blocked during a sleep is delivered as that ends, and shows no work.
  const uint64_t wokeNs = visit.entry.timeNs + Span(visit.entry, visit.now).sleptNs;
  for (Sampler::Sample sample : part.Since(std::max({sinceNs, cutNs_, visit.entry.timeNs}))) {
    if (sample.timeNs > visit.now.timeNs) break;
    ApplyMove(visit, sample.timeNs);
    const Witness::Sampled how = witness_->HowSampled(sample.timeNs);
    if (how == Witness::Sampled::kPromptly) stacks_.AddInterrupt(sample);
    if (how == Witness::Sampled::kBeforeCollection) stacks_.NoteStack(sample);
    if (how != Witness::Sampled::kByTimer) continue;

    if (waitsForTasks_ && IsWaitForTask(sample)) {
      if (!std::exchange(waiting_, true)) End(visit, workedUntilNs_, false);
      cutNs_ = sample.timeNs;
      waited_ = true;
    } else if (sample.timeNs > wokeNs + intervalNs_ / 2 ||
               sample.state == CpuProfiling::kCollecting || CallTree::HasScript(sample)) {
      if (std::exchange(waiting_, false))
        cutNs_ = std::max(cutNs_, sample.timeNs - sample.weight * intervalNs_);
      workedUntilNs_ = sample.timeNs;
      // It cannot stand for time before the stretch.
      sample.weight =
          std::min<uint64_t>(sample.weight, 1 + Since(FromNs(visit), sample.timeNs) / intervalNs_);
      stacks_.AddSample(sample);
      const bool isStep =
          sample.state == CpuProfiling::kCollecting && !witness_->WasPaused(sample.timeNs);
      if (isStep) collectorSteps_ += sample.weight;
    }
  }
  ApplyMove(visit, visit.now.timeNs);
  if (ending != Ending::kGoesOn && !waiting_) {
    End(visit, visit.now.timeNs, ending == Ending::kCutShort);
  }
  stacks_.EndPart();
  if (witness_ != nullptr) witness_->DropUntil(FromNs(visit));
}

void Stretches::ApplyMove(const Visit& visit, uint64_t untilNs) {
  const Move* move = MoveIn(visit.entry);
  if (move == nullptr || move->timeNs > untilNs) return;
  if (!std::exchange(moved_, true)) End(visit, move->timeNs, false);
  position_ = move->position;
}

void Stretches::End(const Visit& visit, uint64_t toNs, bool stuck) {
  const uint64_t fromNs = FromNs(visit);
  longestNs_ = std::max(longestNs_, Since(fromNs, toNs));
  if (Since(fromNs, toNs) >= std::min(visit.notableNs, stuck ? kStuckNs : HUGE_VAL)) {
    Json json;
    json.Add("kind", "work").Add("position", position_.Packed()).Add("fromNs", fromNs);
    json.Add("lengthNs", toNs - fromNs).Add("starting", visit.starting).Add("stuck", stuck);
    stacks_.EndPart();
    stacks_.Write(json);
    if (witness_ != nullptr) {
      json.AddObject("notes", [&] {
        witness_->Write(fromNs, toNs, json);
        json.Add("collectorSteps", collectorSteps_);
        const std::vector<Contexts::Seen> seen = witness_->contexts().Within(fromNs, toNs);
        json.AddList("contexts", seen,
                     [&](const Contexts::Seen& each) { json.Add("ns", each.ns); });
        contexts_.insert(contexts_.end(), seen.begin(), seen.end());
      });
    }
    Add(json);
  }
  stacks_ = {};
  collectorSteps_ = 0;
  cutNs_ = std::max(fromNs, toNs);
}

void Stretches::AddSpin(Spin& spin) {
  Json json;
  spin.Write(json);
  Add(json);
}

void Stretches::Add(Json& finding) {
  findings_.append(count_++ == 0 ? "" : ",").append(finding.Finish());
}

std::string Stretches::Take() {
  count_ = 0;
  takenContexts_ = std::exchange(contexts_, {});
  return '[' + std::exchange(findings_, {}) + ']';
}

}  // namespace uvscope
