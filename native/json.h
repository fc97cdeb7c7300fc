#pragma once

#include <string>
#include <string_view>
#include <type_traits>

namespace uvscope {

// Writes one JSON object, for what must be reported from places where no JavaScript may run.
class Json {
 public:
  // Adds a member whose value is a boolean, a whole number or a string.
  template <typename T>
  Json& Add(const char* key, T value) {
    Key(key);
    if constexpr (std::is_same_v<T, bool>) {
      text_ += value ? "true" : "false";
    } else if constexpr (std::is_arithmetic_v<T>) {
      text_ += std::to_string(static_cast<int64_t>(value));
    } else {
      Quote(value);
    }
    return *this;
  }

  // Adds a member whose value is JSON already.
  Json& AddJson(const char* key, std::string_view value) {
    Key(key);
    text_ += value;
    return *this;
  }

  // Adds an object, whose members `fill` adds.
  template <typename Fill>
  Json& AddObject(const char* key, Fill fill) {
    Key(key);
    text_ += '{';
    fill();
    text_ += '}';
    return *this;
  }

  // Adds an array with an object for each of `items`, whose members `fill(item)` adds.
  template <typename Items, typename Fill>
  Json& AddList(const char* key, const Items& items, Fill fill) {
    Key(key);
    text_ += '[';
    for (const auto& item : items) AddObject(nullptr, [&] { fill(item); });
    text_ += ']';
    return *this;
  }

  std::string Finish() { return std::move(text_ += '}'); }

 private:
  void Key(const char* key) {
    if (text_.back() != '{' && text_.back() != '[') text_ += ',';
    if (key != nullptr) text_.append("\"").append(key).append("\":");
  }

  void Quote(std::string_view text) {
    constexpr char kHex[] = "0123456789abcdef";
    text_ += '"';
    for (const unsigned char byte : text) {
      if (byte >= ' ' && byte != '"' && byte != '\\') {
        text_ += static_cast<char>(byte);
      } else {
        text_.append("\\u00").append({kHex[byte / 16], kHex[byte % 16]});
      }
    }
    text_ += '"';
  }

  std::string text_ = "{";
};

}  // namespace uvscope
