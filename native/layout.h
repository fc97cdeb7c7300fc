#pragma once

// Written by scripts/layout. Change lib/loop/layout.ts, which says what each of these means.

#include <cstddef>
#include <cstdint>

namespace uvscope {

constexpr size_t kPlacesPerIteration = 16;
constexpr size_t kRecordedTagBits = 4;
constexpr size_t kRecordedLongStep = 7;
constexpr size_t kRecordedOpensIteration = 8;
constexpr size_t kBucketBits = 5;
constexpr size_t kBuckets = 1408;

enum class Phase : uint8_t {
  kTimers,
  kPending,
  kIdle,
  kPrepare,
  kPoll,
  kCheck,
  kClose,
  kMain,
  kOutside,
  kUnknown,
};

enum class Verb : uint8_t {
  kTimerInit,
  kTimerStart,
  kTimerStop,
  kClose,
  kCloseQuietly,
};

enum class SinkKind : uint8_t {
  kRecorder,
  kMonitor,
  kHostMonitor,
};

enum class Dispatch : uint8_t {
  kPhaseEntered,
  kRunEnded,
  kStillAsleep,
  kFirstId,
};

enum class HoldKind : uint8_t {
  kFinish,
  kStart,
  kRead,
  kConnect,
  kExit,
  kMessage,
  kSignal,
};

enum class HoldState : uint8_t {
  kAbsent,
  kSet,
  kArrived,
};

enum class KeeperOrder : uint8_t {
  kKillAll,
  kLeaveRunning,
};

enum class AgentOrder : uint8_t {
  kCarryOn,
  kStop,
};

// clang-format off
constexpr const char* kPhaseNames[] = {"timers","pending","idle","prepare","poll","check","close","main","outside","unknown"};
// clang-format on

struct MonitorHead {
  double iterations;
  double openPosition;
  double openNs;
  double poolWaitingNs;
};

struct HistogramTotals {
  double totalNs;
  double maxNs;
  double empties;
};

struct RecordingHead {
  double seen;
  double iteration;
  double timeNs;
};

struct OrdersHead {
  double count;
  double loop;
  double running;
  double subject;
};

struct Order {
  double verb;
  double id;
  double timeoutMs;
  double repeatMs;
};

struct Metrics {
  double idleTimeNs;
  double loopCount;
  double events;
};

struct PipeEnds {
  double reading;
  double writing;
};

struct Stdio {
  double input;
  double output;
  double errors;
};

struct Launched {
  double pid;
  double keeperPid;
  double descriptor;
};

struct ExitStatus {
  double exitCode;
  double signal;
};

}  // namespace uvscope
