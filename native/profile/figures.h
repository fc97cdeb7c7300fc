#pragma once

#include <memory>

#include "../probe/monitor.h"
#include "jobs.h"
#include "spans.h"

namespace uvscope {

// All that the profiler has measured of one loop, but for the stacks. Its owner does the locking.
class Figures {
 public:
  Figures(double stallNs, double shortestNs, const Entry& now)
      : monitor_(*cells_, now), spans_(stallNs, shortestNs, now), aliveNs_(now.timeNs) {}

  // The profiler's thread calls this every few milliseconds. If it has not for much longer, the
  // whole process was suspended, as by Ctrl-Z. That time is taken for sleep, so it makes no stall.
  void NoteAlive(uint64_t nowNs) {
    if (WasSuspended(nowNs)) suspendedNs_ += nowNs - aliveNs_;
    aliveNs_ = std::max(aliveNs_, nowNs);
  }

  void OnEntry(const Entry& seen) {
    const Entry entry = Correct(seen);
    monitor_.OnEntry(entry.position, entry.timeNs, entry.sleptNs);
    spans_.OnEntry(entry);
  }

  // How long the running phase has worked, if the loop is at `now`.
  uint64_t OpenWorkNs(const Entry& now) { return Span(spans_.open(), Correct(now)).workNs; }

  // Leaves the time from the last entry until `timeNs` out of the running phase. It was the
  // profiler's own, during which the profiler's thread could not call NoteAlive().
  void SkipTo(uint64_t timeNs) {
    aliveNs_ = std::max(aliveNs_, timeNs);
    monitor_.SkipTo(timeNs);
    spans_.SkipTo(timeNs);
  }

  // Writes the monitor's figures for the whole run, and the spans and jobs since the last call.
  void Take(Json& json) {
    const auto* cells = reinterpret_cast<const double*>(cells_.get());
    std::vector<size_t> used;
    for (size_t i = 0; i < sizeof *cells_ / sizeof *cells; i++) {
      if (cells[i] != 0) used.push_back(i);
    }
    json.AddList("monitor", used, [&](size_t i) { json.Add("cell", i).Add("value", cells[i]); });
    json.Add("suspendedNs", suspendedNs_);
    spans_.Take(json);
    jobs_.Take(json);
  }

  const Spans& spans() const { return spans_; }
  Jobs& jobs() { return jobs_; }

 private:
  bool WasSuspended(uint64_t nowNs) const {
    constexpr uint64_t kSuspendedNs = 500000000;
    return nowNs > aliveNs_ + kSuspendedNs;
  }

  // Two threads read the clock, so a time may be a little before the last one.
  Entry Correct(const Entry& entry) {
    if (WasSuspended(entry.timeNs)) NoteAlive(entry.timeNs);
    return {entry.position, std::max(entry.timeNs, spans_.open().timeNs),
            entry.sleptNs + suspendedNs_};
  }

  const std::unique_ptr<Monitor::Cells> cells_ = std::make_unique<Monitor::Cells>();
  Monitor monitor_;
  Spans spans_;
  Jobs jobs_;
  uint64_t aliveNs_;
  uint64_t suspendedNs_ = 0;
};

}  // namespace uvscope
