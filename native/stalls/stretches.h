#pragma once

#include <optional>
#include <string>
#include <vector>

#include "../probe/sink.h"
#include "call_tree.h"
#include "spin.h"
#include "witness.h"

namespace uvscope {

// Cuts a long visit into stretches of unbroken work, and writes each long one down with all that
// was sampled and noted in it. A visit is cut where the loop went to another place with no entry to
// show it, around uvscope's own work, and where a pool's worker waited for its next task.
//
// Its owner does the locking.
class Stretches {
 public:
  // A thread that is stopped after this much work in one phase is stuck, however long a stall must
  // be.
  static constexpr double kStuckNs = 100e6;

  // A visit so far.
  struct Visit {
    Entry entry, now;
    double notableNs;  // the shortest stretch that is written down
    bool starting;     // whether the program is still starting up
  };
  // The loop was seen in `position` from `timeNs` on, in the visit that was entered at `entryNs`.
  struct Move {
    uint64_t entryNs;
    Position position;
    uint64_t timeNs;
  };
  enum class Ending : uint8_t { kGoesOn, kEnded, kCutShort };

  // `witness` is null where V8 cannot be asked.
  Stretches(Witness* witness, uint64_t intervalNs, bool waitsForTasks)
      : witness_(witness), intervalNs_(intervalNs), waitsForTasks_(waitsForTasks) {}

  // Takes in the samples from `sinceNs` on, and ends the stretches that are over.
  void Collect(const Visit& visit, const Sampler::Part& part, uint64_t sinceNs, Ending ending);
  void AddSpin(Spin& spin);

  // When the visit's last stretch began.
  uint64_t FromNs(const Visit& visit) const {
    return std::max(cutNs_, visit.entry.timeNs + Span(visit.entry, visit.now).sleptNs);
  }
  void StartAt(uint64_t timeNs) { cutNs_ = timeNs; }
  // Whether the thread was waiting for a task when it was last sampled.
  bool IsWaiting(const Entry& entry) const { return waiting_ && entryNs_ == entry.timeNs; }

  // If the thread has waited for tasks in the visit, how much of that is not its longest stretch.
  uint64_t TakeBetweenTasksNs(const Visit& visit) {
    return std::exchange(waited_, false) ? Since(longestNs_, Span(visit.entry, visit.now).workNs)
                                         : 0;
  }

  const Move* MoveIn(const Entry& entry) const {
    return move_ && move_->entryNs == entry.timeNs ? &*move_ : nullptr;
  }
  void NoteMove(const Move& move) { move_ = move; }

  size_t count() const { return count_; }
  // Returns the findings since the last call, as a JSON array.
  std::string Take();
  // Those of the findings that were taken last, in order.
  std::vector<Contexts::Seen> TakeContexts() { return std::exchange(takenContexts_, {}); }

 private:
  void ApplyMove(const Visit& visit, uint64_t untilNs);
  void End(const Visit& visit, uint64_t toNs, bool stuck);
  void Add(Json& finding);

  Witness* const witness_;
  const uint64_t intervalNs_;
  const bool waitsForTasks_;

  std::optional<uint64_t> entryNs_;  // of the visit that this group is about
  Position position_{};
  bool moved_ = false;
  CallTree stacks_;
  unsigned collectorSteps_ = 0;
  uint64_t workedUntilNs_ = 0, longestNs_ = 0;
  bool waiting_ = false, waited_ = false;

  uint64_t cutNs_ = 0;
  std::optional<Move> move_;

  std::string findings_;
  size_t count_ = 0;
  std::vector<Contexts::Seen> contexts_, takenContexts_;
};

}  // namespace uvscope
