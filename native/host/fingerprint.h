#pragma once

#include <cstdint>

#include "engine.h"

namespace uvscope {

// A number for the JavaScript stack as it is now, or 0 if there is none to be had. Equal numbers
// mean the same functions at the same lines, so what was once worked out for a stack can be reused.
// That takes a tenth of the time of a stack trace.
//
// It is a hash of the addresses of the running code, as a profiler samples them. Only a full
// collection moves or frees code, so the count of those is part of the hash.
inline double StackFingerprint() {
  const StackSampling& v8 = StackSampling::Get();
  if (!v8.found() || !Engine::Get().found()) return 0;
  void* isolate = Engine::Get().currentIsolate();

  static thread_local uint64_t collections = 0;
  if (collections == 0) {
    collections = 1;
    const auto count = [](void*, int type, int, void*) {
      if (type != StackSampling::kScavenge) collections++;
    };
    v8.beforeCollections(isolate, count, nullptr, StackSampling::kEveryCollection);
  }

  // More than the 100 frames that lib/inside/sites.ts reads, since some here are V8's own.
  void* addresses[200];
  void* frame = __builtin_frame_address(0);
  const StackSampling::Registers here{reinterpret_cast<void*>(&StackFingerprint), frame, frame, {}};
  StackSampling::Sample sample{};
  v8.sample(isolate, &here, addresses, std::size(addresses), &sample);
  if (sample.frames == 0) return 0;
  uint64_t hash = collections;
  for (size_t i = 0; i < sample.frames; i++) {
    hash *= 0x9e3779b97f4a7c15;
    hash = (hash ^ hash >> 29) + reinterpret_cast<uintptr_t>(addresses[i]);
  }
  hash *= 0xbf58476d1ce4e5b9;
  return static_cast<double>(hash >> 11 | 1);  // as many bits as a double holds
}

}  // namespace uvscope
