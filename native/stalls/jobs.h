#pragma once

#include <algorithm>
#include <vector>

#include "../json.h"

namespace uvscope {

// What a long visit consists of, which stack samples cannot say: one callback or many, one promise
// job or a chain. Unlike async hooks, this costs nothing for each callback. Counters that rise
// between jobs are read every few milliseconds, and equal readings mean that one job ran
// throughout.
class Jobs {
 public:
  struct Reading {
    bool inPromiseJob;
    uint64_t promiseJobs;  // how many have finished
    uint64_t drains;       // how often the queue of promise jobs has been emptied
    uint64_t callbacks;    // how often an interrupt has found another async id than the one before
  };

  void Note(const Reading& reading, uint64_t nowNs) {
    if (runs_.empty() || !SameJob(runs_.back().reading, reading)) {
      runs_.push_back({reading, nowNs, nowNs, 0});
    }
    runs_.back().lastNs = nowNs;
    runs_.back().readings++;
  }

  void DropUntil(uint64_t timeNs) {
    const auto isLater = [&](const Run& run) { return run.lastNs > timeNs; };
    runs_.erase(runs_.begin(), std::find_if(runs_.begin(), runs_.end(), isLater));
  }

  // Writes `JobTimes`, which lib/loop/findings.ts describes.
  void Write(uint64_t fromNs, uint64_t toNs, Json& json) const {
    std::vector<Run> runs;
    for (const Run& run : runs_) {
      if (run.lastNs < fromNs || run.firstNs > toNs) continue;
      runs.push_back(
          {run.reading, std::max(run.firstNs, fromNs), std::min(run.lastNs, toNs), run.readings});
    }
    uint64_t readings = 0, inPromiseJobs = 0, callbackNs = 0, promiseJobNs = 0, drainNs = 0;
    for (size_t i = 0, drainFrom = 0; i < runs.size(); i++) {
      const Run& run = runs[i];
      // A job that was seen several times is taken to have run until the next was seen, and since
      // the one before. Of the others, only what was seen counts.
      const bool lasting = run.readings >= 3 || runs.size() == 1;
      const uint64_t beganNs = !lasting ? run.firstNs : i == 0 ? fromNs : runs[i - 1].lastNs;
      const uint64_t endedNs = lasting && i + 1 == runs.size() ? toNs : run.lastNs;
      uint64_t& longestNs = run.reading.inPromiseJob ? promiseJobNs : callbackNs;
      longestNs = std::max(longestNs, endedNs - beganNs);
      readings += run.readings;
      if (run.reading.drains != runs[drainFrom].reading.drains) drainFrom = i;
      if (!run.reading.inPromiseJob) continue;
      inPromiseJobs += run.readings;
      drainNs = std::max(drainNs, run.lastNs - (drainFrom == 0 ? fromNs : runs[drainFrom].firstNs));
    }
    json.Add("readings", readings).Add("inPromiseJobs", inPromiseJobs);
    json.Add("longestCallbackNs", callbackNs).Add("longestPromiseJobNs", promiseJobNs);
    json.Add("longestDrainNs", drainNs);
  }

 private:
  struct Run {
    Reading reading;
    uint64_t firstNs, lastNs, readings;
  };

  static bool SameJob(const Reading& a, const Reading& b) {
    return a.inPromiseJob == b.inPromiseJob && a.promiseJobs == b.promiseJobs &&
           a.drains == b.drains && a.callbacks == b.callbacks;
  }

  std::vector<Run> runs_;
};

}  // namespace uvscope
