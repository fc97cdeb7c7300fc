#pragma once

// Everything that uvscope asks of V8 and Node beyond Node-API. These exported functions are the
// same from Node 18 to 26. They are looked up by name, so the addon still loads if one changes, and
// the answer is then "unknown". A method takes its object as its first argument, and a v8::Local is
// passed as a napi_value is.

#include <dlfcn.h>
#include <node_api.h>

#include <algorithm>
#include <cstdint>
#include <vector>

namespace uvscope {

// A group of functions that are of use only if all are there.
class Exported {
 public:
  bool found() const { return missing_ == 0; }

 protected:
  template <typename Function>
  Function* Find(const char* name, const char* olderName = nullptr) {
    void* address = dlsym(RTLD_DEFAULT, name);
    if (address == nullptr && olderName != nullptr) address = dlsym(RTLD_DEFAULT, olderName);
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
  bool (*runsMicrotasks)(void*) =
      Find<bool(void*)>("_ZN2v815MicrotasksScope19IsRunningMicrotasksEPNS_7IsolateE");
  double (*executionAsyncId)(void*) =
      Find<double(void*)>("_ZN4node29AsyncHooksGetExecutionAsyncIdEPN2v87IsolateE");
  void (*requestInterrupt)(void*, Interrupt*, void*) =
      Find<void(void*, Interrupt*, void*)>("_ZN2v87Isolate16RequestInterruptEPFvPS0_PvES2_");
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
  static constexpr int kScavenge = 1, kEveryCollection = 31;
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
};

// v8-profiler.h. Its clock is uv_hrtime's, in microseconds. Lines and columns count from 1.
struct CpuProfiling : Exported {
  struct Profiler;
  struct Profile;
  struct Node;
  struct LineTick {
    int line, ticks;
  };

  static const CpuProfiling& Get() {
    static const CpuProfiling profiling;
    return profiling;
  }

  Profiler* New(void* isolate) const {
    constexpr int kDebugNaming = 1, kLazyLogging = 0;
    return make(isolate, kDebugNaming, kLazyLogging);
  }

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
  int (*start)(Profiler*, napi_value title, bool keepsSamples) =
      Find<int(Profiler*, napi_value, bool)>(
          "_ZN2v811CpuProfiler14StartProfilingENS_5LocalINS_6StringEEEb");
  Profile* (*stop)(Profiler*, napi_value title) = Find<Profile*(Profiler*, napi_value)>(
      "_ZN2v811CpuProfiler13StopProfilingENS_5LocalINS_6StringEEE");

  void (*deleteProfile)(Profile*) = Find<void(Profile*)>("_ZN2v810CpuProfile6DeleteEv");
  int (*sampleCount)(Profile*) = Find<int(Profile*)>("_ZNK2v810CpuProfile15GetSamplesCountEv");
  const Node* (*sample)(Profile*,
                        int) = Find<const Node*(Profile*, int)>("_ZNK2v810CpuProfile9GetSampleEi");
  int64_t (*sampleTimeUs)(Profile*, int) =
      Find<int64_t(Profile*, int)>("_ZNK2v810CpuProfile18GetSampleTimestampEi");
  uint16_t (*sampleState)(Profile*, int) =
      Find<uint16_t(Profile*, int)>("_ZNK2v810CpuProfile14GetSampleStateEi");
  static constexpr uint16_t kInAtomicsWait = 7;

  const Node* (*parent)(const Node*) =
      Find<const Node*(const Node*)>("_ZNK2v814CpuProfileNode9GetParentEv");
  const char* (*name)(const Node*) =
      Find<const char*(const Node*)>("_ZNK2v814CpuProfileNode18GetFunctionNameStrEv");
  const char* (*url)(const Node*) =
      Find<const char*(const Node*)>("_ZNK2v814CpuProfileNode24GetScriptResourceNameStrEv");
  int (*line)(const Node*) = Find<int(const Node*)>("_ZNK2v814CpuProfileNode13GetLineNumberEv");
  int (*column)(const Node*) = Find<int(const Node*)>("_ZNK2v814CpuProfileNode15GetColumnNumberEv");
  unsigned (*lineTickCount)(const Node*) =
      Find<unsigned(const Node*)>("_ZNK2v814CpuProfileNode15GetHitLineCountEv");
  bool (*lineTicks)(const Node*, int*, unsigned) = Find<bool(const Node*, int*, unsigned)>(
      "_ZNK2v814CpuProfileNode12GetLineTicksEPNS0_8LineTickEj");
};

}  // namespace uvscope
