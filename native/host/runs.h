#pragma once

#include <array>
#include <atomic>
#include <vector>

#include "../probe/survey.h"

namespace uvscope {

// The calls of uv_run on the host's loop: Node's own, and any that another addon nests inside it.
// `here` is always the asking function's frame address.
class Runs {
 public:
  explicit Runs(const Survey& survey) : survey_(survey), stack_(Stack::OfThisThread()) {}

  // False too on a coroutine's stack, from where a scan would cross memory that is not mapped, and
  // under a frame that hides its callers. Nothing else may be asked from such a place.
  bool ReadableFrom(const void* here) {
    if (!stack_.Holds(here) || survey_.sites.empty()) return false;
    const void* outermost = RunFrame::Outermost(here, stack_);
    if (outermost_ == nullptr) outermost_ = outermost;
    return outermost == outermost_;
  }

  // Called as the probe attaches. `beforeLoop` says that Node has not yet started the loop.
  void Restart(bool trusted, bool beforeLoop) {
    trusted_ = trusted;
    knowsNodesRun_ = beforeNodesRun_ = beforeLoop;
  }
  // Whether the stack may be believed: it is readable, and has agreed with every marker.
  bool trusted() const { return trusted_; }

  // Whether Node's own run is among the known ones whenever it is on the stack. Only then does
  // finding no run mean that the thread is outside the loop.
  bool knowsNodesRun() const { return knowsNodesRun_; }
  void NoteOutsideLoop() {
    knowsNodesRun_ = true;
    beforeNodesRun_ = false;
  }
  // Whether Node has yet to start the loop, though another addon may have run it.
  bool beforeNodesRun() const { return beforeNodesRun_; }

  // Notes the run that is calling the marker of `phase`, and returns its site. If the stack
  // disagrees with the marker, it returns null and is no longer trusted.
  const Survey::Site* AtMarker(Phase phase, const void* here) {
    // Unwinding is slow. A marker at its usual depth is being called by the usual run.
    const Seen& seen = seen_[Index(phase)];
    const bool usual = seen.here == here && frames_.back().IsLive(here);
    if (usual && seen.site != nullptr && seen.site->address == frames_.back().Site(here))
      return seen.site;
    return AtNewMarker(phase, here, usual);
  }

  // Whether the latest marker was called by Node's own run, with no other around it.
  bool IsOnlyNodesRun() const { return frames_.size() == 1 && !frames_[0].nested && trusted(); }

  // Looks for Node's run without a marker's help. False unless it is found, and is the innermost.
  bool Search(const void* here);

  // The innermost known run that has not returned, or null.
  const RunFrame* Innermost(const void* here) const;

  // How many of the known runs that have not returned were nested by another addon.
  int NestedRuns(const void* here) const;

  // The phase of the innermost run that a marker has seen. Any thread may ask, but the answer is
  // `unknown` where only the run's own thread can read its site.
  Phase LatestPhase() const;

  // Whether an addon has started a run inside `frame` (or null) that has yet to reach a marker.
  bool HasUnmarkedRun(const void* here, const RunFrame* frame, const Survey::Site* site) const;

 private:
  struct Seen {
    const void* here;
    const Survey::Site* site;
  };

  template <typename Visit>
  void Scan(const void* from, const uintptr_t* to, Visit visit) const;
  const Survey::Site* AtNewMarker(Phase phase, const void* here, bool inUsualRun);
  void Add(RunFrame frame);

  const Survey& survey_;
  const Stack stack_;
  const void* outermost_ = nullptr;  // as seen from Node's run, or else by the first to ask
  std::atomic<bool> trusted_{false};
  bool knowsNodesRun_ = false;
  bool beforeNodesRun_ = false;
  std::atomic<const uintptr_t*> latestBase_{nullptr};
  std::vector<RunFrame> frames_;                  // outermost first
  std::array<Seen, Index(Phase::kMain)> seen_{};  // by each marker, of frames_.back()
};

}  // namespace uvscope
