#pragma once

// Everything that uvscope asks of V8 and Node beyond Node-API. These exported functions are the
// same from Node 18 to 26. They are looked up by name, so the addon still loads if one changes, and
// the answer is then "unknown". A method takes its object as its first argument, and a v8::Local is
// passed as a napi_value is.

#include <dlfcn.h>
#include <node_api.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <vector>

#include "../shared_word.h"

namespace uvscope {

// A group of functions that are of use only if all are there.
class Exported {
 public:
  bool found() const { return missing_ == 0; }

 protected:
  // Takes the first of `names` that there is.
  template <typename Function, typename... Names>
  Function* Find(Names... names) {
    void* address = nullptr;
    for (const char* name : {names...}) {
      if (address == nullptr) address = dlsym(RTLD_DEFAULT, name);
    }
    if (address == nullptr) missing_++;
    return reinterpret_cast<Function*>(address);
  }

 private:
  int missing_ = 0;
};

struct Engine : Exported {
  static const Engine& Get() {
    static const Engine engine;
    return engine;
  }

  // 1 if V8 is running promise jobs now, 0 if it is not, and -1 if it cannot be asked.
  int InMicrotask() const { return found() ? runsMicrotasks(currentIsolate()) : -1; }

  // The callback of the one libuv timer that stands for all of Node's.
  static constexpr char kRunTimers[] = "_ZN4node11Environment9RunTimersEP10uv_timer_s";

  using Interrupt = void(void* isolate, void* data);

  void* (*currentIsolate)() = Find<void*()>("_ZN2v87Isolate10GetCurrentEv");
  // It only reads a flag, so any thread may ask.
  bool (*runsMicrotasks)(void*) =
      Find<bool(void*)>("_ZN2v815MicrotasksScope19IsRunningMicrotasksEPNS_7IsolateE");
  double (*executionAsyncId)(void*) =
      Find<double(void*)>("_ZN4node29AsyncHooksGetExecutionAsyncIdEPN2v87IsolateE");
  void (*requestInterrupt)(void*, Interrupt*, void*) =
      Find<void(void*, Interrupt*, void*)>("_ZN2v87Isolate16RequestInterruptEPFvPS0_PvES2_");
};

// The queue of promise jobs. V8 counts those that have finished, in a field that has no accessor.
struct Microtasks : Exported {
  using OnDrained = void(void* isolate, void* data);

  static const Microtasks& Get() {
    static const Microtasks microtasks;
    return microtasks;
  }

  // Null if it cannot be had. The first call also queues two empty jobs, which test the count.
  const void* QueueOf(void* isolate) const {
    if (!found()) return nullptr;
    void* queue = queueOf(currentContext(isolate));
    if (queue == nullptr || tested.exchange(true)) return queue;
    static uintptr_t before;
    enqueue(
        isolate, [](void* same) { before = Get().Finished(same); }, queue);
    enqueue(
        isolate, [](void* same) { Get().counts = Get().Finished(same) == before + 1; }, queue);
    return queue;
  }

  bool Counts(const void* queue) const { return queue != nullptr && counts; }
  // Any thread may ask.
  uintptr_t Finished(const void* queue) const {
    constexpr int kWord = 5;
    return Counts(queue) ? ReadShared(static_cast<const uintptr_t*>(queue) + kWord) : 0;
  }

  void (*enqueue)(void*, void (*)(void*), void*) =
      Find<void(void*, void (*)(void*), void*)>("_ZN2v87Isolate16EnqueueMicrotaskEPFvPvES1_");
  void (*afterDrains)(void*, OnDrained*, void*) = Find<void(void*, OnDrained*, void*)>(
      "_ZN2v87Isolate30AddMicrotasksCompletedCallbackEPFvPS0_PvES2_");
  void (*stopAfterDrains)(void*, OnDrained*, void*) = Find<void(void*, OnDrained*, void*)>(
      "_ZN2v87Isolate33RemoveMicrotasksCompletedCallbackEPFvPS0_PvES2_");

