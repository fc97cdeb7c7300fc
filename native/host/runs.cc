#include "runs.h"

#include <algorithm>

namespace uvscope {

void Runs::Add(RunFrame frame) {
  // This is slow to find out, so it is asked only when the run is not the one seen last.
  const bool same = !frames_.empty() && frames_.back().base() == frame.base();
  frame.nested = same ? frames_.back().nested : frame.IsCalledByAddon();
  if (!frame.nested) beforeNodesRun_ = false;
  // Whatever was at this depth or deeper has returned.
  while (!frames_.empty() && frames_.back().base() <= frame.base()) frames_.pop_back();
  frames_.push_back(frame);
  latestBase_ = frame.base();
}

Phase Runs::LatestPhase() const {
  const uintptr_t* base = latestBase_;
  const Survey::Site* site =
      base == nullptr ? nullptr : survey_.Find(RunFrame::SiteFromAnotherThread(base));
  return site == nullptr ? Phase::kUnknown : site->phase;
}

const Survey::Site* Runs::AtNewMarker(Phase phase, const void* here, bool inUsualRun) {
  Seen& seen = seen_[Index(phase)];
  if (!inUsualRun) {
    const std::optional<RunFrame> frame = RunFrame::Unwind();
    if (!frame || !stack_.Holds(here)) {
      trusted_ = false;
      return nullptr;
    }
    if (frames_.empty() || frames_.back().base() != frame->base()) seen_ = {};
    Add(*frame);
    if (!frames_.back().nested) outermost_ = RunFrame::Outermost(here, stack_);
    seen.here = here;
  }
  seen.site = survey_.Find(frames_.back().Site(here));
  if (seen.site != nullptr && seen.site->phase == phase) return seen.site;
  seen.site = nullptr;
  trusted_ = false;
  return nullptr;
}

// Visits what look like frames of uv_run. Frames have gaps that hold old data, so some are not.
template <typename Visit>
void Runs::Scan(const void* from, const uintptr_t* to, Visit visit) const {
  const size_t bytes = survey_.runFrameBytes;
  to = std::min(to, stack_.top - bytes / sizeof *to);
  while (const std::optional<RunFrame> frame = RunFrame::Above(from, to, bytes)) {
    if (const Survey::Site* site = survey_.Find(frame->Site(from))) visit(*frame, *site);
    from = frame->base();
  }
}

bool Runs::Search(const void* here) {
  frames_.clear();
  seen_ = {};
  bool nested = false;
  Scan(here, stack_.top, [&](const RunFrame& frame, const Survey::Site&) {
    // Node calls uv_run from one depth only, and its next call there overwrites the evidence.
    if (frame.IsCalledByNode()) frames_.assign(1, frame);
    nested = nested || frame.IsCalledByAddon();
  });
  knowsNodesRun_ = !frames_.empty();
  return knowsNodesRun_ && !nested;
}

const RunFrame* Runs::Innermost(const void* here) const {
  for (auto frame = frames_.rbegin(); frame != frames_.rend(); ++frame) {
    if (frame->IsLive(here)) return &*frame;
  }
  return nullptr;
}

int Runs::NestedRuns(const void* here) const {
  const auto counts = [&](const RunFrame& frame) { return frame.nested && frame.IsLive(here); };
  return static_cast<int>(std::count_if(frames_.begin(), frames_.end(), counts));
}

bool Runs::HasUnmarkedRun(const void* here, const RunFrame* frame, const Survey::Site* site) const {
  // What uv_run calls has a large frame in poll, and no other run can be inside that.
  const uintptr_t* end =
      frame == nullptr ? stack_.top : frame->base() - site->calleeBytes / sizeof *end;
  bool found = false;
  Scan(here, end, [&](const RunFrame& other, const Survey::Site& at) {
    // A run that has returned leaves a site from after poll in its slot, so this one is live.
    found = found || (!at.late && other.IsCalledByAddon());
  });
  return found;
}

}  // namespace uvscope
