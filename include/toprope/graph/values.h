// Names and attribute values, in forms that do not depend on the C++ library's ABI.
#pragma once

#include <map>
#include <type_traits>

#include "graph/tensor.h"

#define TOPROPE_GRAPH_API __attribute__((visibility("default")))

// Fails where it is called.
#define TOPROPE_GRAPH_MISSING(name)                                                \
    template <class... Arguments>                                                  \
    ::ge::graphStatus name(Arguments&&...) {                                       \
        static_assert(sizeof...(Arguments) > 99, #name " is not implemented yet"); \
        return ::ge::GRAPH_FAILED;                                                 \
    }

namespace toprope {
namespace graph {

// Any kind of string, as an argument.
struct Name {
    Name(const char* given) : text(given != nullptr ? given : "") {}
    Name(const std::string& given) : text(given.c_str()) {}
    Name(const ge::AscendString& given) : text(given.GetString()) {}

    const char* text;
};

// Either kind of map, as an argument.
struct Options {
    Options() = default;
    Options(std::initializer_list<std::pair<const ge::AscendString, ge::AscendString>> given) : values(given) {}
    template <class Text>
    Options(const std::map<Text, Text>& given) {
        for (const auto& option : given) values[Name(option.first).text] = Name(option.second).text;
    }

    std::map<ge::AscendString, ge::AscendString> values;
};

struct Value {
    enum Kind : uint8_t { kNone, kBool, kInt, kFloat, kString, kTensor, kList };

    Kind kind = kNone;
    int64_t integer = 0;
    float real = 0;
    ge::AscendString text;
    std::vector<ge::Tensor> tensor;  // one or none
    std::vector<Value> items;
};

template <class T>
using IfNumber = typename std::enable_if<std::is_arithmetic<T>::value || std::is_enum<T>::value, int>::type;

template <class T>
constexpr Value::Kind kind_of_number() {
    return std::is_same<T, bool>::value ? Value::kBool : std::is_floating_point<T>::value ? Value::kFloat : Value::kInt;
}

template <class T, IfNumber<T> = 0>
void store(Value& value, T number) {
    value.kind = kind_of_number<T>();
    if (value.kind == Value::kFloat)
        value.real = static_cast<float>(number);
    else
        value.integer = static_cast<int64_t>(number);
}
inline void store(Value& value, Name text) {
    value.kind = Value::kString;
    value.text = text.text;
}
inline void store(Value& value, const ge::Tensor& tensor) {
    value.kind = Value::kTensor;
    value.tensor.assign(1, tensor);
}
template <class T>
void store(Value& value, const std::vector<T>& items) {
    value.kind = Value::kList;
    value.items.resize(items.size());
    for (size_t i = 0; i < items.size(); ++i) store(value.items[i], static_cast<T>(items[i]));
}

template <class T>
Value value_of(const T& given) {
    Value value;
    store(value, given);
    return value;
}

// These return whether the value is of that kind.
template <class T, IfNumber<T> = 0>
bool load(const Value& value, T& number) {
    using Stored = typename std::conditional<std::is_floating_point<T>::value, float, int64_t>::type;
    if (value.kind != kind_of_number<T>()) return false;
    number = static_cast<T>(value.kind == Value::kFloat ? static_cast<Stored>(value.real)
                                                        : static_cast<Stored>(value.integer));
    return true;
}
inline bool load(const Value& value, ge::AscendString& text) {
    if (value.kind == Value::kString) text = value.text;
    return value.kind == Value::kString;
}
inline bool load(const Value& value, std::string& text) {
    if (value.kind == Value::kString) text = value.text.GetString();
    return value.kind == Value::kString;
}
inline bool load(const Value& value, ge::Tensor& tensor) {
    if (value.kind == Value::kTensor) tensor = value.tensor.front();
    return value.kind == Value::kTensor;
}
template <class T>
bool load(const Value& value, std::vector<T>& items) {
    if (value.kind != Value::kList) return false;
    items.clear();
    for (const Value& stored : value.items) {
        T item{};
        if (!load(stored, item)) return false;
        items.push_back(item);
    }
    return true;
}

}  // namespace graph
}  // namespace toprope