 private:
  napi_value (*currentContext)(void*) =
      Find<napi_value(void*)>("_ZN2v87Isolate17GetCurrentContextEv");
  void* (*queueOf)(napi_value) = Find<void*(napi_value)>("_ZN2v87Context17GetMicrotaskQueueEv");
  mutable std::atomic<bool> tested{false}, counts{true};
};

// From Node 24, the stores of every AsyncLocalStorage are in one Map, which V8 carries from job to
// job in a field of the isolate. lib/loop/engine.ts tests that.
struct AsyncContexts : Exported {
  static const AsyncContexts& Get() {
    static const AsyncContexts contexts;
    return contexts;
  }

  // A value's address on the heap. It is only ever compared, since a collection may change it.
  static uintptr_t WordOf(napi_value value) { return *reinterpret_cast<const uintptr_t*>(value); }

  // Finds that field, and returns its value. It must be called in a context that was just made.
  napi_value Locate(void* isolate) const {
    constexpr size_t kFirstWords = 1024;
    const napi_value context = current(isolate);
    const auto* words = static_cast<const uintptr_t*>(isolate);
    const auto* end = words + kFirstWords;
    if (std::count(words, end, WordOf(context)) == 1)
      word = std::find(words, end, WordOf(context)) - words;
    return context;
  }
  // Null until it has been found.
  const uintptr_t* SlotOf(void* isolate) const {
    return word < 0 ? nullptr : static_cast<const uintptr_t*>(isolate) + word;
  }

  napi_value (*current)(void*) =
      Find<napi_value(void*)>("_ZN2v87Isolate38GetContinuationPreservedEmbedderDataV2Ev",
                              "_ZN2v87Isolate36GetContinuationPreservedEmbedderDataEv");

 private:
  mutable std::atomic<ptrdiff_t> word{-1};
};

// v8-debug.h. Lines and columns count from 0.
struct StackTraces : Exported {
  using Trace = napi_value;
  using Frame = napi_value;
  struct Location {
    int line, column;
  };
  static constexpr int kAcrossContexts = 1 << 8;

  static const StackTraces& Get() {
    static const StackTraces traces;
    return traces;
  }

  Trace (*take)(void*, int limit, int options) = Find<Trace(void*, int, int)>(
      "_ZN2v810StackTrace17CurrentStackTraceEPNS_7IsolateEiNS0_17StackTraceOptionsE");
  int (*frameCount)(Trace) = Find<int(Trace)>("_ZNK2v810StackTrace13GetFrameCountEv");
  Frame (*frame)(Trace, void*, uint32_t) =
      Find<Frame(Trace, void*, uint32_t)>("_ZNK2v810StackTrace8GetFrameEPNS_7IsolateEj");
  Location (*location)(Frame) = Find<Location(Frame)>("_ZNK2v810StackFrame11GetLocationEv");
  int (*script)(Frame) = Find<int(Frame)>("_ZNK2v810StackFrame11GetScriptIdEv");
  napi_value (*name)(Frame) = Find<napi_value(Frame)>("_ZNK2v810StackFrame15GetFunctionNameEv");
  napi_value (*url)(Frame) =
      Find<napi_value(Frame)>("_ZNK2v810StackFrame24GetScriptNameOrSourceURLEv");
  napi_value (*sourceMapUrl)(Frame) =
      Find<napi_value(Frame)>("_ZNK2v810StackFrame25GetScriptSourceMappingURLEv");
};

// Node keeps the address of an async resource's native object in the resource's internal field 1.
// Nothing is read from that address on trust: it must match a handle, or hold a pool job.
struct NativeObjects : Exported {
  static const NativeObjects& Get() {
    static const NativeObjects objects;
    return objects;
  }

  // `resource` must be one of Node's AsyncWrap objects. Null once its native object has gone.
  void* Of(napi_value resource) const {
    constexpr int kField = 1;
    if (!found() || fieldCount(resource) <= kField) return nullptr;
    return pointerIn(resource, kField, 0);
  }

