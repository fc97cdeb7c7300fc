#pragma once

#include <cstdint>
#include <string>
#include <unordered_set>

namespace uvscope {

class Loop;

// The outstanding file reads and connections of one private loop. Each ends with one dispatch of
// its number and a libuv status, unless the loop is closed first.
class Requests {
 public:
  explicit Requests(Loop& loop) : loop_(loop) {}

  int ReadFile(uint32_t id, std::string path);
  int Connect(uint32_t id, std::string path);
  // Makes every request end soon. The loop must then run until they have.
  void CancelAll();

 private:
  struct Read;
  struct Connection;

  Loop& loop_;
  std::unordered_set<Read*> reads_;
  std::unordered_set<Connection*> connections_;
};

}  // namespace uvscope
