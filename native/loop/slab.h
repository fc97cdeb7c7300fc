#pragma once

#include <uv.h>

#include <cstddef>
#include <memory>
#include <vector>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(memory, bytes)
#define ASAN_UNPOISON_MEMORY_REGION(memory, bytes)
#endif

namespace uvscope {

// Memory for one loop's handles.
//
// Most of the cost of a timer among many is cache misses in libuv's heap, which reads the last 48
// bytes of a uv_timer_t. Here those bytes share one cache line; under malloc they seldom do.
class Slab {
 public:
  static constexpr size_t kLine = 64;
  static constexpr size_t kBeforeUv = 16;  // what a Handle has in front of libuv's structure
  static constexpr size_t kOffset = (kLine - (kBeforeUv + sizeof(uv_timer_t) - 48) % kLine) % kLine;
  static constexpr size_t kBytes = 3 * kLine - kOffset;

  void* Allocate() {
    if (free_.empty()) Grow();
    void* memory = free_.back();
    free_.pop_back();
    ASAN_UNPOISON_MEMORY_REGION(memory, kBytes);
    return memory;
  }

  // A slab that has grown gives its memory back when the last handle has closed.
  void Free(void* memory) {
    ASAN_POISON_MEMORY_REGION(memory, kBytes);
    free_.push_back(memory);
    if (blocks_.size() > 1 && free_.size() == blocks_.size() * kSlotsInBlock) *this = Slab();
  }

 private:
  static constexpr size_t kSlotsInBlock = 128;
  struct alignas(kLine) Slot {
    std::byte bytes[kOffset + kBytes];
  };

  void Grow() {
    Slot* block = blocks_.emplace_back(new Slot[kSlotsInBlock]).get();
    for (size_t i = kSlotsInBlock; i-- > 0;) free_.push_back(block[i].bytes + kOffset);
  }

  std::vector<std::unique_ptr<Slot[]>> blocks_;
  std::vector<void*> free_;
};

}  // namespace uvscope