  int (*fieldCount)(napi_value) = Find<int(napi_value)>("_ZNK2v86Object18InternalFieldCountEv");
  // The tag is new in Node 26. Earlier ones ignore the further argument.
  void* (*pointerIn)(napi_value, int field, uint16_t tag) = Find<void*(napi_value, int, uint16_t)>(
      "_ZN2v86Object38SlowGetAlignedPointerFromInternalFieldEit",
      "_ZN2v86Object38SlowGetAlignedPointerFromInternalFieldEi");
};

// v8-unwinder.h. Each structure has room to spare for fields that later releases add.
struct StackSampling : Exported {
  struct Registers {
    void *pc, *sp, *fp, *others[8];
  };
  struct Sample {
    size_t frames;
    void* others[16];
  };
  static constexpr int kScavenge = 1, kFullCollection = 4, kEveryCollection = 31;
  using OnCollection = void(void* isolate, int type, int flags, void* data);

  static const StackSampling& Get() {
    static const StackSampling sampling;
    return sampling;
  }

  void (*sample)(void*, const Registers*, void**, size_t, Sample*) =
      Find<void(void*, const Registers*, void**, size_t, Sample*)>(
          "_ZN2v87Isolate14GetStackSampleERKNS_13RegisterStateEPPvmPNS_10SampleInfoE");
  void (*beforeCollections)(void*, OnCollection*, void*, int) =
      Find<void(void*, OnCollection*, void*, int)>(
          "_ZN2v87Isolate21AddGCPrologueCallbackEPFvPS0_NS_6GCTypeENS_15GCCallbackFlagsEPvES4_S2_");
  void (*afterCollections)(void*, OnCollection*, void*, int) =
      Find<void(void*, OnCollection*, void*, int)>(
          "_ZN2v87Isolate21AddGCEpilogueCallbackEPFvPS0_NS_6GCTypeENS_15GCCallbackFlagsEPvES4_S2_");
  void (*stopAfterCollections)(void*, OnCollection*, void*) =
      Find<void(void*, OnCollection*, void*)>(
          "_ZN2v87Isolate24RemoveGCEpilogueCallbackEPFvPS0_NS_6GCTypeENS_15GCCallbackFlagsEPvES4_");
  void (*stopBeforeCollections)(void*, OnCollection*, void*) =
      Find<void(void*, OnCollection*, void*)>(
          "_ZN2v87Isolate24RemoveGCPrologueCallbackEPFvPS0_NS_6GCTypeENS_15GCCallbackFlagsEPvES4_");
};

// v8-profiler.h. Its clock is uv_hrtime's, in microseconds. Lines and columns count from 1.
struct CpuProfiling : Exported {
  struct Profiler;
  struct Profile;
  struct Node;
  struct LineTick {
    int line, ticks;
  };
  using Id = uint32_t;  // of a running profile, from 1
  struct Started {
    Id id;
    int status;
  };
  static constexpr int kLeafLines = 0;
  static constexpr int kCallback = 2;  // the source type of a native function that V8 was given
  static constexpr uint16_t kCollecting = 1, kInAtomicsWait = 7;  // states

  static const CpuProfiling& Get() {
    static const CpuProfiling profiling;
    return profiling;
  }

  // It walks the heap for its map of the code, and keeps that up to date even between profiles.
  Profiler* New(void* isolate) const {
    constexpr int kDebugNaming = 1, kEagerLogging = 1;
    return make(isolate, kDebugNaming, kEagerLogging);
  }

  // Adds the present stack to the running profiles. From Node 24 it takes an optional number too.
  void SampleNow(void* isolate) const { collectSample(isolate, 0, false); }

  // V8's own LineTick is a line and a count, with a column between them from Node 26. Its size is
  // found from how much of a larger buffer V8 fills.
  std::vector<LineTick> LineTicks(const Node* node) const {
    constexpr int kUnwritten = INT32_MIN, kMostFields = 8;
    const unsigned count = lineTickCount(node);
    std::vector<int> fields(kMostFields * count, kUnwritten);
    if (count == 0 || !lineTicks(node, fields.data(), count)) return {};
    const size_t each =
        (std::find(fields.begin(), fields.end(), kUnwritten) - fields.begin()) / count;
    std::vector<LineTick> ticks;
    for (size_t i = 0; i < count && (each == 2 || each == 3); i++) {
      ticks.push_back({fields[each * i], fields[each * (i + 1) - 1]});
    }
    return ticks;
  }

