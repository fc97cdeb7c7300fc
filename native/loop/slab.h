#pragma once

#include <uv.h>

#include <cstddef>
#include <memory>
#include <new>
#include <utility>
#include <vector>

#include "../huge_pages.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(memory, bytes)
#define ASAN_UNPOISON_MEMORY_REGION(memory, bytes)
#endif

namespace uvscope {

// Memory for one loop's handles.
//
// Most of the cost of a timer among many is waiting for memory in libuv's heap, which reads the
// last 48 bytes of a uv_timer_t. Here those bytes share one cache line; under malloc they seldom
// do. And many timers get huge pages, which saves a fault for every twenty and most walks of the
// page table.
class Slab {
 public:
  static constexpr size_t kLine = 64;
  static constexpr size_t kBeforeUv = 16;  // what a Handle has in front of libuv's structure
  static constexpr size_t kOffset = (kLine - (kBeforeUv + sizeof(uv_timer_t) - 48) % kLine) % kLine;
  static constexpr size_t kBytes = 3 * kLine - kOffset;

  void* Allocate() {
    used_++;
    if (free_.empty()) {
      if (static_cast<size_t>(end_ - next_) < kSlotBytes) Grow();
      return std::exchange(next_, next_ + kSlotBytes) + kOffset;
    }
    void* memory = free_.back();
    free_.pop_back();
    ASAN_UNPOISON_MEMORY_REGION(memory, kBytes);
    return memory;
  }

  // A slab that has grown gives its memory back when the last handle has closed.
  void Free(void* memory) {
    if (--used_ == 0 && blocks_.size() > 1) {
      *this = Slab();
      return;
    }
    ASAN_POISON_MEMORY_REGION(memory, kBytes);
    free_.push_back(memory);
  }

 private:
  static constexpr size_t kSlotBytes = kOffset + kBytes;
  static constexpr size_t kSmallBlock = 128 * kSlotBytes;

  struct Release {
    size_t alignment;
    void operator()(std::byte* block) const {
      ::operator delete(block, std::align_val_t(alignment));
    }
  };

  void Grow() {
    const bool huge = blocks_.size() * kSmallBlock >= kHugePage / 4;
    const size_t bytes = huge ? kHugePage : kSmallBlock, alignment = huge ? kHugePage : kLine;
    next_ = static_cast<std::byte*>(::operator new(bytes, std::align_val_t(alignment)));
    end_ = next_ + bytes;
    blocks_.emplace_back(next_, Release{alignment});
    PreferHugePages(next_, bytes);
  }

  std::vector<std::unique_ptr<std::byte, Release>> blocks_;
  std::byte *next_ = nullptr, *end_ = nullptr;  // what is left of the newest block
  std::vector<void*> free_;
  size_t used_ = 0;
};

}  // namespace uvscope
