#pragma once

#include <vector>

#include "../json.h"

namespace uvscope {

// What a long span consists of, which V8's stack samples cannot say: its true phase (pending has no
// entry), which callback was running, and whether that was a promise job. It is noted at each of
// the profiler's interrupts. Unlike async hooks, that costs nothing for each callback.
class Jobs {
 public:
  struct Job {
    double position;  // packed
    double asyncId;
    bool promiseJob;

    bool operator==(const Job& other) const {
      return position == other.position && promiseJob == other.promiseJob &&
             (promiseJob || asyncId == other.asyncId);
    }
  };

  // Notes that `job` is running at `nowNs`, in a span whose work began at `workFromNs`.
  //
  // A native call holds an interrupt up until it returns, so a note stands for all the time since
  // the one before it in the same span.
  void Note(const Job& job, uint64_t workFromNs, uint64_t nowNs) {
    const bool sameSpan = !runs_.empty() && runs_.back().toNs >= workFromNs;
    if (sameSpan && runs_.back().job == job) {
      runs_.back().toNs = nowNs;
    } else if (runs_.size() < kMaxRuns) {
      runs_.push_back({job, sameSpan ? runs_.back().toNs : workFromNs, nowNs});
    }
  }

  void Take(Json& json) {
    json.AddList("jobs", runs_, [&](const Run& run) {
      json.Add("position", run.job.position).Add("promiseJob", run.job.promiseJob);
      json.Add("fromNs", run.fromNs).Add("toNs", run.toNs);
    });
    runs_.clear();
  }

 private:
  // Only a stall of many minutes has more. Its cause is then judged by its start.
  static constexpr size_t kMaxRuns = 200000;

  struct Run {
    Job job;
    uint64_t fromNs, toNs;
  };
  std::vector<Run> runs_;
};

}  // namespace uvscope
