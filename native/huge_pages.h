#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>

namespace uvscope {

constexpr size_t kHugePage = 2 << 20;

// Asks for the whole huge pages within some memory to be such, where the system has them. Filling
// one takes one fault in place of 512.
inline void PreferHugePages([[maybe_unused]] void* memory, [[maybe_unused]] size_t bytes) {
#ifdef MADV_HUGEPAGE
  const size_t before = -reinterpret_cast<uintptr_t>(memory) % kHugePage;
  if (bytes < before + kHugePage) return;
  madvise(static_cast<char*>(memory) + before, (bytes - before) / kHugePage * kHugePage,
          MADV_HUGEPAGE);
#endif
}

}  // namespace uvscope
