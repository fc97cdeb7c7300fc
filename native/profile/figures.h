#pragma once

#include <memory>
#include <optional>

#include "../probe/monitor.h"
#include "../stalls/stretches.h"
#include "spans.h"

namespace uvscope {

// All that the profiler has measured of one loop, but for its stalls. Its owner does the locking.
class Figures {
 public:
  Figures(uv_loop_t* loop, double shortestNs, const Entry& now)
      : monitor_(*cells_, now, PoolMeter::OfThisThread(loop)), spans_(shortestNs, now) {}

  // A visit that gave a finding is counted only at the next call, as it may prove to be start-up.
  void OnEntry(const Entry& entry, const Stretches::Move* move, bool found) {
    CountHeld();
    if (move != nullptr) spans_.OnEntry({move->position, move->timeNs, entry.sleptNs});
    spans_.OnEntry(entry);
    if (found)
      held_ = entry;
    else
      monitor_.Count(entry);
    if (entry.position.phase == Phase::kPoll) monitor_.TendPool(entry.timeNs);
  }

  // Leaves that much out of the visit that has just given a finding.
  void LeaveOutOfLast(uint64_t ns) {
    if (held_) monitor_.LeaveOut(ns);
  }

  // Leaves that much out of the running phase.
  void LeaveOut(uint64_t ns) {
    CountHeld();
    monitor_.LeaveOut(ns);
    spans_.LeaveOut(ns);
  }

  // Only the loop's thread may call this.
  void Refresh(const Entry& now) { monitor_.Refresh(now); }

  // Writes the monitor's figures for the whole run, and the spans since the last call.
  void Take(Json& json) {
    CountHeld();
    const auto* cells = reinterpret_cast<const double*>(cells_.get());
    std::vector<size_t> used;
    for (size_t i = 0; i < sizeof *cells_ / sizeof *cells; i++) {
      if (cells[i] != 0) used.push_back(i);
    }
    json.AddList("monitor", used, [&](size_t i) { json.Add("cell", i).Add("value", cells[i]); });
    spans_.Take(json);
  }

  size_t spanCount() const { return spans_.count(); }

 private:
  void CountHeld() {
    if (held_) monitor_.Count(*std::exchange(held_, std::nullopt));
  }

  const std::unique_ptr<Monitor::Cells> cells_ = std::make_unique<Monitor::Cells>();
  Monitor monitor_;
  Spans spans_;
  std::optional<Entry> held_;
};

}  // namespace uvscope