  Profiler* (*make)(void*, int, int) = Find<Profiler*(void*, int, int)>(
      "_ZN2v811CpuProfiler3NewEPNS_7IsolateENS_22CpuProfilingNamingModeENS_"
      "23CpuProfilingLoggingModeE");
  void (*dispose)(Profiler*) = Find<void(Profiler*)>("_ZN2v811CpuProfiler7DisposeEv");
  void (*setIntervalUs)(Profiler*, int) =
      Find<void(Profiler*, int)>("_ZN2v811CpuProfiler19SetSamplingIntervalEi");
  Started (*start)(Profiler*, napi_value title, int mode, bool keepsSamples, unsigned mostSamples) =
      Find<Started(Profiler*, napi_value, int, bool, unsigned)>(
          "_ZN2v811CpuProfiler5StartENS_5LocalINS_6StringEEENS_16CpuProfilingModeEbj");
  Profile* (*stop)(Profiler*, Id) = Find<Profile*(Profiler*, Id)>("_ZN2v811CpuProfiler4StopEj");
  void (*collectSample)(void*, uint64_t, bool) = Find<void(void*, uint64_t, bool)>(
      "_ZN2v811CpuProfiler13CollectSampleEPNS_7IsolateESt8optionalImE",
      "_ZN2v811CpuProfiler13CollectSampleEPNS_7IsolateENSt3__18optionalIyEE",
      "_ZN2v811CpuProfiler13CollectSampleEPNS_7IsolateE");

  void (*deleteProfile)(Profile*) = Find<void(Profile*)>("_ZN2v810CpuProfile6DeleteEv");
  int64_t (*endTimeUs)(Profile*) = Find<int64_t(Profile*)>("_ZNK2v810CpuProfile10GetEndTimeEv");
  int (*sampleCount)(Profile*) = Find<int(Profile*)>("_ZNK2v810CpuProfile15GetSamplesCountEv");
  const Node* (*sample)(Profile*,
                        int) = Find<const Node*(Profile*, int)>("_ZNK2v810CpuProfile9GetSampleEi");
  int64_t (*sampleTimeUs)(Profile*, int) =
      Find<int64_t(Profile*, int)>("_ZNK2v810CpuProfile18GetSampleTimestampEi");
  uint16_t (*sampleState)(Profile*, int) =
      Find<uint16_t(Profile*, int)>("_ZNK2v810CpuProfile14GetSampleStateEi");

  const Node* (*parent)(const Node*) =
      Find<const Node*(const Node*)>("_ZNK2v814CpuProfileNode9GetParentEv");
  const char* (*name)(const Node*) =
      Find<const char*(const Node*)>("_ZNK2v814CpuProfileNode18GetFunctionNameStrEv");
  const char* (*url)(const Node*) =
      Find<const char*(const Node*)>("_ZNK2v814CpuProfileNode24GetScriptResourceNameStrEv");
  int (*script)(const Node*) = Find<int(const Node*)>("_ZNK2v814CpuProfileNode11GetScriptIdEv");
  int (*sourceType)(const Node*) =
      Find<int(const Node*)>("_ZNK2v814CpuProfileNode13GetSourceTypeEv");
  int (*line)(const Node*) = Find<int(const Node*)>("_ZNK2v814CpuProfileNode13GetLineNumberEv");
  int (*column)(const Node*) = Find<int(const Node*)>("_ZNK2v814CpuProfileNode15GetColumnNumberEv");
  unsigned (*lineTickCount)(const Node*) =
      Find<unsigned(const Node*)>("_ZNK2v814CpuProfileNode15GetHitLineCountEv");
  bool (*lineTicks)(const Node*, int*, unsigned) = Find<bool(const Node*, int*, unsigned)>(
      "_ZNK2v814CpuProfileNode12GetLineTicksEPNS0_8LineTickEj");
};

}  // namespace uvscope
