#pragma once

#include <deque>
#include <map>
#include <optional>
#include <tuple>
#include <unordered_map>

#include "../json.h"
#include "script_stack.h"

namespace uvscope {

// The lines at which interrupts found each function on the stack.
class Places {
 public:
  // `late` says that a native call held the interrupt up.
  void Note(const ScriptStack& stack, uint64_t nowNs, bool late) {
    Visit& visit = visits_.emplace_back(Visit{nowNs, late, {}});
    std::optional<std::string> callee;
    for (const ScriptStack::Frame& frame : stack.frames()) {
      std::string name = stack.NameOf(frame);
      visit.places.emplace_back(frame.script, frame.line, frame.column, name, callee);
      callee = std::move(name);
      const auto [known, isNew] = urls_.try_emplace(frame.script);
      if (!isNew) continue;
      known->second = stack.UrlOf(frame);
      std::string map = stack.InlineMapOf(frame);
      if (!map.empty()) newMaps_.emplace_back(known->second, std::move(map));
    }
  }

  void DropUntil(uint64_t timeNs) {
    while (!visits_.empty() && visits_.front().timeNs <= timeNs) visits_.pop_front();
    if (visits_.empty() && urls_.size() > kMostScripts) urls_.clear();
  }

  // Writes `places` and `maps`, which lib/loop/findings.ts describes.
  void Write(uint64_t fromNs, uint64_t toNs, Json& json) {
    std::map<Place, Counts> counts;
    for (const Visit& visit : visits_) {
      if (visit.timeNs < fromNs || visit.timeNs > toNs) continue;
      for (const Place& place : visit.places)
        (visit.late ? counts[place].late : counts[place].prompt)++;
    }
    json.AddList("places", counts, [&](const auto& entry) {
      const auto& [script, line, column, name, callee] = entry.first;
      json.Add("script", script).Add("line", line).Add("column", column).Add("name", name);
      json.Add("url", urls_[script]);
      if (callee) json.Add("callee", *callee);
      json.Add("prompt", entry.second.prompt).Add("late", entry.second.late);
    });
    json.AddList("maps", newMaps_,
                 [&](const auto& map) { json.Add("url", map.first).Add("reference", map.second); });
    newMaps_.clear();
  }

 private:
  // A program that makes scripts without end must not make this grow without end.
  static constexpr size_t kMostScripts = 10000;

  // A script, a line, a column, the function there and the one that it had called.
  using Place = std::tuple<int, int, int, std::string, std::optional<std::string>>;
  struct Counts {
    unsigned prompt = 0, late = 0;
  };
  struct Visit {
    uint64_t timeNs;
    bool late;
    std::vector<Place> places;
  };

  std::deque<Visit> visits_;
  std::unordered_map<int, std::string> urls_;  // of the scripts whose map has been looked for
  std::vector<std::pair<std::string, std::string>> newMaps_;
};

}  // namespace uvscope
